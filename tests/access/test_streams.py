import json
import weakref
from itertools import chain, count, repeat

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from iriscap import BadInput, DeviceFault, Reason, Retry, Stream
from iriscap.access import matcher, streams
from iriscap.cli.main import app
from iriscap.formats import video
from tests.access.visitors import enrol, example, focusing, picture, two_eyes, write_clip

NOBODY = np.full((480, 640), 120, np.uint8)


@pytest.fixture
def camera(monkeypatch, folder):
    """Stands in for OpenCV's camera, and gives the frames that are put in it."""

    class Camera:
        frames, released = iter(()), False

        def set(self, *_):
            pass

        def read(self):
            frame = next(self.frames, None)
            return (False, None) if frame is None else (True, np.dstack([frame] * 3))

        def release(self):
            self.released = True

    camera, real = Camera(), cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda at, *rest: camera if at == 0 else real(at, *rest))
    monkeypatch.setenv("IRISCAP_HOME", str(folder))
    return camera


def test_a_clip_through_focus_is_one_attempt_without_liveness(register, tmp_path):
    enrol(register, 1, 2)
    for source in (write_clip(tmp_path / "clip.avi", focusing(1)), iter(focusing(1)), Stream(focusing(1))):
        lines = len(register.log())
        decision = register.identify(source)
        assert decision.name == "visitor-1" and not decision.liveness_checked
        assert len(register.log()) == lines + 1


def test_the_threshold_allows_for_every_frame_that_is_compared(register, monkeypatch):
    enrol(register, 1)
    allowed, made, threshold, compare = [], [], matcher.threshold, matcher.compare
    monkeypatch.setattr(matcher, "threshold", lambda rate, n: allowed.append(n) or threshold(rate, n))
    monkeypatch.setattr(matcher, "compare", lambda *pair: made.append(pair) or compare(*pair))
    assert not register.verify("visitor-1", Stream([picture(2)] * 40))
    assert allowed == [len(made)] == [streams.BEST_FRAMES * 3]


def test_a_strangers_streams_bring_a_wait_but_never_at_the_reader(register):
    enrol(register, 1)
    waits = [register.identify(Stream([picture(2)])).wait_s for _ in range(5)]
    assert waits == [0, 0, 0, 0, 30] and register.wait_s() == 0


def test_frames_one_at_a_time_lock_nobody_out_and_poor_ones_are_not_compared(register, monkeypatch):
    enrol(register, 1)
    with monkeypatch.context() as patched:
        patched.delattr(matcher.Matcher, "verify")
        for frame in focusing(1, blurs=[7] * 6):
            with pytest.raises(Retry) as refusal:
                register.verify("visitor-1", frame)
            assert refusal.value.reason is Reason.OUT_OF_FOCUS
    assert register.verify("visitor-1", picture(1, 3))


def test_a_few_stills_from_a_generator_are_all_used(register):
    assert register.enrol("visitor-1", (picture(1, shot) for shot in range(3))).samples == 3


def test_an_endless_stream_stops_once_the_eye_gets_no_better(register):
    enrol(register, 1)
    seen = []
    frames = chain(repeat(NOBODY, 20), focusing(1, blurs=[7] * 20), repeat(picture(1, 3)))
    assert register.verify("visitor-1", Stream(frames, seen.append))
    assert len(seen) == 41 + streams.PATIENCE
    assert [seen[0].hint.reason, seen[30].hint.reason, seen[-1].hint] == [
        Reason.NO_EYE,
        Reason.OUT_OF_FOCUS,
        None,
    ]


def test_one_sharp_frame_among_blurred_ones_is_not_passed_over():
    (best,) = Stream(focusing(1, blurs=[7, 0.1, 7, 7])).best()
    assert best.number == 2


def test_an_eye_that_looks_straight_is_preferred():
    aside = cv2.resize(picture(1), None, fx=0.85, fy=1, interpolation=cv2.INTER_AREA)
    seen = []
    Stream([aside, picture(1)], seen.append).best()
    assert 0 < seen[0].score < 0.85 * seen[1].score


