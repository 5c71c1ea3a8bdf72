#!/bin/bash
# Removes the software. The register, the configuration, the backups and their owner stay.
# Usage: sudo firmware/uninstall.sh
# shellcheck source=firmware/common.sh
source "$(dirname "$0")/common.sh"

take_lock
if [[ -e $UNIT_FOLDER/iriscap.service ]]; then
    systemctl stop iriscap.service iriscap-backup.timer iriscap-backup.service
    roll_back
    systemctl disable --quiet "${UNITS[@]}"
fi
rm -rf "${PREFIX:?}" "$SNAPSHOT.partial" /usr/local/bin/iriscap "$UNIT_FOLDER"/iriscap{,-*}.{service,timer}
systemctl daemon-reload
[[ ! -f $BOOT_CONFIG ]] || set_boot_lines ""
say "Uninstalled. The register is still in $DATA, and its backups in /var/backups/iriscap"
