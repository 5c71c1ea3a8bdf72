# What the installer, the upgrade and the uninstaller share. Each release is a virtual environment with its
# own copy of this folder, and `current` points at the one in use.
# shellcheck shell=bash
set -euo pipefail
umask 022

PREFIX=/opt/iriscap
DATA=/var/lib/iriscap
SNAPSHOT=/var/lib/iriscap.snapshot
BOOT_CONFIG=/boot/firmware/config.txt
PLUGINS=/etc/iriscap/requirements.txt # Other packages' drivers and outputs
UNIT_FOLDER=/etc/systemd/system
UNITS=(iriscap.service iriscap-backup.timer iriscap-rollback.service)
SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

say() { echo "==> $*"; }

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

[[ $EUID == 0 ]] || fail "run this with sudo"
cd /

# Keeps out a second installer, and `iriscap` commands, which a rollback would undo.
take_lock() {
    mkdir -p "$PREFIX"
    exec {LOCK}<"$PREFIX"
    flock --wait 10 "$LOCK" || fail "an iriscap command or another installer is running"
}

# in_release RELEASE PROGRAM [ARGUMENT...]
in_release() { "$1/firmware/as-iriscap" "${@:2}"; }

install_packages() {
    say "Installing the system's packages"
    apt-get update -q
    DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends --no-upgrade \
        python3-venv python3-picamera2 python3-gpiozero python3-lgpio raspi-utils
}

# The folder for this source tree, named by its content and by the Python and numpy that it must suit.
source_release() {
    local digest
    digest=$(
        cd "$SOURCE"
        echo "$EXTRAS"
        [[ ! -e $PLUGINS ]] || cat "$PLUGINS"
        /usr/bin/python3 -c 'import sys, numpy; print(sys.version_info[:2], numpy.__version__)'
        find pyproject.toml iriscap firmware -type f -not -path '*/__pycache__/*' -print0 |
            LC_ALL=C sort -z | xargs -0 sha256sum
    )
    echo "$PREFIX/releases/$(sha256sum <<<"$digest" | cut -c 1-12)"
}

build() {
    local release=$1 plugins=()
    [[ ! -e $PLUGINS ]] || plugins=(--requirement "$PLUGINS")
    say "Building $release"
    rm -rf "$release"
    /usr/bin/python3 -m venv --system-site-packages "$release"
    # picamera2's compiled parts work only with the numpy that they were built for.
    /usr/bin/python3 -c 'import numpy; print(f"numpy=={numpy.__version__}")' >"$release/constraints.txt"
    "$release/bin/pip" install --quiet --no-cache-dir --prefer-binary "${plugins[@]}" \
        --constraint "$release/constraints.txt" "${SOURCE}[console,mqtt${EXTRAS:+,$EXTRAS}]"
    cp -r "$SOURCE/firmware" "$release/firmware"
    chmod -R u=rwX,go=rX "$release/firmware"
    echo "$EXTRAS" >"$release/extras"

    say "Compiling the kernels, which takes some minutes"
    # Numba reads a cache only where it could also write.
    install -d -o iriscap -g iriscap -m 700 "$release/kernels"
    in_release "$release" python -c 'import iriscap.reader; iriscap.reader.warm()'
}

# link TARGET NAME, in one step
link() {
    ln -sfn "$1" "$2.new"
    mv -T "$2.new" "$2"
}

activate() {
    local release=$1
    install -m 644 "$release"/firmware/units/* "$UNIT_FOLDER"
    install -m 755 "$release/firmware/iriscap" /usr/local/bin/iriscap
    sync
    link "$release" "$PREFIX/current"
    systemctl daemon-reload
    systemctl enable --quiet "${UNITS[@]}"
}

# Put these lines, or none, in the place of our block in config.txt. Sets BOOT_CHANGED if that changes it.
set_boot_lines() {
    {
        awk '/^# BEGIN iriscap/,/^# END iriscap/ { next } { print }' "$BOOT_CONFIG"
        [[ -z $1 ]] || printf '# BEGIN iriscap\n%s\n# END iriscap\n' "$1"
    } >"$BOOT_CONFIG.new"
    if cmp --silent "$BOOT_CONFIG.new" "$BOOT_CONFIG"; then
        rm "$BOOT_CONFIG.new"
    else
        sync "$BOOT_CONFIG.new"
        mv "$BOOT_CONFIG.new" "$BOOT_CONFIG"
        BOOT_CHANGED=yes
    fi
}

update_boot_lines() {
    local pins
    pins=$(in_release "$PREFIX/current" python "$PREFIX/current/firmware/pins.py")
    set_boot_lines "$(cat "$PREFIX/current/firmware/boot.txt")"$'\n'"$pins"
    [[ -z ${BOOT_CHANGED:-} ]] || say "$BOOT_CONFIG has changed: reboot to apply it"
}

# A snapshot exists only while an upgrade is unfinished. This may itself be cut off and run again.
roll_back() {
    [[ -d $SNAPSHOT ]] || return 0
    activate "$(readlink "$PREFIX/previous")"
    rm -rf "$DATA"
    mv -T "$SNAPSHOT" "$DATA"
    sync
    say "Rolled back to the earlier release and its data"
}

# Deletes every other release, and all copies of the data: they may hold people who are removed later.
tidy() {
    rm -rf "$SNAPSHOT.partial" "$PREFIX/previous"
    find "$PREFIX/releases" -mindepth 1 -maxdepth 1 -not -path "$(readlink "$PREFIX/current")" -exec rm -rf {} +
}

# Further extras, such as `osdp`, are remembered from the release in use.
EXTRAS=${1-$(cat "$PREFIX/current/extras" 2>/dev/null || true)}
[[ $EXTRAS =~ ^([a-z]+,?)*$ ]] || fail "the only argument is a list of extras, with commas between them"
