"""Small samples, and codes of which a search holds only the screening codes."""

from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest

from iriscap import Gallery, Register, Template, compare, encode
from iriscap.access import codes, samples
from iriscap.formats.compact import BUDGET_BYTES
from iriscap.match.gallery import StoredGallery, screening_bytes
from iriscap.match.screening import SCREENING_VERSION
from iriscap.store.records import Codes
from iriscap.template import ROWS, SECTORS
from tests.access.visitors import enrol, eye, fresh
from tools.crowd import grow

PASSPHRASE = "a passphrase"


def made_up(seed):
    bits = b"".join(sha256(f"{seed} {n}".encode()).digest() for n in range(len(ROWS) * SECTORS // 4))
    return Template(np.frombuffer(bits, np.uint64).reshape(len(ROWS), SECTORS))


@pytest.fixture
def no_encoding(monkeypatch):
    return lambda: monkeypatch.setattr(codes, "encode", lambda _: pytest.fail("codes were made again"))


def test_screening_codes_change_only_with_their_version():
    digest = sha256(screening_bytes([made_up(0)])).hexdigest()[:16]
    assert (SCREENING_VERSION, digest) == (1, "61e7acd7b3f32dd6"), (
        "registers store them: raise SCREENING_VERSION"
    )


def test_a_person_takes_under_150_kb(register):
    grow(register, 20)
    before = register.store.value("PRAGMA page_count")
    grow(register, 40)
    pages = register.store.value("PRAGMA page_count") - before
    assert pages * register.store.value("PRAGMA page_size") / 20 < 150_000


def test_a_sample_fits_its_budget_and_is_all_but_the_same_eye():
    sample = samples.sample_of(eye(1), 0)
    assert 0.9 * BUDGET_BYTES < len(sample.content) <= BUDGET_BYTES
    assert compare(encode(samples.eye_of(sample)), encode(eye(1))).distance < 0.08


def test_a_very_noisy_picture_takes_more_room_rather_than_lose_its_iris():
    noise = np.random.default_rng(0).normal(0, 30, eye(1).image.shape)
    noisy = replace(eye(1), image=(eye(1).image + noise).clip(0, 255).astype(np.uint8))
    assert len(samples.sample_of(noisy, 0).content) > BUDGET_BYTES


def test_a_rebuild_gives_the_bits_of_the_enrolment(register):
    enrol(register, 1)
    id = register.person("visitor-1").id
    assert register.codes.templates(id) == codes.encode_samples(register.store.people.samples(id))


def test_a_stored_gallery_finds_what_one_in_memory_does_and_fetches_few():
    kept = {f"p{n}": [made_up((n, each)) for each in range(n % 3 + 1)] for n in range(250)}
    fetched, gallery = [], Gallery()
    stored = StoredGallery(lambda name, number: fetched.append(name) or kept[name][number])
    stored.extend({name: screening_bytes(templates) for name, templates in kept.items()})
    for name, templates in kept.items():
        for template in templates:
            gallery.add(name, template)
    for each in (gallery, stored):
        each.remove("p2")
    for name in ("p5", "p249"):
        assert stored.candidates(kept[name][-1]) == gallery.candidates(kept[name][-1])
        assert stored.identify(kept[name][-1]).name == name
    assert stored.identify(kept["p2"][0]) is None and len(fetched) < 100


def test_someone_who_is_removed_in_mid_search_is_not_found(register, folder):
    enrol(register, 1)
    with register.codes.gallery() as gallery, Register.open(folder) as other:
        other.remove("visitor-1")
        assert gallery.candidates(encode(eye(1))) == []


@pytest.mark.parametrize("trait", ["iris", "iris screening"])
@pytest.mark.parametrize(
    "ruin", ["DELETE FROM codes WHERE trait = ?", "UPDATE codes SET sealed = zeroblob(99) WHERE trait = ?"]
)
def test_either_part_of_the_codes_is_made_again(register, folder, trait, ruin):
    enrol(register, 1)
    before = register.store.people.codes(id := register.person("visitor-1").id)
    register.store.rows(ruin, trait)
    with Register.open(folder) as reopened:
        assert reopened.identify(fresh(1)).name == "visitor-1"
    assert register.store.people.codes(id) == before


@pytest.mark.parametrize("part", [{"screening": b"odd"}, {"templates": [b"odd"] * 6}])
def test_malformed_codes_are_made_again(register, folder, part):
    enrol(register, 1)
    people, id = register.store.people, register.person("visitor-1").id
    people.put_codes(id, replace(people.codes(id), **part))
    with Register.open(folder) as reopened:
        assert reopened.identify(fresh(1)).name == "visitor-1"


def test_codes_of_samples_that_were_replaced_meanwhile_are_not_kept(register, folder, monkeypatch):
    def replaced_meanwhile(samples):
        monkeypatch.undo()
        with Register.open(folder) as other:
            other.remove("visitor-2")
            other.store.people.put(person, others)
        return codes.encode_samples(samples)

    enrol(register, 1, 2)
    person, others = (
        register.person("visitor-1"),
        register.store.people.samples(register.person("visitor-2").id),
    )
    register.store.rows("DELETE FROM codes")
    monkeypatch.setattr(codes, "encode_samples", replaced_meanwhile)
    register.codes.templates(person.id)
    assert not register.verify("visitor-1", fresh(1)) and register.verify("visitor-1", fresh(2))


def test_a_picture_that_cannot_be_read_keeps_nobody_else_out(register):
    enrol(register, 1, 2)
    people, person = register.store.people, register.person("visitor-2")
    people.put(person, [replace(each, content=b"odd") for each in people.samples(person.id)])
    assert register.identify(fresh(1)).name == "visitor-1"
    assert "were not searched" in register.identify(fresh(2)).reason


@pytest.mark.parametrize("outdated", [False, True])
def test_a_backup_brings_its_codes(register, tmp_path, no_encoding, outdated):
    enrol(register, 1)
    if outdated:
        register.store.people.put_codes(register.person("visitor-1").id, Codes("0", b"", []))
    else:
        no_encoding()
    register.backup(tmp_path / "backup", PASSPHRASE)
    with Register.open(tmp_path / "blank") as blank:
        blank.restore(tmp_path / "backup", PASSPHRASE)
        assert blank.identify(fresh(1)).name == "visitor-1"
