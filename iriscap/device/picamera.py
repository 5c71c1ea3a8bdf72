"""The driver for Raspberry Pi cameras, on picamera2."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

import numpy as np

from iriscap.device.camera import Frame, Settings, camera_faults, no_frame
from iriscap.errors import DeviceFault
from iriscap.optics import Rig
from iriscap.values import Grey

T = TypeVar("T")

OPEN_TIMEOUT_S = 10.0
CLOSE_TIMEOUT_S = 3.0

BUFFERS = 4
"""Few, because each one delays new settings by a frame."""

TUNINGS = {"imx219": "imx219_noir.json", "imx477": "imx477_noir.json", "imx708": "imx708_noir.json"}
"""For sensors without an infrared-cut filter. The others have only one tuning, named after them."""

PRESET_MODELS = {"module3": "imx708_noir"}
"""Where cameras that share a preset's sensor have another lens, or a filter that shuts out infrared."""


def tuning_for(rig: Rig) -> str | None:
    return TUNINGS.get(rig.sensor, f"{rig.sensor}.json") if rig.sensor else None


class PiCamera:
    """Grey frames with nothing done to them that depends on the picture or on earlier frames."""

    def __init__(self, rig: Rig, number: int = 0, tuning: str | None = None) -> None:
        self._rig, self._number, self._tuning = rig, number, tuning
        self._camera: Any = None
        self._asked = Settings(rig.exposure_us)
        self._line_ns = 0

    def open(self, settings: Settings) -> None:
        self._asked = settings
        self._camera = _within(OPEN_TIMEOUT_S, "opening", self._start)

    def adjust(self, settings: Settings) -> None:
        self._asked = settings
        with camera_faults("adjusting"):
            self._camera.set_controls(_supported(self._camera, _controls(settings)))

    def read(self, timeout_s: float) -> Frame:
        with camera_faults("reading"):
            request = self._next_request(timeout_s)
            try:
                metadata = request.get_metadata()
                luma = self._luma(request)
            finally:
                request.release()
            return Frame(
                pixels=lambda: luma,
                timestamp_ns=metadata["SensorTimestamp"],
                period_ns=metadata.get("FrameDuration", self._rig.frame_period_us) * 1000,
                line_ns=self._line_ns,
                exposure_us=metadata.get("ExposureTime", self._asked.exposure_us),
                gain=metadata.get("AnalogueGain", self._asked.gain),
            )

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera is not None:
            _within(CLOSE_TIMEOUT_S, "closing", partial(_shut, camera))

    def _start(self) -> Any:
        try:
            from libcamera import ColorSpace
            from picamera2 import Picamera2
        except ImportError as error:
            raise DeviceFault(
                str(error), part="camera", fix="on a Raspberry Pi, install python3-picamera2"
            ) from error

        camera = Picamera2(self._number, tuning=self._load_tuning(Picamera2))
        try:
            self._configure(camera, ColorSpace.Sycc())  # The full range: white is 255, not 235.
            self._line_ns = _line_ns(camera, self._rig)
            camera.start()
        except BaseException:
            _shut(camera)
            raise
        return camera

    def _load_tuning(self, picamera2: Any) -> Any:
        if self._tuning is None:
            return None
        with camera_faults(f"loading {self._tuning}"):
            tuning = picamera2.load_tuning_file(self._tuning)
            contrast = picamera2.find_tuning_algo(tuning, "rpi.contrast")
            # Stock tunings stretch each frame by its own histogram, which would brighten the dark frame.
            contrast["ce_enable"] = 0
            # Their curves differ a little, and the capture stages must undo the very one that was applied.
            contrast["gamma_curve"] = [value for point in self._rig.tone.points for value in point]
        return tuning

    def _configure(self, camera: Any, colour_space: object) -> None:
        rig = self._rig
        model = camera.camera_properties.get("Model", "")
        needed = PRESET_MODELS.get(rig.name)
        if not model.startswith(needed or rig.sensor):
            raise DeviceFault(
                f"rig {rig.name} is for an {needed or rig.sensor}, and the camera is {model}", part="camera"
            )
        size = (rig.width, rig.height)
        fixed = {
            "FrameDurationLimits": (rig.frame_period_us, rig.frame_period_us),
            "ColourGains": (1.0, 1.0),
            "NoiseReductionMode": 0,  # Any other mode mixes in frames that the other LED lit, on a Pi 5.
            "Sharpness": 0.0,
            "AfMode": 0,  # Manual: autofocus hunts at 850 nm.
        }
        configuration = camera.create_video_configuration(
            main={"format": "YUV420", "size": size},
            sensor={"output_size": size, "bit_depth": rig.bit_depth},
            colour_space=colour_space,
            buffer_count=BUFFERS,
            queue=True,  # A stale frame does no harm, as its time stamp labels it.
            controls=_supported(camera, fixed | _controls(self._asked)),
        )
        camera.configure(configuration)
        granted = camera.camera_configuration()
        mode = (granted.get("sensor") or {}).get("output_size") or size
        for given in (granted["main"]["size"], mode):
            if tuple(given) != size:
                raise DeviceFault(
                    f"rig {rig.name} needs {size} pixels, and the camera gives {given}", part="camera"
                )

    def _luma(self, request: Any) -> Grey:
        """A copy of the Y plane, without the padding of its rows and the colour planes below it."""
        from picamera2 import MappedArray

        with MappedArray(request, "main", write=False) as mapped:
            return np.array(mapped.array[: self._rig.height, : self._rig.width], order="C")

    def _next_request(self, timeout_s: float) -> Any:
        try:
            return self._camera.capture_request(wait=max(timeout_s, 0.001))  # With 0 it returns a job.
        except TimeoutError as error:
            self._camera.cancel_all_and_flush()  # Or the job stays queued, and takes a buffer for good.
            raise no_frame(timeout_s) from error


def _line_ns(camera: Any, rig: Rig) -> int:
    """No camera states its line time, but all its rows must fit into its shortest frame.

    So a rig states the slowest time known, and a kernel that reads the sensor faster corrects it here.
    """
    shortest_us, *_ = camera.camera_controls.get("FrameDurationLimits", [math.inf])
    return round(1000 * min(rig.line_us, float(shortest_us) / rig.height))


def _controls(settings: Settings) -> dict[str, object]:
    controls: dict[str, object] = {"ExposureTime": settings.exposure_us, "AnalogueGain": settings.gain}
    if settings.dioptres is not None:
        controls["LensPosition"] = settings.dioptres
    return controls


def _supported(camera: Any, controls: dict[str, object]) -> dict[str, object]:
    """A mono sensor has no colour controls and a fixed lens no focus, and picamera2 raises on either."""
    available = camera.camera_controls
    return {name: value for name, value in controls.items() if name in available}


def _shut(camera: Any) -> None:
    camera.cancel_all_and_flush()  # Stopping waits behind every queued job.
    camera.close()


def _within(seconds: float, doing: str, action: Callable[[], T]) -> T:
    """Give a deadline to a call that has none, and that can hang in the kernel after a stall."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(action())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=f"camera {doing}", daemon=True).start()
    if not wait([outcome], seconds).done:
        raise DeviceFault(f"{doing} hung for {seconds:g} s", part="camera")
    with camera_faults(doing):
        return outcome.result()
