#!/bin/bash
# Moves an installed reader to this source tree, or leaves it exactly as it was.
# Usage: sudo firmware/upgrade.sh [EXTRA,...]
# shellcheck source=firmware/common.sh
source "$(dirname "$0")/common.sh"

undo() {
    systemctl stop iriscap.service
    roll_back
    tidy
    systemctl start --no-block iriscap-backup.timer iriscap.service
}

[[ -e $PREFIX/current ]] || fail "iriscap is not installed: run install.sh"
take_lock
[[ ! -d $SNAPSHOT ]] || undo
install_packages
release=$(source_release)
if [[ $(readlink "$PREFIX/current") == "$release" ]]; then
    say "This release is already installed"
    exit
fi

# The reader keeps working through the slow part.
trap tidy EXIT
build "$release"

trap 'undo; fail "the upgrade failed, and the reader is as it was"' EXIT

say "Taking a snapshot"
systemctl stop iriscap.service iriscap-backup.timer iriscap-backup.service
link "$(readlink "$PREFIX/current")" "$PREFIX/previous"
rm -rf "$SNAPSHOT.partial"
cp -a "$DATA" "$SNAPSHOT.partial"
sync
mv -T "$SNAPSHOT.partial" "$SNAPSHOT"
sync

say "Migrating the register"
in_release "$release" iriscap people list >/dev/null

say "Running the self-test"
in_release "$release" iriscap doctor --unattended
activate "$release"
systemctl start iriscap.service

mv -T "$SNAPSHOT" "$SNAPSHOT.partial"
trap - EXIT
sync
tidy
systemctl start iriscap-backup.timer
update_boot_lines
say "Upgraded"
