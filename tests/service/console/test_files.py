"""The stream of state, and files on their way to and from a browser."""

import json
import shutil
import socket
import threading
from types import SimpleNamespace

from iriscap.service import monitor
from iriscap.service.console import app, password
from iriscap.service.console.transfers import Transfers
from tests.access.visitors import PASSPHRASE, put_made_up
from tests.service.console.clients import PATIENCE_S, eventually


def test_the_state_comes_unasked_follows_the_register_and_ends_with_its_session(admin, running_reader):
    with admin.stream("GET", "/state") as stream:
        states = (json.loads(line)["progress"] for line in stream.iter_lines())
        first, second = next(states), next(states)
        assert first["problems"] == second["problems"] == []
        put_made_up(running_reader.register.store, "visitor-1")
        later = next(state for state in states if state["people"])
        assert later["records"]["last_change"] > first["records"]["last_change"]
        password.store("another password")
        list(states)
    assert "changed" in admin.get("/state").text


def test_a_stream_that_nobody_reads_ends_and_so_keeps_no_session_alive(admin, monkeypatch):
    ended, lines = threading.Event(), app.state_lines

    async def watched(*arguments):
        try:
            async for line in lines(*arguments):
                yield line
        finally:
            ended.set()

    monkeypatch.setattr(app, "state_lines", watched)
    with admin.stream("GET", "/state") as stream:
        next(stream.iter_lines())
    assert ended.wait(PATIENCE_S)


def test_a_register_that_cannot_be_read_is_a_problem_and_no_silence(admin, running_reader):
    for table in ("head", "spare_head"):
        running_reader.register.store.rows(f"DELETE FROM {table}")
    status = admin.get("/api/status").json()
    assert status["records"] is None and status["problems"][0]["stops_door"]


def test_a_busy_register_is_a_problem_and_no_silence(admin, running_reader, monkeypatch):
    before = admin.get("/api/status").json()
    monkeypatch.setattr(monitor, "BUSY_S", 0.01)
    with running_reader.register.store.writing():
        status = admin.get("/api/status").json()
    assert status["problems"][0]["headline"] == "The register is busy."
    assert status["records"]["settings"] == before["records"]["settings"]


def test_a_backup_that_cannot_be_made_says_why_and_leaves_nothing(
    admin, running_reader, service_home, monkeypatch
):
    def refusal(passphrase=PASSPHRASE):
        return admin.post("/files/backup", json={"passphrase": passphrase}).json()["failure"]["message"]

    assert "8 characters" in refusal("short")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        assert "too little room" in refusal()
    put_made_up(running_reader.register.store, "visitor-1")
    running_reader.register.store.rows("UPDATE samples SET sealed = zeroblob(99)")
    assert refusal().startswith("No backup was made")
    assert not (service_home / "transfer").exists()


def test_a_bad_or_broken_off_upload_changes_nothing_and_holds_up_no_other(admin, console, service_home):
    def restore(body):
        return admin.post("/files/restore", content=body, headers={"Passphrase": "a%20passphrase"})

    with socket.create_connection((console.address, console.port)) as connection:
        headers = f"Authorization: {admin.headers['Authorization']}\r\nPassphrase: x\r\nContent-Length: 999"
        connection.sendall(f"POST /files/restore HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\nx".encode())
        eventually((service_home / "transfer/backup").exists)
        assert "under way" in restore(b"x").text
    eventually(lambda: "under way" not in restore(b"x").text)
    for body in (b"", b"no backup" * 100_000):
        reply = restore(body)
        assert reply.status_code == 400 and "That file" in reply.text and str(service_home) not in reply.text


def test_what_a_crash_left_of_a_transfer_goes_at_the_next_start(running_reader, service_home):
    (left := service_home / "transfer").mkdir(parents=True)
    (left / "backup").write_bytes(b"someone who has since been removed")
    Transfers(running_reader)
    assert not left.exists()
