"""The driver against picamera2's own classes, whose signatures reject a wrong call, with libcamera mocked."""

import importlib
import sys
import threading
from types import SimpleNamespace
from unittest.mock import MagicMock, create_autospec

import numpy as np
import pytest

from iriscap.device import Settings, picamera
from iriscap.device.picamera import PiCamera, tuning_for
from iriscap.errors import DeviceFault
from iriscap.optics import Rig

NEED_A_PI = ["libcamera", "kms", "pykms", "prctl", "av", "pidng", "pidng.camdefs", "pidng.core"]
MONO = ["ExposureTime", "AnalogueGain", "FrameDurationLimits", "NoiseReductionMode", "Sharpness"]
METADATA = {
    "SensorTimestamp": 7_000_000_000,
    "FrameDuration": 33_330,
    "ExposureTime": 4_990,
    "AnalogueGain": 1.5,
}


@pytest.fixture(scope="module")
def picamera2():
    with pytest.MonkeyPatch.context() as patch:
        for name in NEED_A_PI:
            patch.setitem(sys.modules, name, MagicMock())
        yield pytest.importorskip(
            "picamera2", reason="pip install --no-deps picamera2 videodev2 piexif simplejpeg"
        )
    for name in [name for name in sys.modules if name.partition(".")[0] == "picamera2"]:
        del sys.modules[name]


