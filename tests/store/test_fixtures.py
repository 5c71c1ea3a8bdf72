"""Registers and backups of simulated people, in every format there has been. They must always open."""

import shutil
from pathlib import Path

import pytest

from iriscap import Register
from iriscap.store.schema import MIGRATIONS


@pytest.fixture(params=range(1, len(MIGRATIONS) + 1))
def folder(request, tmp_path):
    return shutil.copytree(
        Path(__file__).parent / "fixtures" / f"format-{request.param}", tmp_path / "fixture"
    )


@pytest.mark.parametrize("from_backup", [False, True])
def test_it_opens_and_knows_its_people(folder, tmp_path, from_backup):
    with Register.open(tmp_path / "blank" if from_backup else folder) as register:
        if from_backup:
            register.restore(folder / "backup", "the fixture's passphrase")
        assert [(each.name, each.groups) for each in register.people()] == [
            ("visitor-1", ()),
            ("訪問者-2", ("lab",)),
        ]
        assert [line.outcome for line in register.log(name="visitor-1")][:3] == ["done", "accepted", "denied"]
        assert len(register.store.people.removals_of("removed")) == 2
        assert register.verify("visitor-1", folder / "probe-1.png")
        assert not register.verify("visitor-1", folder / "probe-2.png")
        assert register.identify(folder / "probe-2.png").name == "訪問者-2"
        assert register.check().problems == ()
