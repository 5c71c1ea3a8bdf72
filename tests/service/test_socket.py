"""The API through its socket, and the commands through both, with the service on threads of this process."""

import base64
import json
import socket
import stat
import threading
from io import BytesIO

import pytest
from PIL import Image
from typer.testing import CliRunner

from iriscap import BadInput, DeviceFault, Reason, Retry
from iriscap.cli.main import app
from iriscap.formats.recording import read_recording
from iriscap.service import client
from iriscap.service.api import Api, Caller
from iriscap.service.server import listening, sole_service
from iriscap.service.wire import line, socket_path
from tests.access.visitors import PASSPHRASE, put_made_up


@pytest.fixture
def reader(running_reader):
    with listening(Api(running_reader)):
        yield running_reader


def iriscap(*words):
    result = CliRunner().invoke(app, [*map(str, words), "--json"])
    return result.exit_code, json.loads(result.stdout)


def raw(request):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(socket_path()))
        connection.sendall(request)
        return json.loads(connection.makefile().readline())


def test_the_commands_go_through_the_service_and_only_a_press_calls_back(reader, service_home):
    opened = []
    reader.when_accepted = lambda decision: opened.append(decision.name)
    assert iriscap("present", "--person", 4)[0] == iriscap("enrol", "访客 1")[0] == 0
    assert iriscap("verify", "访客 1")[1]["matched"]
    assert iriscap("identify")[1]["name"] == "访客 1"
    assert opened == []
    assert [
        iriscap("press", *options)[0] for options in ([], ["--person", 5], ["--person", 4, "--as", "print"])
    ] == [0, 1, 1]
    reader.callbacks.join(30)
    assert opened == ["访客 1"]
    assert iriscap("verify", "visitor-9")[0] == 2
    iriscap("present", "--nobody")
    assert iriscap("identify")[0] == 3
    client.call("inject", fault="camera_unplugged")
    assert iriscap("identify")[0] == iriscap("press")[0] == iriscap("doctor")[0] == 4
    assert client.call("status")["state"] == "fault"
    assert iriscap("people", "list")[1] == {"people": []}  # The real register has none of this.


def test_beside_a_running_simulator_each_command_says_which_register_it_used(reader, tmp_path):
    put_made_up(reader.register.store, "visitor-1")
    (tmp_path / "secret").write_text(PASSPHRASE)
    secret = ("--passphrase-file", str(tmp_path / "secret"))
    for words in (
        ("people", "list"),
        ("cards", "set", "visitor-1", "7"),
        ("cards", "list"),
        ("cards", "remove", "visitor-1"),
        ("log",),
        ("backup", str(tmp_path / "backup"), *secret),
        ("restore", str(tmp_path / "backup"), *secret),
    ):
        assert "add --sim" in CliRunner().invoke(app, words).stderr
        simulated = CliRunner().invoke(app, [*words, "--sim"])
        assert simulated.exit_code == 0 and "add --sim" not in simulated.stderr


def test_tests_lock_no_visitor_out_and_the_log_names_whoever_asked(reader, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "keeper-1")
    client.call("present", artefact="print")
    assert "locked_out" in [client.call("identify")["outcome"] for _ in range(6)]
    assert client.call("status")["problems"] == [] and not reader.register.wait_s()
    client.call("inject", fault="camera_unplugged")
    with pytest.raises(DeviceFault):
        client.call("press")
    *tests, press = client.call("log")["lines"]
    assert {(line["source"], line["by"]) for line in tests} == {("test", "keeper-1")}
    assert (press["source"], press["outcome"]) == ("button", "fault") and "camera" in press["reason"]
    assert client.call("today") == {"let_in": 0, "turned_away": 0, "faults": 1, "arrivals": []}


def test_doctor_and_record_use_the_camera_that_the_service_holds(reader, service_home, tmp_path):
    assert iriscap("doctor")[0] == 0
    for bursts in (2, 1):  # A recording may replace an earlier one.
        assert iriscap("record", tmp_path / "visit.zip", "--bursts", bursts)[0] == 0
    assert len(read_recording(tmp_path / "visit.zip").bursts) == 1
    assert not list(service_home.glob("*.zip"))


def test_a_recording_whose_caller_has_gone_leaves_no_face_behind(running_reader, service_home):
    def hang_up(_):
        raise BadInput("the caller has gone")

    assert "failure" in Api(running_reader).answer("record", {"bursts": 1}, Caller(hang_up))
    assert not list(service_home.glob("*.zip"))


def test_enrolment_shows_each_sample_and_the_register_can_be_managed(reader):
    steps = []
    client.call("enrol", steps.append, name="visitor-1")
    assert [step["taken"] for step in steps] == [1, 2, 3]
    sample = steps[0]["samples"][0]
    assert sample["quality"] > 0
    assert (
        Image.open(BytesIO(base64.b64decode(sample["picture"]["url"].partition(",")[2]))).width
        > 2 * sample["iris"]["radius"]
    )
    assert [person["name"] for person in client.call("people")["people"]] == ["visitor-1"]
    client.call("unlock")
    client.call("remove", name="visitor-1")
    assert [line["event"] for line in client.call("log")["lines"]] == ["enrol", "unlock", "remove"]