class Pi:
    """Picamera2 as an autospec. Building a configuration and shaping a buffer run its real code."""

    def __init__(self, picamera2, monkeypatch, rig, controls=MONO):
        real = picamera2.Picamera2
        self.rig = rig
        self.cls = create_autospec(real)
        self.cls.find_tuning_algo.side_effect = real.find_tuning_algo
        self.cls.load_tuning_file.return_value = {
            "version": 2,
            "algorithms": [{"rpi.contrast": {"ce_enable": 1}}],
        }
        self.camera = camera = self.cls.return_value
        camera.camera, camera.sensor_format = object(), "SRGGB10"
        camera.camera_properties = {"Model": f"{rig.sensor}_noir"}
        camera.camera_controls = dict.fromkeys(controls) | {"FrameDurationLimits": (100_000, 10**8, None)}
        for helper in ("_make_initial_stream_config", "_add_display_and_encode", "align_stream"):
            setattr(camera, helper, getattr(real, helper))
        camera._raw_stream_ignore_list = real._raw_stream_ignore_list
        camera.create_video_configuration.side_effect = lambda **given: real.create_video_configuration(
            camera, **given
        )
        camera.camera_configuration.side_effect = lambda: self.configured

        stride = -(-rig.width // 128) * 128
        self.buffer = np.random.default_rng(0).integers(0, 256, (rig.height * 3 // 2, stride), np.uint8)
        self.request = request = create_autospec(picamera2.CompletedRequest, instance=True)
        request.get_metadata.return_value = METADATA
        request.config = {"main": {"format": "YUV420", "size": (rig.width, rig.height), "stride": stride}}
        request.picam2 = SimpleNamespace(helpers=picamera2.request.Helpers(camera))
        camera.capture_request.return_value = request
        mapping = create_autospec(picamera2.request._MappedBuffer)
        mapping.return_value.__enter__.return_value = self.buffer.reshape(-1)
        mapping.return_value.__exit__.return_value = None
        monkeypatch.setattr(picamera2.request, "_MappedBuffer", mapping)
        monkeypatch.setattr(picamera2, "Picamera2", self.cls)
        self.driver = PiCamera(rig, tuning=tuning_for(rig))

    @property
    def configured(self):
        return self.camera.configure.call_args.args[0]

    def open(self, settings=None):
        self.driver.open(settings or Settings(5000, 2.0))
        return self.driver


@pytest.fixture
def pi(picamera2, monkeypatch):
    return Pi(picamera2, monkeypatch, Rig.preset("hq16"))


def test_nothing_is_left_automatic(pi):
    pi.open()
    assert pi.configured["controls"] == {
        "ExposureTime": 5000,
        "AnalogueGain": 2.0,
        "FrameDurationLimits": (33_333, 33_333),
        "NoiseReductionMode": 0,
        "Sharpness": 0.0,
    }
    assert pi.configured["sensor"] == {"output_size": (2028, 1520), "bit_depth": 12}
    assert pi.configured["colour_space"] is importlib.import_module("libcamera").ColorSpace.Sycc()
    pi.cls.load_tuning_file.assert_called_once_with("imx477_noir.json")
    contrast = pi.cls.call_args.kwargs["tuning"]["algorithms"][0]["rpi.contrast"]
    assert contrast["ce_enable"] == 0
    assert contrast["gamma_curve"][:4] == [0, 0, 1024, 5040] and contrast["gamma_curve"][-2:] == [65535] * 2
    pi.cls.global_camera_info.assert_not_called()  # That would start libcamera with the stock tuning.


def test_a_motorised_lens_is_driven_by_hand(picamera2, monkeypatch):
    pi = Pi(picamera2, monkeypatch, Rig.preset("module3"), [*MONO, "AfMode", "LensPosition", "ColourGains"])
    pi.open(Settings(5000, dioptres=5.0)).adjust(Settings(2500, dioptres=4.5))
    assert (
        pi.configured["controls"].items() >= {"AfMode": 0, "LensPosition": 5.0, "ColourGains": (1, 1)}.items()
    )
    pi.camera.set_controls.assert_called_once_with(
        {"ExposureTime": 2500, "AnalogueGain": 1.0, "LensPosition": 4.5}
    )


@pytest.mark.parametrize("rig", ["hq16", "gs16", "module3"])
def test_a_frame_is_a_copy_of_the_y_plane_with_what_the_sensor_reports(picamera2, monkeypatch, rig):
    pi = Pi(picamera2, monkeypatch, Rig.preset(rig))
    expected = pi.buffer[: pi.rig.height, : pi.rig.width].copy()
    pi.request.release.side_effect = lambda: pi.buffer.fill(0)
    frame = pi.open().read(1.0)
    assert pi.configured["main"]["format"] == "YUV420"  # Eight bits, from a mono sensor on a Pi 5 too.
    assert np.array_equal(frame.pixels(), expected) and frame.pixels().flags.c_contiguous
    assert (frame.timestamp_ns, frame.period_ns, frame.exposure_us, frame.gain) == (
        7e9,
        33_330_000,
        4990,
        1.5,
    )
    pi.request.release.assert_called_once_with()


def test_a_request_is_released_when_reading_it_fails(pi):
    pi.request.get_metadata.side_effect = RuntimeError("gone")
    with pytest.raises(DeviceFault, match="gone"):
        pi.open().read(1.0)
    pi.request.release.assert_called_once_with()


def test_a_stall_meets_a_deadline_and_its_job_is_cancelled(pi, picamera2):
    pi.camera.capture_request.side_effect = lambda wait: picamera2.job.Job([]).get_result(timeout=wait)
    with pytest.raises(DeviceFault, match="no frame came"):
        pi.open().read(0)
    assert pi.camera.capture_request.call_args.kwargs["wait"] > 0
    pi.camera.cancel_all_and_flush.assert_called_once_with()


def test_a_camera_that_hangs_on_closing_is_left_behind(pi, monkeypatch):
    monkeypatch.setattr(picamera, "CLOSE_TIMEOUT_S", 0.01)
    unstuck = threading.Event()
    pi.camera.close.side_effect = unstuck.wait
    with pytest.raises(DeviceFault, match="closing hung"):
        pi.open().close()
    assert pi.open().read(1.0).exposure_us == 4990
    unstuck.set()


@pytest.mark.parametrize("error", [RuntimeError("No camera number 0 found"), IndexError("out of range")])
def test_a_missing_camera_is_a_fault(pi, error):
    pi.cls.side_effect = error
    with pytest.raises(DeviceFault, match="camera: opening failed"):
        pi.open()


def test_another_camera_or_mode_than_the_rig_has_is_refused_and_closed(pi):
    pi.camera.camera_configuration.side_effect = lambda: (
        pi.configured | {"sensor": {"output_size": (4056, 3040)}}
    )
    with pytest.raises(DeviceFault, match="4056"):
        pi.open()
    pi.camera.camera_properties = {"Model": "imx219"}
    with pytest.raises(DeviceFault, match="is for an imx477, and the camera is imx219"):
        pi.open()
    assert pi.camera.close.call_count == 2


@pytest.mark.parametrize("model", ["imx708", "imx708_wide", "imx708_wide_noir"])
def test_a_module_3_with_a_filter_or_a_wide_lens_is_refused(picamera2, monkeypatch, model):
    pi = Pi(picamera2, monkeypatch, Rig.preset("module3"))
    pi.camera.camera_properties = {"Model": model}
    with pytest.raises(DeviceFault, match=f"is for an imx708_noir, and the camera is {model}"):
        pi.open()


@pytest.mark.parametrize(
    ("rig", "shortest_us", "line_ns"),
    [("hq16", 25_000, 15_170), ("hq16", 21_584, 14_200), ("gs16", 16_562, 0)],
)
def test_the_line_time_follows_a_faster_kernel(picamera2, monkeypatch, rig, shortest_us, line_ns):
    pi = Pi(picamera2, monkeypatch, Rig.preset(rig))
    pi.camera.camera_controls["FrameDurationLimits"] = (shortest_us, 10**8, None)
    assert pi.open().read(1.0).line_ns == line_ns


def test_without_picamera2_the_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "libcamera", None)
    with pytest.raises(DeviceFault, match="python3-picamera2"):
        PiCamera(Rig.preset("hq16")).open(Settings(5000))
