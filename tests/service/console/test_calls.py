"""The API over HTTP."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from pydantic import TypeAdapter

from iriscap import Register
from iriscap.access.site_policy import SitePolicy
from iriscap.device.illuminator import RESERVE_S
from iriscap.service.api import CALLS
from iriscap.service.console import replies
from iriscap.service.console.app import READ_ONLY, Failed, answer_type
from tests.access.visitors import put_made_up
from tests.service.console.clients import eventually

NAME = "<b>访客</b> 1/..?"

pytestmark = pytest.mark.long


def call(web, method, **arguments):
    """The answer's lines, each held to the documented shape: no key more, and none less."""
    if method in READ_ONLY:
        reply = web.get(f"/api/{method}", params=arguments)
    else:
        reply = web.post(f"/api/{method}", json=arguments)
    shape = TypeAdapter(answer_type(method) if reply.is_success else Failed)
    lines = [json.loads(line) for line in reply.iter_lines()]
    for line in lines:
        assert shape.dump_python(shape.validate_python(line), mode="json", exclude_unset=True) == line
    return lines if method == "enrol" else lines[0]


def next_view(web):
    return eventually(lambda: (view := call(web, "preview"))["ready"] and view)


def test_a_person_from_enrolment_to_removal_and_only_a_press_calls_back(admin, running_reader):
    opened = []
    running_reader.when_accepted = lambda decision: opened.append(decision.name)
    call(admin, "present", person=3)
    *steps, end = call(admin, "enrol", name=NAME)
    assert [step["progress"]["taken"] for step in steps] == [1, 2, 3] and end["result"]["eyes"] == 2
    assert call(admin, "verify", name=NAME)["matched"] and call(admin, "identify")["name"] == NAME
    assert opened == []
    assert call(admin, "press")["matched"]
    assert eventually(lambda: opened) == [NAME]
    assert call(admin, "status")["simulator"]["person"] == 3
    assert [person["name"] for person in call(admin, "people")["people"]] == [NAME]
    assert "already enrolled" in call(admin, "enrol", name=NAME)[0]["failure"]["message"]
    call(admin, "unlock", name=NAME)
    call(admin, "remove", name=NAME)
    assert [line["event"] for line in call(admin, "log", name=NAME, last=2)["lines"]] == ["unlock", "remove"]


