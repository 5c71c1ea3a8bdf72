#!/bin/bash
# Makes a Raspberry Pi an iris reader. Safe to run again.
# Usage: sudo firmware/install.sh [EXTRA,...]
# shellcheck source=firmware/common.sh
source "$(dirname "$0")/common.sh"

grep -Eqx 'VERSION_CODENAME=(bookworm|trixie)' /etc/os-release || fail "needs Raspberry Pi OS Bookworm or Trixie"
[[ $(getconf LONG_BIT) == 64 ]] || fail "needs a 64-bit system: numba is not built for 32-bit ARM"
[[ -f $BOOT_CONFIG ]] || fail "$BOOT_CONFIG is missing: is this a Raspberry Pi?"

if [[ -e $PREFIX/current ]]; then
    "$SOURCE/firmware/upgrade.sh" "$EXTRAS"
else
    install_packages
fi
take_lock
release=$(source_release)

say "Setting up the user and the data folder"
groupadd --force --system gpio
id iriscap &>/dev/null || useradd --system --user-group --home-dir "$DATA" --shell /usr/sbin/nologin iriscap
usermod --append --groups video,gpio,dialout iriscap
install -d -m 700 /etc/iriscap
install -d -o iriscap -g iriscap -m 700 "$DATA" /var/backups/iriscap
[[ -e $DATA/config.toml ]] || install -m 600 "$SOURCE/firmware/config.toml" "$DATA/config.toml"
chown -R iriscap: "$DATA" # A register may come from an earlier card.

[[ -e $PREFIX/current ]] || build "$release"
activate "$release"
tidy
update_boot_lines

systemctl start iriscap-backup.timer
if systemctl restart iriscap.service; then
    say "Installed. On a new reader, go on with: sudo iriscap setup"
else
    say "Installed, but the reader has not started. Choose its rig with: sudo iriscap setup"
fi
