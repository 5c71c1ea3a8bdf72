"""The scripts, run for real in a Debian root.

Stood in for: Raspberry Pi's own packages, its config.txt, and starting and stopping units, since no systemd
runs in a chroot.
"""

import shutil
import ssl
from pathlib import Path

import pytest

from iriscap.formats import pixels
from iriscap.sim import Person
from tests.platforms.debian import copy_source, make_root, needs, run, run_in

pytestmark = [pytest.mark.long, needs("dpkg-deb")]

CONFIG_TXT = "camera_auto_detect=1\n[cm5]\ndtoverlay=dwc2\n"
PI_PACKAGES = """Package: pi-stand-ins
Version: 1
Architecture: all
Maintainer: iriscap
Description: Stands in for what only Raspberry Pi's archive has
Depends: python3-numpy, python3-pil
Provides: python3-picamera2, python3-lgpio, python3-gpiozero, raspi-utils
"""
SYSTEMCTL = """#!/bin/sh
echo "$*" >>/systemctl.log
[ "$1" = start ] && [ -e /opt/iriscap/current/firmware/cannot-start ] && exit 1
exec env SYSTEMD_OFFLINE=1 /usr/bin/systemctl "$@"
"""
# A later release in miniature. Its migration changes the data, and its self-test ends as the test says.
LATER_RELEASE = {
    "pyproject.toml": '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    '[project]\nname = "iriscap"\nversion = "2"\nscripts = { iriscap = "iriscap:main" }\n',
    "firmware/pins.py": 'print("gpio=5=op,dl")',
    "iriscap/reader.py": "def warm(): pass",
    "iriscap/__init__.py": """import os, pathlib, sys
def main():
    if sys.argv[1] == "people":
        pathlib.Path(os.environ["IRISCAP_HOME"], "config.toml").write_text("# migrated")
    if sys.argv[1] == "doctor":
        sys.exit(int(os.environ.get("SELF_TEST", 0)))
""",
}


class Pi:
    def __init__(self, root, suite):
        packages = ["python3-venv", "python3-numpy", "python3-pil", "systemd", "passwd", "ca-certificates"]
        self.root = make_root(root, [suite], packages, "--variant=apt")
        self.write("boot/firmware/config.txt", CONFIG_TXT)
        self.write("usr/local/bin/systemctl", SYSTEMCTL).chmod(0o755)
        self.write("usr/local/bin/pinctrl", '#!/bin/sh\necho "$*"\n').chmod(0o755)
        self.write("etc/ssl/host.pem", Path(ssl.get_default_verify_paths().cafile).read_text())
        self.write("tmp/stand-ins/DEBIAN/control", PI_PACKAGES).parent.chmod(0o755)
        run("dpkg-deb", "--build", root / "tmp/stand-ins")
        self.run("dpkg", "--install", "/tmp/stand-ins.deb")
        copy_source(root / "root/my source")

    def run(self, *command, **options):
        return run_in(self.root, *command, PIP_CERT="/etc/ssl/host.pem", **options)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)
        return self.root / name

    def read(self, name):
        return (self.root / name).read_text()

    def state(self):
        """What an install amounts to, apart from the inside of its releases."""
        places = "/var/lib/iriscap* /etc/systemd/system/iriscap* /usr/local/bin/iriscap /boot/firmware"
        listing = f"find {places} -type f -printf '%u %m ' -exec sha256sum {{}} ';' | sort"
        return self.run(
            "sh", "-c", f"{listing}; readlink /opt/iriscap/current; ls /opt/iriscap /opt/iriscap/releases"
        )


@pytest.mark.parametrize("suite", ["bookworm", "trixie"])
def test_a_reader_from_install_to_uninstall(scratch, suite):
    pi = Pi(scratch / "root", suite)
    install_twice(pi)
    use(pi)
    if suite == "bookworm":  # From here on nothing depends on the system's release.
        upgrade(pi)
    uninstall(pi)


