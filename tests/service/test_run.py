"""`iriscap run --sim` as a process, with this test in systemd's place."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from iriscap import DeviceFault
from iriscap.service import client


@contextmanager
def service(home):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(home / "notify"))
        systemd.settimeout(300)
        environment = {
            "NOTIFY_SOCKET": str(home / "notify"),
            "WATCHDOG_USEC": "2000000",
            "JOURNAL_STREAM": "1:1",
        }
        command = [sys.executable, "-m", "iriscap", "run", "--sim"]
        with subprocess.Popen(
            command, env=os.environ | environment, stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                assert systemd.recv(100) == b"READY=1"
                yield process, systemd
            finally:
                process.kill()
                (home / "notify").unlink()


def test_it_is_ready_feeds_the_watchdog_logs_and_exits_0_on_sigterm_in_mid_capture(service_home):
    with service(service_home) as (process, systemd):
        assert systemd.recv(100) == b"WATCHDOG=1"
        assert not client.call("press")["matched"]
        client.call("present", person=None)
        with pytest.raises(DeviceFault):
            client.call("enrol", lambda _: process.send_signal(signal.SIGTERM), name="visitor-1")
        assert process.wait(60) == 0
        journal = process.stderr.read()
    assert (
        re.search(r"<6>Ready.*\n<6>Press: denied.*\n(.*\n)*<6>Stopped\n$", journal)
        and "Traceback" not in journal
    )
    assert not (service_home / "service.sock").exists()
    assert {
        path.stat().st_mode & 0o077 for path in service_home.rglob("*") if path.name != "config.toml"
    } == {0}


@pytest.mark.long
def test_it_starts_again_after_a_kill_with_its_people(service_home):
    with service(service_home):
        client.call("enrol", name="visitor-1")
    with service(service_home):
        assert client.call("press")["name"] == "visitor-1"
