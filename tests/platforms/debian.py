"""Debian roots made for a test, from the archive that this machine uses."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


def needs(*programs):
    missing = [program for program in ("mmdebstrap", *programs) if not shutil.which(program)]
    return pytest.mark.skipif(
        os.geteuid() != 0 or bool(missing), reason=f"needs root and {missing or 'no more'}"
    )


def run(*command, status=0, **options):
    """The command's output. It must end with `status`."""
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == status, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def make_root(root, suites, packages, *options):
    targets = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    sources = [f"deb {targets.split()[0]} {suite} main" for suite in suites]
    run("mmdebstrap", f"--include={','.join(packages)}", *options, suites[0], root, *sources)
    return root


def run_in(root, *command, status=0, **variables):
    """Run in a root, in namespaces of its own, so that no mount or process outlives the command."""
    environment = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    environment |= {
        "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
        "LANG": "C.UTF-8",
        **variables,
    }
    enter = 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"'
    namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    return run(*namespaces, "sh", "-c", enter, root, *command, status=status, env=environment)


def copy_source(target):
    """What a clone would hold."""
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=REPOSITORY).splitlines():
        if (REPOSITORY / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, target / name)


def install_wheels(target, machine, python, *requirements):
    """Install for another machine or another Python."""
    platforms = [
        f"--platform={tag}_{machine}" for tag in ("manylinux2014", "manylinux_2_27", "manylinux_2_28")
    ]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:"]
    run(*pip, f"--target={target}", f"--python-version={python}", *platforms, *requirements)