def install_twice(pi):
    assert "Installed." in pi.run("/root/my source/firmware/install.sh")
    config = pi.write("var/lib/iriscap/config.toml", 'rig = "gs16"\n')
    before = pi.state()
    assert "Installed." in pi.run("/root/my source/firmware/install.sh")
    assert pi.state() == before and config.stat().st_mode & 0o777 == 0o600

    boot = pi.read("boot/firmware/config.txt")
    assert boot.startswith(CONFIG_TXT + "# BEGIN iriscap\n[all]\n")
    assert boot.count("gpio=17,23,24,27=op,dl\n") == boot.count("dtparam=strict_gpiod\n") == 1
    assert set(pi.run("id", "-nG", "iriscap").split()) == {"iriscap", "video", "gpio", "dialout"}
    pi.run("/opt/iriscap/current/bin/python", "-c", "import iriscap.outputs.mqtt")
    numpy = pi.run("/opt/iriscap/current/bin/python", "-c", "import numpy, cv2; print(numpy.__file__)")
    assert numpy.startswith("/usr/lib/python3/dist-packages/")
    pi.write("var/lib/iriscap/config.toml", "[relay]\npin = 5\nactive_high = false\n")
    assert "reboot" in pi.run("/root/my source/firmware/install.sh")
    assert "gpio=5=op,dh\n" in pi.read("boot/firmware/config.txt")
    units = sorted(path.name for path in (pi.root / "etc/systemd/system").glob("iriscap*"))
    assert len(units) == 4
    assert pi.run("sh", "-c", f"systemd-analyze verify {' '.join(units)} 2>&1") == ""
    assert pi.run("systemctl", "is-enabled", "iriscap.service", "iriscap-backup.timer") == "enabled\n" * 2


def use(pi):
    for shot in range(4):
        (pi.root / f"tmp/{shot}.png").write_bytes(pixels.encode(Person(1).eye_image(shot=shot), "PNG"))
    shots = "/tmp/0.png /tmp/1.png /tmp/2.png"
    output = pi.run(
        "sh", "-ec", f"exec 2>&1; iriscap enrol visitor-1 --from {shots}; iriscap identify --from /tmp/3.png"
    )
    assert output.count("visitor-1") >= 2 and "Compiling" not in output
    assert pi.run("find", "/var/lib/iriscap", "-not", "-user", "iriscap", "-o", "-perm", "/077") == ""

    # The units' own command lines, with the substitutions that systemd makes.
    def unit_command(unit, key):
        (line,) = (
            each for each in pi.read(f"etc/systemd/system/{unit}").splitlines() if each.startswith(f"{key}=")
        )
        command = (
            line.partition("=")[2]
            .lstrip("+")
            .replace("$$", "$")
            .replace("%d", "/run/iriscap")
            .replace("%%", "%")
        )
        return pi.run("/opt/iriscap/current/firmware/as-iriscap", "sh", "-c", command)

    pi.write("run/iriscap/passphrase", "a test passphrase\n")
    pi.run("chown", "-R", "iriscap", "/run/iriscap")
    unit_command("iriscap.service", "ExecStartPre")
    assert unit_command("iriscap.service", "ExecStopPost") == "set 5 op dh\nset 17,23,24,27 op dl\n"
    unit_command("iriscap-backup.service", "ExecStart")
    assert len(list((pi.root / "var/backups/iriscap").glob("[1-7].backup"))) == 1


def upgrade(pi):
    shutil.copytree(pi.root / "root/my source/firmware", pi.root / "later/firmware")
    for name, text in LATER_RELEASE.items():
        pi.write(f"later/{name}", text)
    before = pi.state()

    assert "Rolled back" in pi.run("/later/firmware/upgrade.sh", SELF_TEST="4", status=1)
    assert pi.state() == before and pi.read("systemctl.log").endswith("iriscap.service\n")

    marker = pi.write("later/firmware/cannot-start", "")
    assert "Rolled back" in pi.run("/later/firmware/upgrade.sh", status=1)
    assert pi.state() == before
    marker.unlink()

    # The power goes once the new release is in place, and the next boot puts the old one back.
    pi.write(
        "usr/local/bin/systemctl", SYSTEMCTL.replace("exec ", '[ "$1" = start ] && kill -KILL $PPID\nexec ')
    )
    pi.run("sh", "-c", "/later/firmware/upgrade.sh; exit", status=137)
    assert pi.read("var/lib/iriscap/config.toml") == "# migrated"
    pi.write("usr/local/bin/systemctl", SYSTEMCTL)
    pi.run("/opt/iriscap/current/firmware/rollback.sh")
    assert pi.state() == before and "visitor-1" in pi.run("iriscap", "people", "list")

    assert "Upgraded" in pi.run("/later/firmware/upgrade.sh")
    assert pi.read("var/lib/iriscap/config.toml") == "# migrated"
    assert "gpio=5=op,dl\n# END" in pi.read("boot/firmware/config.txt")
    assert len(list((pi.root / "opt/iriscap/releases").iterdir())) == 1
    assert [path.name for path in (pi.root / "var/lib").glob("iriscap*")] == ["iriscap"]


def uninstall(pi):
    kept = {path: path.read_bytes() for path in (pi.root / "var/lib/iriscap").iterdir()}
    for _ in range(2):
        pi.run("/root/my source/firmware/uninstall.sh")
    assert len(kept) >= 3 and all(path.read_bytes() == content for path, content in kept.items())
    assert pi.read("boot/firmware/config.txt") == CONFIG_TXT
    assert pi.run("find", "/opt", "/etc/systemd", "/usr/local/bin", "-name", "iriscap*") == ""
