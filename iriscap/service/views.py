"""Bursts and samples as a page draws them. Every place is in pixels of the full frame."""

import math
from base64 import b64encode
from typing import Literal, Self

import cv2
import numpy as np
from pydantic import BaseModel, Field

from iriscap.access.samples import EncodedSample
from iriscap.capture import Findings, Sighting
from iriscap.capture.focus import WIDEST_EDGE_MM
from iriscap.capture.frames import around
from iriscap.capture.limits import limits_of
from iriscap.device.acquisition import Capture
from iriscap.device.enrolment import Progress
from iriscap.errors import DeviceFault
from iriscap.formats import pixels
from iriscap.service.wire import Failure
from iriscap.values import Circle, Grey

PREVIEW_WIDTH_PX = 1024
JPEG_QUALITY = 85
CLOSE_UP_REACH_MM = 9
"""From an eye's centre: the iris, and half as much again."""


class Picture(BaseModel):
    url: str = Field(description="A data: URL.")
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def of(cls, image: Grey, x: int = 0, y: int = 0) -> Self:
        height, width = image.shape
        shrink = 1 / math.ceil(width / PREVIEW_WIDTH_PX)
        small = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        jpeg = pixels.encode(np.asarray(small, np.uint8), "JPEG", quality=JPEG_QUALITY)
        return cls(
            url=f"data:image/jpeg;base64,{b64encode(jpeg).decode()}", x=x, y=y, width=width, height=height
        )


class CloseUp(BaseModel):
    picture: Picture
    pupil: Circle | None
    iris: Circle | None
    glints: tuple[tuple[float, float], ...]


class EyeView(CloseUp):
    """A refused eye too, at the sensor's full resolution: that is what a builder focuses by."""

    usable: bool

    @classmethod
    def of(cls, sighting: Sighting, findings: Findings) -> Self:
        reach, pair = limits_of(findings.rig).pixels(CLOSE_UP_REACH_MM), sighting.pair
        x, y = (round(at) - reach for at in sighting.centre)
        return cls(
            picture=Picture.of(around(findings.frames.right, sighting.centre, reach), x, y),
            pupil=sighting.pupil,
            iris=sighting.iris,
            glints=(pair.right, pair.left) if pair else (),
            usable=sighting.eye is not None,
        )


class LiveView(BaseModel):
    ready: Literal[True]
    picture: Picture
    eyes: list[EyeView]
    hint: Failure | None
    flaw: Failure | None = Field(description="Why eyes that would do at the door would not do to enrol.")
    suspected_fault: str | None = Field(description="An LED that looks dead, stuck or swapped in this burst.")
    distance_mm: float | None
    offset_mm: tuple[float, float] | None
    edge_mm: float | None = Field(description="The focus measure: lower is sharper.")
    widest_edge_mm: float
    exposure_us: int
    gain: float

    @classmethod
    def of(cls, capture: Capture, fault: DeviceFault | None) -> Self:
        findings = capture.findings
        sightings = sorted(findings.sightings[:2], key=lambda sighting: sighting.centre)
        flaw = next((eye.flaw for eye in findings.eyes if eye.flaw), None)
        return cls(
            ready=True,
            picture=Picture.of(findings.frames.right),
            eyes=[EyeView.of(sighting, findings) for sighting in sightings],
            hint=Failure.of(findings.retry) if findings.retry else None,
            flaw=Failure.of(flaw) if flaw else None,
            suspected_fault=str(fault) if fault else None,
            distance_mm=findings.distance_mm,
            offset_mm=findings.offset_mm,
            edge_mm=findings.edge_mm,
            widest_edge_mm=WIDEST_EDGE_MM,
            exposure_us=capture.burst.exposure_us,
            gain=capture.burst.gain,
        )


class NoView(BaseModel):
    ready: Literal[False]


class SampleView(CloseUp):
    quality: float

    @classmethod
    def of(cls, sample: EncodedSample) -> Self:
        eye, quality = sample.eye, sample.quality.score
        picture = Picture.of(eye.image, *eye.origin)
        return cls(picture=picture, pupil=eye.pupil, iris=eye.iris, glints=eye.glints, quality=quality)


class EnrolmentView(BaseModel):
    taken: int
    needed: int
    samples: list[SampleView]
    hint: Failure | None

    @classmethod
    def of(cls, progress: Progress) -> Self:
        samples = [SampleView.of(sample) for sample in progress.samples]
        hint = Failure.of(progress.retry) if progress.retry else None
        return cls(taken=progress.taken, needed=progress.needed, samples=samples, hint=hint)
