import numpy as np
import pytest

from iriscap import DeviceFault, Reader
from iriscap.formats.recording import read_recording
from iriscap.testing import Fault, Person


def test_a_replay_gives_the_recorded_bursts_in_order(make_bench, tmp_path):
    bench = make_bench()
    bench.present(Person(1), blink_s=(0, 0.2))
    seen = bench.reader.record(tmp_path / "visit.zip", bursts=3)
    assert seen[0] != seen[2] == "2 usable eyes."
    recorded = read_recording(tmp_path / "visit.zip").bursts
    assert np.allclose(np.diff(recorded[0].timestamps_ns), 33_333_000, atol=300_000)

    replay = make_bench(reader=Reader.replaying(tmp_path / "visit.zip"))
    with replay.reader.controller.testing() as imager:
        for burst in (*recorded, recorded[0]):
            assert np.array_equal(imager.capture().burst.frames, burst.frames)
    replay.reader.enrol("visitor-1")
    assert replay.press()


def test_a_recorded_fault_comes_back(make_bench, tmp_path):
    bench = make_bench()
    bench.inject(Fault.LEFT_LED_DEAD)
    bench.reader.record(tmp_path / "fault.zip", bursts=1)
    with pytest.raises(DeviceFault, match="left LED: dead"):
        make_bench(reader=Reader.replaying(tmp_path / "fault.zip")).press()