def test_a_preview_has_what_a_live_view_draws(reader):
    while not (view := client.call("preview"))["ready"]:
        pass
    assert len(view["eyes"]) == 2 and view["hint"] is None
    assert view["distance_mm"] == pytest.approx(300, abs=25)


def test_a_retry_arrives_whole(reader):
    client.call("present", distance_mm=480)
    with pytest.raises(Retry) as caught:
        client.call("identify")
    assert caught.value.reason is Reason.CLOSER and caught.value.value > caught.value.limit


def test_an_enrolment_ends_when_its_administrator_goes(reader):
    client.call("present", person=None)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(socket_path()))
        connection.sendall(line({"call": "enrol", "arguments": {"name": "visitor-1"}}))
        assert b"progress" in connection.recv(100)
    client.call("present", person=1)
    assert not client.call("identify")["matched"]
    assert client.call("people") == {"people": []}


def interrupt_at_the_last_sample(progress):
    if progress["taken"] == progress["needed"]:
        raise KeyboardInterrupt


def test_hanging_up_at_the_last_sample_stores_nobody(reader):
    with pytest.raises(KeyboardInterrupt):
        client.call("enrol", interrupt_at_the_last_sample, name="visitor-1")
    assert not client.call("identify")["matched"]  # It waits for the enrolment's end.
    assert client.call("people") == {"people": []}


def test_a_client_that_only_stops_sending_has_not_gone(reader):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(socket_path()))
        connection.sendall(line({"call": "enrol", "arguments": {"name": "visitor-1"}}))
        connection.shutdown(socket.SHUT_WR)
        assert json.loads(connection.makefile().readlines()[-1])["result"]["eyes"] == 2


def test_another_caller_can_cancel_and_is_told_if_it_came_too_late(reader):
    answers = []
    canceller = threading.Thread(target=lambda: answers.append(client.call("cancel", name="visitor-1")))
    with pytest.raises(BadInput, match="nobody was enrolled"):
        client.call("enrol", lambda step: step["taken"] == 2 and canceller.start(), name="visitor-1")
    canceller.join()
    client.call("enrol", name="visitor-1")
    answers.append(client.call("cancel", name="visitor-1"))
    assert [answer["enrolled"] for answer in answers] == [False, True]


@pytest.mark.parametrize("too_late", [False, True])
def test_an_interrupted_command_says_whether_it_enrolled(reader, monkeypatch, too_late):
    def interrupt(_, progress):
        if too_late and progress["taken"] == progress["needed"]:
            client.call("identify")  # It waits for the enrolment's end.
        interrupt_at_the_last_sample(progress)

    monkeypatch.setattr("iriscap.cli.commands.recognise._Coach.__call__", interrupt)
    status, said = iriscap("enrol", "visitor-1")
    assert status == 130 and ("visitor-1" in reader.register) == too_late
    assert ("too late to cancel" if too_late else "Nobody was enrolled") in said["message"]


def test_bad_requests_are_refused_and_the_service_goes_on(reader):
    requests = [b"\xff\n", b"[]\n", b"{}\n", b"[" * 65_536, line({"call": "_simulator"})]
    requests += [line({"call": "unlock", "by": by}) for by in (1, "\ud800", "x" * 999)]
    requests += [
        line({"call": "verify", "arguments": given}) for given in ({}, {"name": 1}, {"name": "a", "x": 1}, 3)
    ]
    requests += [
        line({"call": "present", "arguments": given}) for given in ({"person": -1}, {"sunlight": "nan"})
    ]
    assert {raw(request)["failure"]["kind"] for request in requests} == {"bad_input"}
    assert client.call("status")["state"] == "idle"


def test_the_socket_is_private(reader):
    assert stat.S_IMODE(socket_path().stat().st_mode) == 0o600


def test_nothing_can_press_a_real_readers_button(reader, monkeypatch):
    monkeypatch.setattr(reader, "simulator", None)
    with pytest.raises(BadInput, match="real reader"):
        client.call("press")


def test_a_command_gives_up_on_a_hung_service(service_home, monkeypatch):
    monkeypatch.setattr(client, "STATUS_PATIENCE_S", 0.05)
    with socket.socket(socket.AF_UNIX) as hung:
        hung.bind(str(socket_path()))
        hung.listen()
        status, said = iriscap("identify")
    assert status == 4 and "no answer" in said["message"]


def test_a_second_service_is_refused(service_home):
    with sole_service(), pytest.raises(DeviceFault, match="already running"), sole_service():
        pass


def test_a_socket_left_by_a_killed_service_is_no_service(service_home):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(socket_path()))
    assert not client.is_running()
    assert iriscap("press")[0] == 2
