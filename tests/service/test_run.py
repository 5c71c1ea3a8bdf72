"""`iriscap run --sim` as a process, with this test in systemd's place."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
import tomlkit

from iriscap import DeviceFault
from iriscap.service import client
from iriscap.service.console import password, settings
from tests.outputs.brokers import Broker, next_json
from tests.service.console.clients import PASSWORD, browsing, eventually, sign_in


@contextmanager
def service(home, *options):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(home / "notify"))
        systemd.settimeout(300)
        environment = {
            "NOTIFY_SOCKET": str(home / "notify"),
            "WATCHDOG_USEC": "2000000",
            "JOURNAL_STREAM": "1:1",
        }
        command = [sys.executable, "-m", "iriscap", "run", "--sim", *options]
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


@pytest.mark.long
def test_the_console_starts_locked_on_loopback_and_stops_in_mid_enrolment(service_home):
    with service(service_home, "--console-port", "0") as (process, _):
        url = re.search(r"http://127\.0\.0\.1:\d+/", next(line for line in process.stderr if "http" in line))[
            0
        ]
        assert "iriscap setup" in process.stderr.readline()
        with browsing(url) as web:
            assert web.get("/api/people").status_code == 401
            password.store(PASSWORD)
            sign_in(web).post("/api/present", json={"person": None})
            with web.stream("POST", "/api/enrol", json={"name": "visitor-1"}) as enrolment:
                lines = enrolment.iter_lines()
                assert "progress" in next(lines)
                process.send_signal(signal.SIGTERM)
                assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()


@pytest.mark.long
def test_the_door_works_without_a_console_whose_port_is_taken(service_home):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        settings.enable(settings.Endpoint(port=port))
        with service(service_home) as (process, _):
            assert client.call("press")["outcome"] == "denied"
            assert f"port {port}" in next(line for line in process.stderr if line.startswith("<3>"))
        command = [sys.executable, "-m", "iriscap", "run", "--sim", "--console-port", str(port)]
        asked = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert asked.returncode == 2 and "already in use" in asked.stderr


def test_the_web_server_is_imported_only_when_the_console_is_enabled(service_home):
    program = (
        "import sys, contextlib, iriscap.service.api, iriscap.service.run as run\n"
        "run._start_console(contextlib.ExitStack(), None, None); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "iriscap.reader" in modules and not {"fastapi", "starlette", "uvicorn"} & set(modules)


@pytest.mark.long
def test_a_simulator_publishes_only_when_asked_and_says_so(service_home, tmp_path):
    broker = Broker(tmp_path)
    table = {"rig": "gs16", "relay": {}, "mqtt": broker.table()}
    (service_home / "config.toml").write_text(tomlkit.dumps(table))
    with service(service_home) as (process, _):
        assert client.call("status")["outputs"] == {}
        assert "[relay] is not used" in process.stderr.readline() and "--mqtt" in process.stderr.readline()
    broker.start()
    try:
        with service(service_home, "--mqtt"), broker.watching("simulated-iriscap/+/event") as events:
            eventually(lambda: client.call("status")["outputs"] == {"MQTT": None})
            client.call("press")
            assert next_json(events)["event_type"] == "denied"
    finally:
        broker.stop()
