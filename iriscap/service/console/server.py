"""Serves the console on a thread of the service."""

import logging
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import uvicorn

from iriscap.errors import BadInput
from iriscap.service.api import Api
from iriscap.service.console import password
from iriscap.service.console.app import make_app
from iriscap.service.console.folder import path_of
from iriscap.service.console.sessions import LOCKED, Sessions
from iriscap.service.console.settings import Endpoint

log = logging.getLogger("iriscap")

MOST_CONNECTIONS = 32
LONGEST_HEADERS = 16_384
_IP_FREEBIND = 15


class _Listener(socket.socket):
    """Drops the oldest connection for each one too many, so that the door keeps its files and its memory."""

    def __init__(self, family: socket.AddressFamily) -> None:
        super().__init__(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        self._open: list[socket.socket] = []

    def accept(self) -> tuple[socket.socket, Any]:
        connection, client = super().accept()
        self._open = [*(each for each in self._open if each.fileno() >= 0), connection]
        if len(self._open) > MOST_CONNECTIONS:
            with suppress(OSError):
                self._open.pop(0).shutdown(socket.SHUT_RDWR)
        return connection, client


@contextmanager
def serving(api: Api, endpoint: Endpoint) -> Iterator[Endpoint]:
    """Gives the endpoint with its real port, which for port 0 is any free one."""
    server: uvicorn.Server = uvicorn.Server(_configure(api, endpoint, lambda: not server.should_exit))
    with _listen(endpoint) as listener:
        endpoint = replace(endpoint, port=listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=([listener],), name="console", daemon=True)
        thread.start()
        log.info("Console: %s", endpoint.url)
        if not password.everyone():
            log.warning(LOCKED)
        try:
            yield endpoint
        finally:
            server.should_exit = True
            thread.join(timeout=2)


def _configure(api: Api, endpoint: Endpoint, is_serving: Callable[[], bool]) -> uvicorn.Config:
    hosts, tls_file = set(), None
    if endpoint.needs_tls:
        from iriscap.service.console import certificate

        hosts, tls_file = certificate.hosts_of(certificate.stored()), path_of(certificate.FILE)
    config = uvicorn.Config(
        make_app(api, Sessions(), hosts, is_serving),
        ssl_certfile=tls_file,
        ssl_ciphers="ECDHE+AESGCM:ECDHE+CHACHA20",
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=1,
        backlog=MOST_CONNECTIONS,
        h11_max_incomplete_event_size=LONGEST_HEADERS,
        proxy_headers=False,  # A client must not choose the address that its wrong passwords count against.
        server_header=False,
        log_config=None,
        log_level="error",
        access_log=False,  # A query may hold a name.
    )
    try:
        config.load()
    except OSError as error:
        raise BadInput(f"{tls_file} is unusable ({error}): delete it, and run `iriscap setup`.") from error
    return config


def _listen(endpoint: Endpoint) -> socket.socket:
    listener = _Listener(socket.AF_INET6 if ":" in endpoint.address else socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if listener.family == socket.AF_INET6:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        if sys.platform == "linux":  # The service starts before the network has its address.
            listener.setsockopt(socket.IPPROTO_IP, _IP_FREEBIND, 1)
        listener.bind((endpoint.address, endpoint.port))
        listener.listen(MOST_CONNECTIONS)
    except OSError as error:
        listener.close()
        place = f"{endpoint.address} port {endpoint.port}"
        raise BadInput(f"The console cannot listen on {place}: {error.strerror}.") from error
    return listener