def test_with_no_usable_frame_the_hint_is_about_the_eye_that_was_seen():
    with pytest.raises(Retry, match="out of focus"):
        Stream(chain(focusing(1, blurs=[7]), repeat(NOBODY)), most_frames=10).best()
    with pytest.raises(BadInput, match="no frames"):
        Stream([]).best()


def test_only_the_best_frames_stay_in_memory_and_a_reused_buffer_spoils_none(register):
    alive, most = weakref.WeakSet(), []
    Stream(focusing(1) * 3, lambda glimpse: (alive.add(glimpse), most.append(len(alive)))).best()
    assert max(most) <= streams.BEST_FRAMES + 2

    buffer = NOBODY.copy()
    register.enrol("visitor-1", (np.copyto(buffer, each) or buffer for each in [*focusing(1), NOBODY]))
    assert register.verify("visitor-1", register.eyes("visitor-1")[0]) and register.verify(
        "visitor-1", picture(1)
    )


def test_a_clip_of_both_eyes_enrols_both_and_clips_of_two_people_nobody(register):
    assert register.enrol("visitor-1", Stream([two_eyes(1)] * 7)).eyes == 2
    with pytest.raises(Retry, match="same eye"):
        register.enrol("visitor-2", [Stream([picture(seed)] * 4) for seed in (2, 3)])


def test_what_is_too_long_or_damaged_is_refused(register, tmp_path, monkeypatch):
    clip, seen = write_clip(tmp_path / "clip.avi", focusing(1)), []
    (tmp_path / "cut.avi").write_bytes(clip.read_bytes()[:100])
    with pytest.raises(BadInput, match=r"cut\.avi: the video is damaged"):
        register.identify(tmp_path / "cut.avi")
    with pytest.raises(BadInput, match="limit of 1,000 sources"):
        register.identify(f"{number}.png" for number in count())
    monkeypatch.setattr(video, "MAX_FRAMES", 10)
    for source in (clip, focusing(1)):
        with pytest.raises(BadInput, match="limit of 10 frames"):
            Stream(source, seen.append, most_frames=5).best()
    assert not seen


def test_the_commands_take_a_clip_and_a_camera(camera, tmp_path):
    def iriscap(*words):
        return CliRunner().invoke(app, list(map(str, words)))

    clip = write_clip(tmp_path / "clip.avi", focusing(1, shot=0)).rename(tmp_path / "%d: caf\udce9")
    assert iriscap("enrol", "visitor-1", "--from", clip).exit_code == 0
    camera.frames = chain(focusing(1, blurs=[7] * 8), repeat(picture(1, 3)))
    result = iriscap("identify", "--camera", 0)
    assert "Accepted: visitor-1" in result.stdout and "Liveness was not checked" in result.stdout
    assert result.stderr.count("out of focus") == 1 and camera.released
    camera.frames = repeat(picture(2))
    assert iriscap("verify", "visitor-1", "--camera", 0).exit_code == 1
    assert iriscap("enrol", "visitor-2", "--camera", 0).exit_code == 0
    camera.frames = iter(())
    assert json.loads(iriscap("identify", "--camera", 0, "--json").stdout)["part"] == "camera 0"
    assert iriscap("identify", "--camera", 0, "--from", clip).exit_code == 2


def test_the_manuals_example_and_kiosk(camera, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, shot in (("clip.mp4", 0), ("another.mp4", 3)):
        write_clip(tmp_path / "written.avi", focusing(1, shot)).rename(name)
    exec(example("streams.md"), {})
    assert capsys.readouterr().out.endswith("visitor-1\n")

    camera.frames = chain(*([NOBODY] * 20 + [picture(seed, 2)] * 40 for seed in (1, 2)))
    with pytest.raises(DeviceFault, match="camera 0"):
        exec(example("streams.md", 1), {})
    welcome, sorry = capsys.readouterr().out.splitlines()
    assert welcome == "Welcome, visitor-1." and sorry.startswith("Sorry. No match")
