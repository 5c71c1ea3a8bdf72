"""Exposes the API on a Unix socket, which only its owner may use."""

import fcntl
import json
import os
import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer

from iriscap.access import Origin, acting, actor
from iriscap.access.names import MAX_LENGTH, clean_text
from iriscap.errors import BadInput, DeviceFault
from iriscap.home import home
from iriscap.service.api import Api
from iriscap.service.caller import Caller
from iriscap.service.wire import Facts, Failure, address, line, socket_path

LONGEST_REQUEST = 65_536


class _Server(ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64
    api: Api

    def server_bind(self) -> None:
        super().server_bind()
        socket_path().chmod(0o600)  # Nobody can connect before it listens.


class _Handler(StreamRequestHandler):
    server: _Server
    timeout = 5  # For each read and write, so that a client that hangs cannot hold the camera.

    def handle(self) -> None:
        with suppress(OSError):
            if request := self.rfile.readline(LONGEST_REQUEST):
                self.wfile.write(line(self._answer(request)))

    def _answer(self, request: bytes) -> Facts:
        try:
            method, arguments, by = _parse(request)
            with acting(by or actor(), Origin.COMMAND):
                return self.server.api.answer(method, arguments, Caller(self._send_progress, self._has_gone))
        except BadInput as error:
            return Failure.of(error).as_answer()

    def _has_gone(self) -> bool:
        """A client that has only shut its sending half still waits for the answer."""
        hang_up = select.poll()
        hang_up.register(self.connection, select.POLLHUP)
        return bool(hang_up.poll(0))

    def _send_progress(self, progress: Facts) -> None:
        try:
            self.wfile.write(line({"progress": progress}))
        except OSError as error:  # This ends the enrolment: none goes on without its administrator.
            raise BadInput("the caller has gone") from error


def _parse(request: bytes) -> tuple[str, Facts, str]:
    try:
        message = json.loads(request)
        by = clean_text(dict(message).get("by", ""), "name", MAX_LENGTH)
        return str(message["call"]), dict(message.get("arguments", {})), by
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(
            'a request is one line of JSON, such as {"call": "status", "arguments": {}}'
        ) from error


@contextmanager
def sole_service() -> Iterator[None]:
    """Refuse to be the second service of a data folder. The kernel frees the lock however the first ends."""
    address()
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(home() / "service.lock", "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DeviceFault(f"one is already running for {home()}", part="service") from None
        yield


@contextmanager
def listening(api: Api) -> Iterator[None]:
    socket_path().unlink(missing_ok=True)
    with _Server(address(), _Handler) as server:
        server.api = api
        threading.Thread(target=server.serve_forever, args=(0.1,), name="socket", daemon=True).start()
        try:
            yield
        finally:
            socket_path().unlink(missing_ok=True)
            server.shutdown()
