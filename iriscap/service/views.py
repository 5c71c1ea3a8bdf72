"""Bursts and samples as facts that a page can draw. Every place is in pixels of the full frame."""

import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict

import cv2
import numpy as np

from iriscap.access.samples import EncodedSample
from iriscap.capture import Findings, Sighting
from iriscap.capture.focus import WIDEST_EDGE_MM
from iriscap.capture.frames import Point, around
from iriscap.capture.limits import limits_of
from iriscap.device.acquisition import Capture
from iriscap.device.enrolment import Progress
from iriscap.errors import DeviceFault, Retry
from iriscap.formats import pixels
from iriscap.service.wire import Facts, failure_to_facts
from iriscap.values import Circle, Grey

PREVIEW_WIDTH = 1024
CLOSE_UP_REACH_MM = 9


def of_capture(capture: Capture, fault: DeviceFault | None) -> Facts:
    findings, burst = capture.findings, capture.burst
    sightings = sorted(findings.sightings[:2], key=lambda sighting: sighting.centre)
    return {
        "picture": _picture(burst.frames[1], (0, 0)),
        "eyes": [_of_sighting(sighting, findings) for sighting in sightings],
        "hint": _of_retry(findings.retry),
        "suspected_fault": fault and str(fault),
        "distance_mm": findings.distance_mm,
        "offset_mm": findings.offset_mm,
        "edge_mm": findings.edge_mm,
        "widest_edge_mm": WIDEST_EDGE_MM,
        "exposure_us": burst.exposure_us,
        "gain": burst.gain,
    }


def of_progress(progress: Progress) -> Facts:
    return {
        "taken": progress.taken,
        "needed": progress.needed,
        "samples": [_of_sample(sample) for sample in progress.samples],
        "hint": _of_retry(progress.retry),
    }


def _of_sighting(sighting: Sighting, findings: Findings) -> Facts:
    """A refused eye too, at the sensor's full resolution: that is what a builder focuses by."""
    reach, pair = limits_of(findings.rig).pixels(CLOSE_UP_REACH_MM), sighting.pair
    x, y = (round(at) - reach for at in sighting.centre)
    picture = _picture(around(findings.frames.right, sighting.centre, reach), (x, y))
    marks = _marks(sighting.pupil, sighting.iris, (pair.right, pair.left) if pair else ())
    return {"picture": picture, "usable": sighting.eye is not None, **marks}


def _of_sample(sample: EncodedSample) -> Facts:
    eye = sample.eye
    marks = _marks(eye.pupil, eye.iris, eye.glints)
    return {"picture": _picture(eye.image, eye.origin), "quality": sample.quality.score, **marks}


def _marks(pupil: Circle | None, iris: Circle | None, glints: Sequence[Point]) -> Facts:
    return {"pupil": pupil and asdict(pupil), "iris": iris and asdict(iris), "glints": glints}


def _of_retry(retry: Retry | None) -> Facts | None:
    return None if retry is None else failure_to_facts(retry)


def _picture(image: Grey, origin: tuple[int, int]) -> Facts:
    height, width = image.shape
    shrink = 1 / math.ceil(width / PREVIEW_WIDTH)
    small = np.asarray(cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), np.uint8)
    url = "data:image/jpeg;base64," + b64encode(pixels.encode(small, "JPEG", quality=85)).decode()
    return {"url": url, "x": origin[0], "y": origin[1], "width": width, "height": height}
