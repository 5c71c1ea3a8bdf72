import json
from contextlib import suppress
from dataclasses import replace
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriscap.errors import BadInput, DeviceFault
from iriscap.formats.recording import read_recording, write_recording
from iriscap.optics import Rig
from iriscap.values import Burst
from tests.formats.damage import damaged, seeded

RIG = replace(Rig.preset("hq16"), width=16, height=12, band=(2, 10))


def burst(seed):
    frames = np.random.default_rng(seed).integers(0, 256, (5, 12, 16), np.uint8)
    return Burst(tuple(frames), tuple(2**60 + seed + 33_333_333 * n for n in range(5)), 9_990 + seed, 1.25)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "bursts.zip"
    write_recording(path, map(burst, range(2)), RIG)
    return path


def rewritten(recorded, change):
    """A copy, zipped again as an archiver would, with its manifest changed."""
    path = recorded.with_name("rewritten.zip")
    with ZipFile(recorded) as original, ZipFile(path, "w", ZIP_DEFLATED) as copy:
        members = {name: original.read(name) for name in original.namelist()}
        manifest = json.loads(members["recording.json"])
        change(manifest)
        for name, data in (members | {"recording.json": json.dumps(manifest)}).items():
            copy.writestr(name, data)
    return path


def test_frames_timing_and_rig_come_back(recorded):
    for path in (recorded, rewritten(recorded, lambda manifest: None)):
        recording = read_recording(path)
        assert recording.rig == RIG
        for read, written in zip(recording.bursts, map(burst, range(2)), strict=True):
            assert np.array_equal(read.frames, written.frames)
            assert vars(read) | {"frames": None} == vars(written) | {"frames": None}
    assert recorded.stat().st_mode & 0o077 == 0


def test_a_failed_recording_leaves_the_earlier_file(tmp_path):
    def stalling():
        yield burst(0)
        raise DeviceFault("camera")

    (tmp_path / "bursts.zip").write_text("earlier")
    with pytest.raises(DeviceFault):
        write_recording(tmp_path / "bursts.zip", stalling(), RIG)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    "bursts", [[], [replace(burst(0), frames=burst(0).frames[:4])], [replace(burst(0), timestamps_ns=())]]
)
def test_what_could_not_be_read_is_not_written(tmp_path, bursts):
    with pytest.raises(BadInput):
        write_recording(tmp_path / "bursts.zip", bursts, RIG)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.update(version=2), "version"),
        (lambda manifest: manifest.update(notes=" " * 2**20), "past 1048576 bytes"),
        (lambda manifest: manifest["rig"].update(band=[9, 3]), "band"),
        (lambda manifest: manifest["rig"].update(width=17), "declared as"),
        (lambda manifest: manifest["rig"].update(width=30_000, height=30_000), "64 megapixels"),
        (lambda manifest: manifest["bursts"].append(manifest["bursts"][0]), "0002/0.png"),
    ],
)
def test_a_bad_recording_is_explained(recorded, change, cause):
    with pytest.raises(BadInput, match=f"rewritten.zip: .*{cause}"):
        read_recording(rewritten(recorded, change))


def assert_whole_or_refused(path):
    with suppress(BadInput):
        recording = read_recording(path)
        assert {np.shape(each.frames) for each in recording.bursts} == {(5, 12, 16)}


@seeded
@given(st.data())
def test_damage_gives_a_recording_or_bad_input(recorded, data):
    path = recorded.with_name("damaged.zip")
    path.write_bytes(data.draw(damaged([recorded.read_bytes()])))
    assert_whole_or_refused(path)


@seeded
@given(
    st.sampled_from(list(vars(RIG))),
    st.none() | st.integers() | st.floats() | st.text() | st.lists(st.floats()),
)
def test_any_value_in_the_rig_gives_a_recording_or_bad_input(recorded, key, value):
    assert_whole_or_refused(rewritten(recorded, lambda manifest: manifest["rig"].update({key: value})))
