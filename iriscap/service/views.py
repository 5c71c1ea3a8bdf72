"""Bursts and samples as facts that a page can draw. Pictures are base64 PNG."""

import math
from base64 import b64encode
from dataclasses import asdict

import cv2
import numpy as np

from iriscap.device.enrolment import Progress
from iriscap.device.imager import Look
from iriscap.errors import Retry
from iriscap.formats import pixels
from iriscap.optics import Rig
from iriscap.service.wire import Facts, failure_to_facts
from iriscap.values import Eye, Grey

PREVIEW_WIDTH = 800


def of_look(look: Look, rig: Rig) -> Facts:
    """Circles and glints are in pixels of the full frame, of which the picture is a reduced copy."""
    findings, burst = look.findings, look.burst
    shrink = 1 / math.ceil(rig.width / PREVIEW_WIDTH)
    small = cv2.resize(burst.frames[1], None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return {
        "picture": _png(np.asarray(small, np.uint8)),
        "eyes": [_of_eye(eye) for eye in findings.eyes],
        "hint": _of_retry(findings.retry),
        "distance_mm": findings.distance_mm,
        "offset_mm": findings.offset_mm,
        "edge_mm": findings.edge_mm,
        "exposure_us": burst.exposure_us,
        "gain": burst.gain,
    }


def of_progress(progress: Progress) -> Facts:
    samples = [
        _of_eye(sample.eye) | {"quality": sample.quality, "picture": _png(sample.eye.image)}
        for sample in progress.samples
    ]
    return {
        "taken": progress.taken,
        "needed": progress.needed,
        "samples": samples,
        "hint": _of_retry(progress.retry),
    }


def _of_eye(eye: Eye) -> Facts:
    return {"origin": eye.origin, "pupil": asdict(eye.pupil), "iris": asdict(eye.iris), "glints": eye.glints}


def _of_retry(retry: Retry | None) -> Facts | None:
    return None if retry is None else failure_to_facts(retry)


def _png(image: Grey) -> str:
    return b64encode(pixels.encode(image, "PNG", compress_level=1)).decode()
