import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from iriscap import Register, Rig, encode
from iriscap.errors import BadInput
from iriscap.formats.files import replacing
from iriscap.formats.recording import write_recording
from iriscap.values import Burst
from tests.access.visitors import picture


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with replacing(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_bytes() == b"new"


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reading = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with replacing(tmp_path / "pipe") as file:
        file.write(b"new")
    assert os.read(reading, 9) == b"new" and (tmp_path / "pipe").is_fifo()
    os.close(reading)


@pytest.mark.parametrize("name", ["missing/out.png", ""])
def test_a_path_that_cannot_be_written_is_refused_before_the_work(tmp_path, name):
    with pytest.raises(BadInput, match=f"cannot write {tmp_path}"), replacing(tmp_path / name):
        pytest.fail("the work began")


KILLED = """
import os, sys
from iriscap.formats.files import replacing
if sys.argv[2] == "named":
    del os.O_TMPFILE
with replacing(sys.argv[1]) as file:
    file.write(b"samples")
    file.flush()
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("files", ["nameless", "named"])
def test_a_killed_writer_leaves_nothing_and_a_live_one_is_left_alone(tmp_path, files):
    def write_another():
        with replacing(tmp_path / "another") as file:
            file.write(b"new")

    (tmp_path / "out").write_bytes(b"old")
    command = [sys.executable, "-c", KILLED, tmp_path / "out", files]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write_another()
        writer.kill()
    assert len(list(tmp_path.iterdir())) == (3 if files == "named" else 2)
    write_another()
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"out": b"old", "another": b"new"}


def test_no_output_replaces_a_file_of_ours_under_any_name(tmp_path):
    home, elsewhere = tmp_path / "home", tmp_path / "elsewhere"
    elsewhere.mkdir()
    with Register.open(home) as register:
        register.backup(elsewhere / "backup", "a passphrase")
    for name in ("db", "key"):
        shutil.copy(home / f"register.{name}", elsewhere / f"copy-of-{name}")
    (elsewhere / "link").symlink_to(home / "register.key")
    (elsewhere / "invitation").write_text('{"role":"door","password":"secret"}')
    (elsewhere / "pem").write_text("-----BEGIN PRIVATE KEY-----")
    (elsewhere / "template").write_bytes(encode(picture(1)).to_bytes())
    rig = replace(Rig.preset("gs16"), width=64, height=64, band=(0, 64))
    burst = Burst((np.zeros((64, 64), np.uint8),) * 5, tuple(range(5)), 1, 1.0)
    for _ in range(2):  # One recording may replace another.
        write_recording(elsewhere / "recording", [burst], rig)
    in_home = ("register.key", "register.db", "register.db-wal", "config.toml", "console/password")
    for path in [*elsewhere.iterdir(), *(home / name for name in in_home)]:
        with pytest.raises(BadInput, match="will not be overwritten"), replacing(path):
            pytest.fail(f"{path} was opened")
    for path in [home / "log.csv", elsewhere / "config.toml"] * 2:
        with replacing(path) as file:
            file.write(b"a user's own")