def test_each_kind_of_failure_has_its_status(admin):
    bad = [
        ("verify", {"name": "visitor-9"}),
        ("verify", {}),
        ("identify", {"x": 1}),
        ("present", {"person": -1}),
    ]
    assert {admin.post(f"/api/{method}", json=given).status_code for method, given in bad} == {400}
    for body in (b"{", b"\xff", b"[" * 9000, b'{"name": "\\ud800"}', b'{"\\ud800": 1}', b'{"name": NaN}'):
        reply = admin.post("/api/verify", content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code == 400 and reply.json()["failure"]["message"]
    assert admin.get("/api/log?last=0").status_code == 400
    assert admin.get("/api/unlock").status_code == 405

    call(admin, "present", distance_mm=480)
    far = admin.post("/api/identify")
    assert (far.status_code, far.json()["failure"]["hint"]) == (422, "Come closer")
    call(admin, "inject", fault="camera_unplugged")
    assert admin.post("/api/identify").status_code == 503
    assert not call(admin, "self_test", unattended=True)["ok"]
    assert call(admin, "repair")["faults"] == []


def test_the_status_has_each_outputs_problem(admin, running_reader):
    running_reader.outputs.append(SimpleNamespace(name="MQTT", problem="the broker does not answer"))
    assert call(admin, "status")["outputs"] == {"MQTT": "the broker does not answer"}


def test_a_browser_gets_no_infinity():
    assert json.loads(replies.of_answer({"result": {"value": float("inf")}}).body) == {"value": None}


def test_openapi_has_every_call_but_record(admin):
    document = admin.get("/api/openapi.json").json()
    operations = {
        operation["operationId"]: operation
        for path, verbs in document["paths"].items()
        for operation in verbs.values()
        if path.startswith("/api/")
    }
    assert set(operations) == set(CALLS) - {"record"}
    for operation in operations.values():
        assert operation["description"] and operation["security"]
        assert all(
            content["schema"].keys() <= {"$ref", "anyOf", "title"}
            for content in operation["responses"]["200"]["content"].values()
        )
    assert set(re.findall(r"schemas/(\w+)", json.dumps(document))) == set(document["components"]["schemas"])
    assert document["components"]["schemas"]["RemoveArguments"]["required"] == ["name"]


def test_an_enrolment_ends_when_the_browser_hangs_up(admin):
    call(admin, "present", person=None)
    with admin.stream("POST", "/api/enrol", json={"name": "visitor-1"}) as enrolment:
        assert "no_eye" in next(enrolment.iter_lines())
    call(admin, "present", person=1)
    assert not call(admin, "identify")["matched"]
    assert call(admin, "people") == {"people": []}


def test_hanging_up_at_the_last_sample_stores_nobody(admin):
    with admin.stream("POST", "/api/enrol", json={"name": "visitor-1"}) as enrolment:
        assert any(json.loads(line)["progress"]["taken"] == 3 for line in enrolment.iter_lines())
    assert not call(admin, "identify")["matched"]
    assert call(admin, "cancel", name="visitor-1") == {"name": "visitor-1", "enrolled": False}


def test_the_view_marks_eyes_where_they_are_and_shows_refused_ones_too(admin, running_reader):
    view, simulator = next_view(admin), running_reader.simulator
    truths = sorted(simulator.scene.truth(simulator.rig, 0), key=lambda eye: eye.iris.x)
    for eye, truth in zip(view["eyes"], truths, strict=True):
        assert eye["usable"] and len(eye["glints"]) == 2
        assert (eye["iris"]["x"], eye["iris"]["y"]) == pytest.approx((truth.iris.x, truth.iris.y), abs=25)
        assert eye["picture"]["x"] + eye["picture"]["width"] / 2 == pytest.approx(eye["iris"]["x"], abs=25)
    assert view["suspected_fault"] is None
    call(admin, "inject", fault="left_led_dead")
    assert "left LED" in next_view(admin)["suspected_fault"]
    call(admin, "repair")
    call(admin, "present", distance_mm=480)
    view = next_view(admin)
    assert view["hint"]["reason"] == "closer" and view["distance_mm"] == pytest.approx(480, abs=50)
    assert view["eyes"] and not any(eye["usable"] for eye in view["eyes"])


def test_eager_watchers_keep_to_the_duty_limit_and_yield_to_a_press(admin, running_reader):
    call(admin, "enrol", name="visitor-1")
    simulator, views, done = running_reader.simulator, [], []
    since_ns = simulator.clock.now_ns()

    def watch():
        while not done:
            views.append(next_view(admin))

    with ThreadPoolExecutor() as pool:
        watchers = [pool.submit(watch) for _ in range(3)]
        try:
            eventually(lambda: len(views) >= 8)
            span_s = (simulator.clock.now_ns() - since_ns) / 1e9
            pulses = [
                pulse
                for led in ("right_led", "left_led")
                for pulse in simulator.pin(led).history.pulses(since_ns)
            ]
            credit_s = running_reader.controller.imager.illuminator.credit_s()
            assert call(admin, "press")["name"] == "visitor-1"
        finally:
            done.append(True)
    assert [watcher.exception() for watcher in watchers] == [None] * 3
    # One burst may run ahead of the duty, but the reserve is the visitor's.
    assert 0 < sum(pulse.seconds for pulse in pulses) <= 0.5 * span_s + 0.35
    assert credit_s > RESERVE_S - 0.35


def test_a_form_with_one_bad_field_changes_nothing(admin, running_reader):
    store = running_reader.register.store
    SitePolicy(groups=("lab",)).keep(store)
    before = put_made_up(store, "visitor-1")
    details = {"card": 7, "groups": ["lab"], "name": "Zoë", "hours": "now and then"}
    assert admin.post("/api/amend", json={"name": "visitor-1", "details": details}).status_code == 400
    with Register.open(store.folder) as later:  # It would suspend someone whose change seemed undone.
        assert later.people() == [before] and later.log() == []
