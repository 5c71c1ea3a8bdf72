"""Presses and availability on an MQTT broker, announced to Home Assistant."""

import json
import socket
import ssl
import sys
from datetime import UTC, datetime
from typing import Any

from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from iriscap.access import Decision, Outcome
from iriscap.config import MqttOptions
from iriscap.errors import BadInput
from iriscap.home import home
from iriscap.outputs.output import FRESH_S, Event, Output, log

KEEPALIVE_S = 15
LONGEST_RETRY_S = 10
FAULT = "fault"


class Mqtt(Output):
    """An event is sent at once or never. Nothing keeps one: not the client, the kernel or the broker."""

    name = "MQTT"
    problem = "not connected yet"

    def __init__(self, options: MqttOptions, simulated: bool = False) -> None:
        # The mark comes first, where no choice of `name` and no wildcard under `iriscap/` can reach it.
        mark = "simulated-" * simulated
        self._options = options
        self._id = f"{mark}iriscap-{options.name}"
        self._device = mark + options.name
        self._events = f"{mark}iriscap/{options.name}/event"
        self._availability = f"{mark}iriscap/{options.name}/availability"
        self._closed = False
        self._client = client = Client(CallbackAPIVersion.VERSION2, self._id, protocol=MQTTv5)
        if options.tls:
            client.tls_set_context(_tls_context(options))
        if options.username is not None:
            password = options.password.get_secret_value() if options.password else None
            client.username_pw_set(options.username, password)
        client.will_set(self._availability, "offline", qos=1, retain=True)
        client.reconnect_delay_set(max_delay=LONGEST_RETRY_S)
        client.on_socket_open = _limit_resending
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_publish = self._on_publish
        port = options.port or (8883 if options.tls else 1883)
        client.connect_async(options.host, port, KEEPALIVE_S, clean_start=True)
        client.loop_start()

    def tell(self, event: Event) -> None:
        payload = json.dumps(_facts(event))
        if not self._broker_answers():
            log.warning("MQTT: the broker does not answer, and an event was dropped")
            return
        expiry = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        expiry.MessageExpiryInterval = round(FRESH_S)  # For a broker that queues for absent subscribers.
        # At any higher quality of service, the client would send it again after reconnecting.
        self._client.publish(self._events, payload, qos=0, retain=False, properties=expiry)

    def close(self) -> None:
        self._closed = True
        self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, "Disconnect with will message"))

    def _broker_answers(self) -> bool:
        """A stalled broker still looks connected, and would read a grant from its socket when it woke."""
        if self._closed or not self._client.is_connected():
            return False
        try:
            receipt = self._client.publish(self._availability, "online", qos=1, retain=True)
            receipt.wait_for_publish(FRESH_S)
            return receipt.is_published()
        except (RuntimeError, ValueError):  # The connection has just gone.
            return False

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _: Any) -> None:
        if self._closed:
            self.close()
        elif reason.is_failure:
            self.report(f"the broker refused the connection ({reason}); check mqtt.username and its password")
        else:
            self.report(None)
            if prefix := self._options.discovery_prefix:
                topic = f"{prefix}/event/{self._id}/config"
                client.publish(topic, json.dumps(self._discovery()), qos=1, retain=True)
            client.publish(self._availability, "online", qos=1, retain=True)

    def _on_connect_fail(self, client: Client, _data: Any) -> None:
        # The client passes no cause, but calls this while it handles the exception.
        self.report(f"cannot connect to {client.host}, port {client.port} ({sys.exception()})")

    def _on_disconnect(self, _client: Client, _data: Any, _flags: Any, reason: ReasonCode, _: Any) -> None:
        if not self._closed and self.problem in (None, Mqtt.problem):
            self.report(f"the connection to the broker was lost ({reason})")

    def _on_publish(self, _client: Client, _data: Any, _mid: int, reason: ReasonCode, _: Any) -> None:
        if reason.is_failure:
            self.report(f"the broker refused a message ({reason}); let this user write the reader's topics")

    def _discovery(self) -> dict[str, object]:
        return {
            "name": "Visitor",
            "unique_id": self._id,
            "state_topic": self._events,
            "availability_topic": self._availability,
            "event_types": [*(outcome.value for outcome in Outcome), FAULT],
            "device": {"identifiers": [self._id], "name": self._device, "model": "iriscap"},
            "origin": {"name": "iriscap"},
        }


def _facts(event: Event) -> dict[str, object]:
    """No distance, and no name but that of someone who was let in."""
    decision = event if isinstance(event, Decision) else None
    return {
        "event_type": FAULT if decision is None else decision.outcome.value,
        "name": decision.name if decision else None,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _limit_resending(_client: Client, _data: Any, connection: Any) -> None:
    """Left alone, the kernel resends for minutes, and a grant would arrive when the network came back."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(FRESH_S * 1000))


def _tls_context(options: MqttOptions) -> ssl.SSLContext:
    path = home() / options.ca_file if options.ca_file else None
    try:
        context = ssl.create_default_context(cafile=path)
    except OSError as error:
        raise BadInput(f"mqtt.ca_file: {path} cannot be read as PEM certificates ({error})") from error
    if path:
        # From Python 3.13 on, the default refuses an authority without keyUsage, as most home-made ones are.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
