import csv
import io

import pytest

from iriscap import BadInput
from iriscap.access import audit
from iriscap.access.audit import to_csv
from tests.access.visitors import enrol, eyes, fresh, on_disk


def test_the_log_tells_the_story(register):
    enrol(register, 1)
    register.verify("visitor-1", fresh(2))
    register.identify(fresh(1))
    register.remove("visitor-1")
    register.identify(fresh(1))
    assert [(line.event, line.outcome, line.name) for line in register.log()] == [
        ("enrol", "done", "visitor-1"),
        ("verify", "denied", "visitor-1"),
        ("identify", "accepted", "visitor-1"),
        ("remove", "done", "visitor-1"),
        ("identify", "denied", None),
    ]
    assert "limit" in register.log()[1].reason
    assert register.log(name="visitor-1", last=2) == register.log()[2:4]


@pytest.mark.parametrize("is_set", [False, True])
def test_a_time_taken_before_the_clock_was_set_is_marked(register, monkeypatch, is_set):
    monkeypatch.setattr(audit, "time_is_known", lambda _: is_set)
    register.unlock()
    assert register.log()[0].as_dict()["clock_set"] is is_set


@pytest.mark.parametrize("removed_before", [False, True])
def test_forgetting_takes_the_name_out_and_leaves_the_lines(register, folder, removed_before):
    enrol(register, 1, 2)
    register.identify(fresh(1))
    with pytest.raises(BadInput, match="visitor-1"):
        register.enrol("visitor-3", eyes(1))
    sealed_name = register.store.value("SELECT sealed FROM names ORDER BY slot")
    if removed_before:
        register.remove("visitor-1")
    register.remove("visitor-1", forget=True)
    assert [line.name for line in register.log()] == [None, "visitor-2", None, "visitor-3", None]
    assert "visitor-1" not in to_csv(register.log())
    assert sealed_name not in on_disk(folder)
    with pytest.raises(BadInput, match="not enrolled"):
        register.remove("visitor-1", forget=True)


def test_names_stay_text_in_a_spreadsheet(register):
    cells = {
        "=1+1": "'=1+1",
        "@A1": "'@A1",
        "-2": "'-2",
        "+2": "'+2",
        "007": "'007",
        'a,"b"': 'a,"b"',
        "訪問者": "訪問者",
    }
    for name in cells:
        audit.note(register.store, "enrol", name)
    assert [row["name"] for row in csv.DictReader(io.StringIO(to_csv(register.log())))] == list(
        cells.values()
    )
