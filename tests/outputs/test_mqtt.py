import logging
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest

from iriscap import BadInput, Decision, DeviceFault, Outcome
from iriscap.config import Config
from iriscap.outputs.output import FRESH_S
from tests.outputs.brokers import HOST, PASSWORD, certify, next_json
from tests.outputs.helpers import DENIAL, grant, take, until

Mqtt = pytest.importorskip("iriscap.outputs.mqtt", reason="needs the `mqtt` extra").Mqtt
pytestmark = pytest.mark.long

EVENTS, AVAILABILITY = "iriscap/front-door/event", "iriscap/front-door/availability"


@pytest.fixture
def start(broker, caplog):
    caplog.set_level(logging.DEBUG)
    with ExitStack() as outputs:
        yield lambda **changes: outputs.enter_context(
            closing(Mqtt(Config(mqtt=broker.table(**changes)).mqtt))
        )
    assert not any("of the reader" in record.getMessage() for record in caplog.get_records("call"))


@pytest.fixture
def output(start):
    output = start()
    until(lambda: output.problem is None)
    return output


def test_each_kind_of_event_arrives_as_home_assistant_was_told_it_would(broker, output):
    with broker.watching("homeassistant/event/+/config") as announcements:
        entity = next_json(announcements)
    assert (entity["state_topic"], entity["availability_topic"]) == (EVENTS, AVAILABILITY)
    with broker.watching(EVENTS) as events:
        for event in (
            grant('访客 "1"'),
            DENIAL,
            Decision(Outcome.LOCKED_OUT),
            DeviceFault("codes of visitor-1"),
        ):
            output.tell(event)
        seen = [next_json(events) for _ in range(4)]
    assert [each["event_type"] for each in seen] == entity["event_types"]
    assert [each["name"] for each in seen] == ['访客 "1"', None, None, None]
    assert all(each.keys() == {"event_type", "name", "time"} for each in seen)


def test_a_grant_is_neither_retained_nor_kept_for_an_absent_subscriber(broker, output):
    with broker.watching(EVENTS, session="absent"):
        pass
    with broker.watching(EVENTS) as events:
        output.tell(grant())
        assert next_json(events)["name"] == "visitor-1"
    time.sleep(FRESH_S + 1.5)  # The broker counts whole seconds.
    with broker.watching(EVENTS, session="absent") as events:
        output.tell(grant("visitor-2"))
        assert next_json(events)["name"] == "visitor-2"


def test_a_grant_during_an_outage_is_never_delivered(broker, output):
    with broker.watching(EVENTS, session="patient"):
        pass
    broker.stop()
    output.tell(grant())
    until(lambda: "cannot connect" in (output.problem or ""))
    output.tell(grant())
    broker.start()
    with broker.watching(EVENTS, session="patient") as events:
        until(lambda: output.problem is None)
        output.tell(grant("visitor-2"))
        assert next_json(events)["name"] == "visitor-2"


def test_a_grant_is_not_left_in_the_socket_of_a_stalled_broker(broker, output):
    with broker.watching(EVENTS) as events:
        with broker.stalled():
            output.tell(grant())
        output.tell(grant("visitor-2"))
        assert next_json(events)["name"] == "visitor-2"


def test_the_kernel_gives_up_resending_once_a_grant_is_stale(output):
    assert output._client.socket().getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 2000


def test_a_broker_that_comes_up_later_is_found(broker, start):
    broker.stop()
    output = start()
    until(lambda: "refused" in output.problem)
    broker.start()
    with broker.watching(AVAILABILITY) as availability:
        assert take(availability).payload == b"online"


def test_closing_says_offline_and_nothing_follows(broker, output):
    with broker.watching("iriscap/#") as messages:
        assert take(messages).payload == b"online"
        output.close()
        output.tell(grant())
        assert take(messages).payload == b"offline"
    with broker.watching("iriscap/#") as messages:
        assert take(messages).payload == b"offline"


def test_a_killed_reader_goes_offline(broker):
    program = (
        "from iriscap.config import Config; from iriscap.outputs.mqtt import Mqtt\n"
        f"Mqtt(Config(mqtt={broker.table()!a}).mqtt); input()"
    )
    with (
        broker.watching(AVAILABILITY) as availability,
        subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as reader,
    ):
        assert take(availability).payload == b"online"
        reader.kill()
        assert take(availability).payload == b"offline"


def test_what_keeps_it_out_is_named(broker, start, tmp_path):
    causes = {
        "check mqtt.username": start(name="a", password=PASSWORD + "!"),
        "Not authorized": start(name="b", username=None, password=None),
        "refused a message": start(name="c", username="mute"),
        "CERTIFICATE_VERIFY_FAILED": start(name="d", ca_file=certify(tmp_path / "another.pem")),
        "certificate verify failed": start(name="e", ca_file=None),
        "connection to the broker was lost": start(name="f", tls=False, ca_file=None),
    }
    for cause, output in causes.items():
        until(lambda: cause in (output.problem or ""))  # noqa: B023


def test_a_trusted_certificate_for_another_host_is_refused(broker, start):
    broker.stop()
    certify(broker.folder / "broker.pem", address="127.0.0.2")
    broker.start()
    output = start()
    until(lambda: "mismatch" in output.problem)


def test_a_home_made_authority_is_trusted_under_the_strict_default_of_python_3_13(broker, start, monkeypatch):
    def strict_context(lenient=ssl.create_default_context, **given):
        context = lenient(**given)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    broker.stop()
    make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    for certificate in (
        "-subj /CN=home -keyout ca.key -out ca.pem",
        "-subj /CN=broker -keyout broker.key -out broker.pem -CA ca.pem -CAkey ca.key"
        f" -addext subjectAltName=IP:{HOST} -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{make} {certificate}".split(), cwd=broker.folder, check=True, capture_output=True)
    broker.start()
    output = start(ca_file=str(broker.folder / "ca.pem"))
    until(lambda: output.problem != Mqtt.problem)
    assert output.problem is None


def test_tls_and_discovery_can_be_turned_off(broker, start):
    with broker.watching("#") as messages:
        start(tls=False, ca_file=None, port=broker.plain_port, discovery_prefix="")
        assert take(messages).topic == AVAILABILITY


def test_a_certificate_is_sought_in_the_data_folder(start, home):
    with pytest.raises(BadInput, match=f"mqtt.ca_file: {home}/ca.pem"):
        start(ca_file="ca.pem")


def test_a_simulator_shares_no_topic_and_no_id_with_any_real_reader(broker):
    options = Config(mqtt=broker.table()).mqtt
    with closing(Mqtt(options, simulated=True)) as output:
        until(lambda: output.problem is None)
        with broker.watching("homeassistant/event/+/config") as announcements:
            entity = next_json(announcements)
        with broker.watching(f"simulated-{EVENTS}") as events:
            output.tell(grant("visitor-1"))
            assert next_json(events)["name"] == "visitor-1"
    names = [entity[key] for key in ("unique_id", "state_topic", "availability_topic")]
    assert all(name.startswith("simulated-") for name in (*names, entity["device"]["name"]))
