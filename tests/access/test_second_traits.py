import subprocess
import sys

import numpy as np
import pytest

from iriscap import Register
from iriscap.errors import BadInput
from tests.access.visitors import eyes, fresh, on_disk, picture
from tests.traits import drawn, heard


@pytest.fixture
def enrolled(register):
    register.enrol("visitor-1", eyes(1), ear=drawn.ear(1))
    return register


def test_an_ear_adds_a_condition_and_never_stands_in_for_the_iris(enrolled):
    assert enrolled.verify("visitor-1", fresh(1), ear=drawn.ear(1, 1))
    assert "ear does not match" in enrolled.verify("visitor-1", fresh(1), ear=drawn.ear(2)).reason
    assert not enrolled.verify("visitor-1", fresh(2), ear=drawn.ear(1))
    assert enrolled.verify("visitor-1", fresh(1))


def test_a_likeness_is_no_attempt_and_clears_no_wait(enrolled):
    for _ in range(5):
        enrolled.verify("visitor-1", fresh(2))
    assert enrolled.likeness("visitor-1", ear=drawn.ear(1, 1))
    assert not enrolled.likeness("visitor-1", ear=drawn.ear(2))
    assert enrolled.wait_s("visitor-1") > 0
    assert "accepted" not in {line.outcome for line in enrolled.log()}


def test_a_face_is_stored_only_when_handed_in_and_is_sealed_and_erased(enrolled):
    with pytest.raises(BadInput, match="no face"):
        enrolled.likeness("visitor-1", face=drawn.astronaut())
    enrolled.enrol("visitor-2", eyes(2), face=drawn.astronaut())
    assert enrolled.likeness("visitor-2", face=drawn.astronaut(5))
    id = enrolled.person("visitor-2").id
    face = enrolled.store.people.samples(id)[-1]
    assert face.trait == "face" and face.content[100:140] not in on_disk(enrolled.store.path.parent)
    enrolled.remove("visitor-2")
    assert enrolled.store.people.samples(id) == []


def test_an_unusable_ear_enrols_nobody(register):
    with pytest.raises(BadInput, match="blank"):
        register.enrol("visitor-1", eyes(1), ear=drawn.ear(1) * 0)
    assert not register.people()


def test_the_iris_path_imports_no_second_trait(enrolled, folder, tmp_path):
    np.save(tmp_path / "eye.npy", picture(1, 3))
    script = """
import sys, numpy, iriscap
with iriscap.Register.open(sys.argv[1]) as register:
    eye = numpy.load(sys.argv[2])
    assert register.verify("visitor-1", eye) and register.identify(eye) and not register.check().problems
parts = {f"iriscap.{part}" for part in ("ear", "face", "fusion", "traits")}
assert not {"sklearn", "h5py", "sounddevice", "trimesh", *parts} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, folder, tmp_path / "eye.npy"], check=True)


def test_a_sound_is_kept_beside_a_photograph_and_survives_a_backup(register, tmp_path):
    for seed, seating in ((1, 0), (1, 1), (2, 0)):
        (tmp_path / f"{seed}-{seating}.wav").write_bytes(heard.response(seed, seating).to_wav())
    register.enrol("visitor-1", eyes(1), ear=[drawn.ear(1), tmp_path / "1-0.wav"])
    register.backup(tmp_path / "backup", "a long enough passphrase")
    with Register.open(tmp_path / "other") as restored:
        restored.restore(tmp_path / "backup", "a long enough passphrase")
        assert restored.photos("visitor-1") == register.photos("visitor-1")
        both = restored.likeness("visitor-1", ear=[tmp_path / "1-1.wav", drawn.ear(1, 1)])
        assert both and set(both.distances) == {"ear", "ear-sound"}
        assert restored.verify("visitor-1", fresh(1), ear=heard.response(1, 2), method="acoustic")
        assert not restored.verify("visitor-1", fresh(1), ear=tmp_path / "2-0.wav")
        assert not restored.verify("visitor-1", fresh(2), ear=tmp_path / "1-0.wav")


def test_a_method_without_a_threshold_decides_nothing(enrolled):
    with pytest.raises(BadInput, match="no measured threshold"):
        enrolled.likeness("visitor-1", ear=drawn.ear(1), method="gabor")
    with pytest.raises(BadInput, match="no ear for the acoustic method"):
        enrolled.likeness("visitor-1", ear=heard.response(1), method="acoustic")
