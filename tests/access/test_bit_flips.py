"""Flip one bit of a register: every answer is right, or is a fault whose own remedy works.

IRISCAP_FLIPS sets how many flips are tried.
"""

import os
import random
import shutil
from collections import Counter
from contextlib import contextmanager

from iriscap import DeviceFault, Register
from iriscap.access.site_policy import SitePolicy
from iriscap.store import archive
from iriscap.store.damage import LAST_RESORT, REMEDY
from tests.access.visitors import PASSPHRASE, eye, fresh, put_made_up

FLIPS = int(os.environ.get("IRISCAP_FLIPS", 60))
PAGE = 4096
B_TREE_PAGES = (2, 5, 10, 13)


def build(folder):
    """visitor-2 is limited to another door, and visitor-3 is removed after the backup."""
    with Register.open(folder) as register:
        SitePolicy(groups=("lobby",)).keep(register.store)
        register.enrol("forgotten", eye(1))
        register.remove("forgotten", forget=True)
        for seed in (1, 2, 3):
            register.enrol(f"visitor-{seed}", eye(seed), groups=["lab"] * (seed == 2))
        register.backup(folder / "good", PASSPHRASE)
        register.remove("visitor-3")
        assert register.identify(fresh(1))
        return register.people(), register.log()


def places(folder):
    """Most of the file is pictures and padding, so the bytes that hold it together get lists of their own."""
    content = (folder / "register.db").read_bytes()
    trees = [0] + [start for start in range(PAGE, len(content), PAGE) if content[start] in B_TREE_PAGES]
    used = [at for start in trees for at in range(start, start + PAGE) if any(content[at : at + 4])]
    headers = [at for at in used if at % PAGE < 24 or at < 140]
    anywhere = [("register.db", at) for at in range(len(content))] + [
        ("register.key", at) for at in range(32)
    ]
    return [anywhere, *([("register.db", at) for at in each] for each in (used, used, headers))]


class Trial:
    def __init__(self, folder, people, log, caplog):
        self.folder, self.people, self.log, self.caplog = folder, people, log, caplog
        self.faults = []

    @contextmanager
    def may_fault(self):
        try:
            yield
        except DeviceFault as fault:
            self.faults.append(str(fault))

    def use(self, register):
        with self.may_fault():
            roll = register.roll()
            missing = [each for each in self.people if each not in roll.people]
            assert len(roll.people) + len(roll.damaged) == len(self.people)
            assert all(each.name in roll.damaged or each.id in roll.damaged for each in missing)
            self.faults += [REMEDY] * bool(roll.damaged)
        with self.may_fault():
            self.caplog.clear()
            if register.log()[: len(self.log)] != self.log:
                assert "Left out as damaged" in self.caplog.text
                self.faults.append(REMEDY)
        with self.may_fault():
            if (decision := register.identify(fresh(1))).name != "visitor-1" or not decision:
                assert "damaged" in decision.reason and not decision
                self.faults.append(REMEDY)
        for seed in (2, 3):
            with self.may_fault():
                assert not register.identify(fresh(seed))
        self.back_up(register)

    def back_up(self, register):
        backup = shutil.copy(self.folder / "good", self.folder / "backup")
        with self.may_fault():
            register.backup(backup, PASSPHRASE)
            with Register.open(self.folder / "blank") as blank:
                blank.restore(backup, PASSPHRASE)
                blank.restore(self.folder / "good", PASSPHRASE)
                assert blank.people() == self.people and blank.log()[: len(self.log)] == self.log
            return
        assert backup.read_bytes() == (self.folder / "good").read_bytes()

    def run(self):
        """Returns which remedy it took."""
        with self.may_fault(), Register.open(self.folder) as register:
            self.use(register)
            with self.may_fault():
                register.remove(put_made_up(register.store, "newcomer", 9000).name)
            self.faults += register.check().problems
        assert all(REMEDY in fault or LAST_RESORT in fault for fault in self.faults), self.faults
        remedy = self.follow_the_remedy()
        with Register.open(self.folder) as register:
            if "newcomer" in register:
                register.remove("newcomer")
            assert register.people() == self.people
            register.unlock()
            assert [bool(register.identify(fresh(seed))) for seed in (1, 2, 3)] == [True, False, False]
            assert register.backup(self.folder / "good", PASSPHRASE) == 2
        return remedy

    def follow_the_remedy(self):
        if not self.faults:
            return "none needed"
        with self.may_fault(), Register.open(self.folder) as register:
            if not register.repair().still_damaged:
                return "repair"
            register.restore(self.folder / "good", PASSPHRASE)
            return "repair and restore"
        assert LAST_RESORT in self.faults[-1]
        for file in self.folder.glob("register.*"):
            file.unlink()
        with Register.open(self.folder) as register:
            register.restore(self.folder / "good", PASSPHRASE)
        return "a new register from the backup"


def test_no_flipped_bit_gives_a_silent_loss_or_a_wrong_accept(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(archive, "_SCRYPT_COST", 2)
    people, log = build(tmp_path / "whole")
    pools, chance, remedies = places(tmp_path / "whole"), random.Random(14), Counter()
    for number in range(FLIPS):
        (file, at), bit = chance.choice(pools[number % len(pools)]), chance.randrange(8)
        folder = shutil.copytree(tmp_path / "whole", tmp_path / "flipped")
        content = bytearray((folder / file).read_bytes())
        content[at] ^= 1 << bit
        (folder / file).write_bytes(content)
        try:
            remedies[Trial(folder, people, log, caplog).run()] += 1
        except Exception as error:
            error.add_note(f"Bit {bit} of byte {at} of {file} in {tmp_path / 'whole'}.")
            raise
        shutil.rmtree(folder)
    print(dict(remedies))
    assert remedies["repair"] and remedies["repair and restore"]
