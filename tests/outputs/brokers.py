"""A real Mosquitto on loopback, with TLS and passwords, and a subscriber to it."""

import getpass
import ipaddress
import json
import os
import queue
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.outputs.helpers import PATIENCE_S, take, until

HOST = "127.0.0.1"
PASSWORD = "pässword of the reader"


def certify(path, address=HOST):
    """Write a self-signed certificate, and its key beside it."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test broker")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    path.write_bytes(certificate.public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.with_suffix(".key").write_bytes(private)
    return str(path)


class Broker:
    """It keeps all that it can, across restarts too, so that a message that could come late does."""

    def __init__(self, folder):
        pytest.importorskip("paho.mqtt", reason="needs the `mqtt` extra")
        self._program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if self._program is None:
            pytest.skip("Mosquitto is not installed")
        self.folder, self.certificate = folder, certify(folder / "broker.pem")
        with socket.create_server((HOST, 0)) as first, socket.create_server((HOST, 0)) as second:
            self.port, self.plain_port = first.getsockname()[1], second.getsockname()[1]
        (folder / "passwords").touch(0o600)
        for user in ("iriscap", "watcher", "mute"):
            subprocess.run(["mosquitto_passwd", "-b", folder / "passwords", user, PASSWORD], check=True)
        (folder / "acl").write_text("user iriscap\ntopic #\nuser watcher\ntopic #\n")
        settings = [
            *(f"user {getpass.getuser()}", "password_file passwords", "acl_file acl", "log_dest none"),
            *("persistence true", "queue_qos0_messages true", f"listener {self.plain_port} {HOST}"),
            *(f"listener {self.port} {HOST}", "certfile broker.pem", "keyfile broker.key"),
        ]
        (folder / "mosquitto.conf").write_text("\n".join(settings) + "\n")

    def table(self, **changes):
        """The reader's `[mqtt]`."""
        where = {"host": HOST, "port": self.port, "ca_file": self.certificate}
        return where | {"name": "front-door", "username": "iriscap", "password": PASSWORD} | changes

    def start(self):
        def listening():
            assert self._process.poll() is None, "Mosquitto did not start"
            with socket.socket() as probe:
                return probe.connect_ex((HOST, self.port)) == 0

        self._process = subprocess.Popen([self._program, "-c", "mosquitto.conf"], cwd=self.folder)
        until(listening)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    @contextmanager
    def stalled(self):
        self._process.send_signal(signal.SIGSTOP)
        os.waitpid(self._process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    @contextmanager
    def watching(self, topic, session=""):
        """A queue of a topic's messages. A named session stays subscribed afterwards."""
        from paho.mqtt.client import CallbackAPIVersion, Client

        messages, subscribed = queue.Queue(), threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session)
        client.username_pw_set("watcher", PASSWORD)
        client.on_message = lambda _client, _data, message: messages.put(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect(HOST, self.plain_port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        try:
            assert subscribed.wait(PATIENCE_S)
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()


def next_json(messages):
    return json.loads(take(messages).payload)
