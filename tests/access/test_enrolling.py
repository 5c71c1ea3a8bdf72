"""New samples for someone who is enrolled."""

import numpy as np
import pytest

from iriscap import BadInput, Duplicate, Register, Retry
from tests.access.visitors import PASSPHRASE, enrol, eyes, fresh, on_disk
from tests.traits import drawn


@pytest.fixture
def register(register):
    register.enrol("visitor-1", eyes(1), consent="Signed form", member_number="1")
    enrol(register, 2)
    return register


def test_replacing_keeps_the_record_and_erases_the_old_samples(register, folder):
    before, old_key = register.suspend("visitor-1"), register.store.value("SELECT sealed FROM keys")
    with Register.open(folder) as door:
        assert door.identify(fresh(1)).name == "visitor-1"
        assert register.enrol("visitor-1", eyes(1, "right", [0, 1]), replace=True).samples == 2
        assert [door.identify(fresh(1, side)).name for side in ("left", "right")] == [None, "visitor-1"]
    after = register.person("visitor-1")
    assert (after.id, after.consent, after.suspended) == (before.id, before.consent, True)
    assert old_key not in on_disk(folder)
    assert register.enrol("visitor-1", eyes(1, "right"), replace=True).samples == 3
    assert register.check().problems == ()


@pytest.mark.parametrize("mode", ["replace", "add"])
def test_the_old_samples_stay_until_the_new_ones_are_good(register, mode):
    before = register.person("visitor-1")
    for error, sources, options in (
        (Retry, np.full((480, 640), 128, np.uint8), {}),
        (Retry, eyes(1, "right"), {"confirm": fresh(3)}),
        (Duplicate, eyes(2), {}),
        (BadInput, eyes(1, "right"), {"cancelled": lambda: True}),
        (BadInput, eyes(1, "right"), {"hours": "9-5"}),
    ):
        with pytest.raises(error):
            register.enrol("visitor-1", sources, **{mode: True}, **options)
    with pytest.raises(BadInput, match="not enrolled"):
        register.enrol("nobody", eyes(3), **{mode: True})
    assert register.person("visitor-1") == before and register.identify(fresh(1))


@pytest.mark.parametrize("both_in_view", [False, True])
def test_adding_the_other_eye(register, both_in_view):
    with pytest.raises(BadInput, match="show the other one"):
        register.enrol("visitor-1", fresh(1), add=True)
    with pytest.raises(BadInput, match="someone else's"):
        register.enrol("visitor-1", left=eyes(3), right=eyes(3, "right"), add=True)
    added = register.enrol("visitor-1", left=[fresh(1)] * both_in_view, right=eyes(1, "right"), add=True)
    assert (added.eyes, added.samples) == (2, 6)
    assert register.identify(fresh(1)) and register.identify(fresh(1, "right"))
    with pytest.raises(BadInput, match="Both eyes"):
        register.enrol("visitor-1", eyes(3), add=True)


def test_adding_erases_no_ear_and_replacing_only_one_that_is_given_anew(register):
    register.enrol("visitor-3", eyes(3), ear=drawn.ear(1))
    (first,) = register.photos("visitor-3")["ear"]
    register.enrol("visitor-3", eyes(3, "right"), ear=drawn.ear(2), add=True)
    register.enrol("visitor-3", eyes(3), replace=True)
    assert len(ears := register.photos("visitor-3")["ear"]) == 2 and first in ears
    register.enrol("visitor-3", eyes(3), ear=drawn.ear(1), replace=True)
    assert register.photos("visitor-3")["ear"] == [first]


def test_damaged_samples_are_mended_by_new_ones_and_never_by_those_that_were_replaced(register, tmp_path):
    register.backup(tmp_path / "backup", PASSPHRASE)
    register.enrol("visitor-1", eyes(3), replace=True)
    register.store.rows("UPDATE samples SET sealed = zeroblob(60) WHERE slot = 1")
    assert "--replace" in register.restore(tmp_path / "backup", PASSPHRASE).skipped["visitor-1"]
    register.enrol("visitor-1", eyes(3), replace=True)
    assert register.check().problems == () and not register.identify(fresh(1))
