"""A register that was opened before a fork works in each process, or refuses."""

import os
import socket
import subprocess
import sys
import threading
from http.client import HTTPConnection

import pytest

from iriscap import DeviceFault, Register
from iriscap.formats import pixels
from tests.access.forking import FORK, forks, no_worker_threads  # noqa: F401
from tests.access.visitors import enrol, fresh, names, put_made_up

pytestmark = forks


def finish(child):
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("reopens", [False, True])
def test_a_child_that_outlives_its_parents_register_follows_removals_and_loses_no_write(tmp_path, reopens):
    def serve():
        mine = Register.open(tmp_path) if reopens else register
        assert mine.identify(fresh(1))
        ready.set()
        removed.wait(60)
        assert not mine.identify(fresh(1))
        enrol(mine, 2)

    ready, removed, child = FORK.Event(), FORK.Event(), FORK.Process(target=serve)
    with Register.open(tmp_path) as register:
        enrol(register, 1)
        assert register.identify(fresh(1))
        child.start()
        assert ready.wait(60) and register.identify(fresh(1))
    for command in (names, lambda register: register.remove("visitor-1")):
        with Register.open(tmp_path) as register:
            command(register)
    removed.set()
    finish(child)
    with Register.open(tmp_path) as register:
        assert names(register) == ["visitor-2"] and register.check().problems == ()


def test_a_fork_waits_for_another_threads_transaction(tmp_path):
    def write():
        for number in range(100):
            put_made_up(register.store, f"thread-{number}")

    with Register.open(tmp_path) as register:
        (thread := threading.Thread(target=write)).start()
        for number in range(10):
            (child := FORK.Process(target=put_made_up, args=(register.store, f"child-{number}"))).start()
            finish(child)
        thread.join()
        assert len(register.people()) == 110 and register.check().problems == ()


def test_a_fork_inside_a_transaction_is_refused_in_the_child(tmp_path):
    def use():
        for call in (register.people, lambda: Register.open(tmp_path)):
            with pytest.raises(DeviceFault, match="Open the register after the fork"):
                call()

    with Register.open(tmp_path) as register:
        with register.store.writing():
            put_made_up(register.store, "visitor-1")
            (child := FORK.Process(target=use)).start()
            finish(child)
        assert names(register) == ["visitor-1"]


SITE = """
import os
import iriscap

register = iriscap.Register.open("home")
assert register.identify("probe.png")


def application(request, respond):
    register.unlock()
    respond("200 OK", [])
    return [f"{os.getpid()} {register.identify('probe.png').name}".encode()]
"""


@pytest.mark.long
def test_gunicorn_preloads_a_register(tmp_path):
    def visit():
        connection = HTTPConnection(*listener.getsockname(), timeout=120)
        connection.request("GET", "/")
        answer = connection.getresponse().read().decode().split()
        connection.close()
        return answer

    with Register.open(tmp_path / "home") as register:
        enrol(register, 1)
    (tmp_path / "probe.png").write_bytes(pixels.encode(fresh(1).image, "PNG"))
    (tmp_path / "web.py").write_text(SITE)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Workers are replaced all the time, so that most of them are forked long after the opening.
        options = f"--preload --workers 2 --max-requests 3 --timeout 120 --bind fd://{listener.fileno()}"
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options.split(), "web:application"],
            cwd=tmp_path,
            env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)},
            pass_fds=[listener.fileno()],
        )
        try:
            before = [visit() for _ in range(8)]
            with Register.open(tmp_path / "home") as register:
                register.remove("visitor-1")
            after = [visit() for _ in range(8)]
        finally:
            server.terminate()
            server.wait()
    assert {name for _, name in before} == {"visitor-1"} and {name for _, name in after} == {"None"}
    assert len({worker for worker, _ in before + after}) > 2
    with Register.open(tmp_path / "home") as register:
        assert sum(line.event == "identify" for line in register.log()) == 17
        assert register.check().problems == ()
