import json

import h5py
import numpy as np
import pytest
import sounddevice
from scipy.io import wavfile
from scipy.signal import fftconvolve, resample_poly
from typer.testing import CliRunner

from iriscap import ear
from iriscap.cli.main import app
from iriscap.errors import BadInput, DeviceFault
from iriscap.sim import Earphone
from tests.traits.heard import RATE, response


def apart(first, second, **options):
    return ear.distances([ear.encode(first, "acoustic", **options)], [ear.encode(second, "acoustic")]).item()


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)))


@pytest.mark.parametrize("ears", [[0, 1], [1]])
@pytest.mark.parametrize("method", ["acoustic", "acoustic-lda"])
def test_people_are_told_apart(method, ears):
    def encode(seed, seating):
        return ear.encode(ear.Sound(response(seed, seating).samples[:, ears], RATE), method)

    references = [encode(seed, seating) for seed in range(6) for seating in (1, 2)]
    names = [str(index // 2) for index in range(12)] if method == "acoustic-lda" else None
    distances = ear.distances([encode(seed, 0) for seed in range(6)], references, names=names)
    own = np.arange(6)[:, None] == np.arange(12) // 2
    assert distances[own].max() < ear.threshold(0.01, method="acoustic") < distances[~own].min()


@pytest.mark.parametrize(("rate", "kind"), [(44_100, np.int16), (96_000, np.int32), (192_000, np.float32)])
def test_rate_level_polarity_and_delay_make_no_difference(rate, kind, tmp_path):
    samples = np.pad(resample_poly(response(1).samples, rate, RATE), ((rate // 7, rate), (0, 0)))
    scale = -0.4 * (np.iinfo(kind).max if kind != np.float32 else 1e-6) / np.abs(samples).max()
    wavfile.write(tmp_path / "ear.wav", rate, (samples * scale).astype(kind))
    assert apart(tmp_path / "ear.wav", response(1)) < 0.02


def test_a_low_rate_and_one_ear_match_on_what_they_have():
    limit, whole = ear.threshold(0.01, method="acoustic"), response(1)
    low = resample_poly(whole.samples, 1, 3)
    assert apart(low, whole, rate_hz=16_000) < limit < apart(low, response(2), rate_hz=16_000)
    assert apart(whole.samples[:, 1], whole, rate_hz=RATE) < limit


@pytest.mark.parametrize("other", [0, 0.5])
def test_a_dead_or_copied_channel_is_no_second_ear(other):
    sound = ear.Sound(response(1).samples[:, :1] * [1, other], RATE)
    assert len(ear.encode(sound).features) == 1


def write_sofa(path, responses, places=None):
    with h5py.File(path, "w") as sofa:
        sofa["Data.IR"], sofa["Data.SamplingRate"] = responses, [RATE]
        sofa["SourcePosition"] = [[0, 0, 0]] if places is None else places
    return path


def test_a_sofa_file_gives_the_measurement_in_which_each_ear_was_played_to(tmp_path):
    gains = ([1, 1e-3], [1e-3, 1])
    path = write_sofa(tmp_path / "a.sofa", [(response(seed).samples * g).T for seed in (1, 2) for g in gains])
    assert ear.encode(path).method == "acoustic"
    assert max(apart(path, response(1)), apart(path, response(2), measurement=2)) < 0.001
    with pytest.raises(BadInput, match="no measurement 3, as the file holds 2"):
        ear.encode(path, measurement=3)
    around = write_sofa(
        tmp_path / "b.sofa", [response(s).samples.T for s in (1, 2)], [[90, 0, 1], [355, 0, 1]]
    )
    assert apart(around, response(2)) < 0.001


def test_a_recording_of_our_probe_or_of_another_gives_the_response():
    noise = ear.Sound(np.random.default_rng(0).normal(size=RATE), RATE)
    for probe, options in ((ear.probe_sound(), {}), (noise, {"probe": noise})):
        recording = np.pad(fftconvolve(probe.samples, response(1).samples, axes=0), ((9000, 0), (0, 0)))
        assert apart(ear.Sound(recording, RATE), response(1), **options) < 0.02


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (ear.Sound(np.zeros(4000), RATE), "silent"),
        (ear.Sound(np.random.default_rng(0).normal(size=2 * RATE), RATE), "no impulse response"),
        (ear.Sound(np.sin(np.arange(RATE) / 5), RATE), "no impulse response"),
        (response(1).to_wav()[:30], "damaged"),
        (b"\x89HDF and no more", "damaged"),
        (ear.Sound(np.eye(2000)[100], RATE), "no ear has shaped it"),
        (b"ID3", "neither a WAV nor a SOFA"),
        (np.ones(100), "rate_hz"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_response_is_refused(source, message):
    with pytest.raises(BadInput, match=message):
        ear.encode(source, "acoustic")


@pytest.mark.parametrize(("full_scale_db", "room_db"), [(105, 50), (125, 50), (95, 60)])
def test_listening_is_no_louder_than_it_must_be(full_scale_db, room_db):
    earphone = Earphone(response(1), full_scale_db, room_db)
    assert apart(ear.listen(device=earphone), response(1)) < 0.25
    assert max(earphone.levels_db) < 97
    with pytest.raises(BadInput, match="spare the ear"):
        ear.probe_sound(level_db=-10)


@pytest.mark.parametrize(
    ("earphone", "message"),
    [
        (Earphone(response(1), full_scale_db=0), "above the noise"),
        (Earphone(response(1), room_db=120), "clips"),
        (Earphone(ear.Sound(response(1).samples * [1, 0], RATE), crosstalk=0), "only one microphone"),
    ],
)
def test_a_poor_measurement_is_a_fault(earphone, message):
    with pytest.raises(DeviceFault, match=message):
        ear.listen(device=earphone)


def test_the_command_listens_through_sounddevice(monkeypatch, tmp_path):
    assert run("listen", "-o", tmp_path / "ear.wav", "--device", "no such earphone").exit_code == 4
    assert not (tmp_path / "ear.wav").exists()
    earphone = Earphone(response(1))
    monkeypatch.setattr("sounddevice.playrec", lambda samples, rate, **_: earphone(samples, rate))
    monkeypatch.setattr("sounddevice.get_status", sounddevice.CallbackFlags)
    assert run("listen", "-o", tmp_path / "ear.wav").exit_code == 0
    assert apart(tmp_path / "ear.wav", response(1)) < 0.1


def test_a_folder_is_evaluated_adapted_to_inspected_and_compared(tmp_path):
    for seed in range(10):
        (folder := tmp_path / "set" / f"visitor-{seed}").mkdir(parents=True)
        for seating in range(2):
            (folder / f"{seating}.wav").write_bytes(response(seed, seating).to_wav())
    assert run("adapt", folder.parent, "--method", "acoustic", "-o", tmp_path / "fit").exit_code == 0
    for more in ([], ["--option", f"adaptation={tmp_path / 'fit'}"]):
        facts = json.loads(run("eval", folder.parent, "--method", "acoustic", "--json", *more).stdout)
        assert (facts["images"], facts["rank_1"]["value"]) == (20, 1)
    assert (
        json.loads(run("inspect", folder / "0.wav", "-o", tmp_path / "a.png", "--json").stdout)["ears"] == 2
    )
    assert run("compare", folder / "0.wav", folder / "1.wav").exit_code == 0
    assert run("compare", folder / "0.wav", folder.with_name("visitor-0") / "1.wav").exit_code == 1

    plain, adapted = ear.encode(folder / "0.wav"), ear.encode(folder / "0.wav", adaptation=tmp_path / "fit")
    with pytest.raises(BadInput, match="different options"):
        ear.distances([plain], [adapted])
    with pytest.raises(BadInput, match="needs 10 people"):
        ear.adapt([plain] * 3, "aab", tmp_path / "few")
    with pytest.raises(BadInput, match="no file from `iriscap adapt`"):
        ear.encode(folder / "0.wav", adaptation=folder / "1.wav")
    with pytest.raises(BadInput, match="no option 'backbone'"):
        ear.encode(folder / "0.wav", backbone="any")


def test_the_probe_itself_is_no_ear():
    """A cable from output to input would otherwise match any other cable."""
    with pytest.raises(BadInput, match="flat"):
        ear.encode(ear.probe_sound(), "acoustic")


def test_an_adaptation_to_few_people_has_a_stricter_threshold(tmp_path):
    templates = [ear.encode(response(index // 2, index), "acoustic") for index in range(80)]
    limits = []
    for count in (20, 80):
        ear.adapt(
            templates[:count], [str(index // 2) for index in range(count)], file := tmp_path / str(count)
        )
        limits.append(ear.threshold(0.01, method="acoustic", adaptation=file))
    assert limits[0] < limits[1] - 0.05
