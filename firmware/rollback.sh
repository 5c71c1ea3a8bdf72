#!/bin/bash
# Run at boot, to undo an upgrade that a power cut left unfinished.
# shellcheck source=firmware/common.sh
source "$(dirname "$0")/common.sh"

take_lock
roll_back
tidy
