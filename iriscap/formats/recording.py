"""Recorded bursts: a zip archive of PNG frames, with their timing and the rig in `recording.json`."""

from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Annotated, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from pydantic import BaseModel, Field, ValidationError

from iriscap.errors import BadInput
from iriscap.formats import pixels
from iriscap.formats.files import opened, replacing
from iriscap.formats.ours import FileKind
from iriscap.optics import Rig
from iriscap.values import Burst, Grey

MAX_PIXELS = 2_000_000_000
"""A recording is read into memory whole."""

_FRAMES = 5
_MANIFEST = "recording.json"
_MAX_MANIFEST_BYTES = 2**20


@dataclass(frozen=True)
class Recording:
    """Recorded bursts, with the rig that took them."""

    bursts: tuple[Burst, ...]
    rig: Rig


class _Timing(BaseModel):
    timestamps_ns: Annotated[tuple[int, ...], Field(min_length=_FRAMES, max_length=_FRAMES)]
    exposure_us: Annotated[int, Field(gt=0)]
    gain: Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Manifest(BaseModel):
    version: Literal[1]
    rig: Rig
    bursts: Annotated[list[_Timing], Field(min_length=1)]


def write_recording(path: str | PathLike[str], bursts: Iterable[Burst], rig: Rig) -> None:
    """Save bursts as they come. The file is private, and appears only once it is whole."""
    timings: list[dict[str, object]] = []
    with replacing(path, FileKind.RECORDING) as file, ZipFile(file, "w") as archive:
        for burst in bursts:
            timings.append(_write_burst(archive, len(timings), burst, rig))
            del burst  # Or it would stay in memory while the next is taken.
        try:
            manifest = _Manifest.model_validate({"version": 1, "rig": rig, "bursts": timings})
        except ValidationError as error:
            raise BadInput(f"cannot record {path}: {_first_fault(error)}") from error
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))


def _write_burst(archive: ZipFile, number: int, burst: Burst, rig: Rig) -> dict[str, object]:
    """Returns its timing."""
    _check_length(number + 1, rig)
    frames = [pixels.check_array(frame) for frame in burst.frames]
    if [frame.shape for frame in frames] != [(rig.height, rig.width)] * _FRAMES:
        raise BadInput(f"burst {number} is not {_FRAMES} frames of {rig.width} x {rig.height}")
    for name, frame in zip(_frame_names(number), frames, strict=True):
        archive.writestr(name, pixels.encode(frame, "PNG", compress_level=1))
    return {name: getattr(burst, name) for name in _Timing.model_fields}


def read_recording(path: str | PathLike[str]) -> Recording:
    """Read a whole recording into memory. Raises `BadInput` if the file is not one, or is damaged."""
    with opened(path) as file:
        try:
            return _read(file)
        except BadInput:
            raise
        except ValidationError as error:
            raise BadInput(f"{_MANIFEST}: {_first_fault(error)}") from error
        except Exception as error:  # A damaged archive raises many kinds.
            raise BadInput(f"not a recording, or a damaged one ({error})") from error


def is_recording(path: str | PathLike[str]) -> bool:
    """Whether a file begins as a recording does, and so is no image."""
    if not Path(path).is_file():  # A look into a pipe would use it up.
        return False
    with opened(path) as file:
        return file.peek().startswith(b"PK\3\4")


def _read(file: IO[bytes]) -> Recording:
    with ZipFile(file) as archive:
        manifest = _Manifest.model_validate_json(_member(archive, _MANIFEST, _MAX_MANIFEST_BYTES))
        rig = manifest.rig
        _check_length(len(manifest.bursts), rig)

        def frame(name: str) -> Grey:
            png = _member(archive, name, 2 * rig.width * rig.height + 2**16)
            return pixels.decode(BytesIO(png), (rig.width, rig.height))

        bursts = (
            Burst(tuple(frame(name) for name in _frame_names(number)), **dict(timing))
            for number, timing in enumerate(manifest.bursts)
        )
        return Recording(tuple(bursts), rig)


def _member(archive: ZipFile, name: str, limit: int) -> bytes:
    member = archive.getinfo(name)
    # Python bounds what it unpacks at a time for these two methods alone.
    if member.file_size > limit or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadInput(f"{name} is past {limit} bytes, or neither stored nor deflated")
    with archive.open(member) as file:
        return file.read(limit)


def _check_length(bursts: int, rig: Rig) -> None:
    pixels.check_size(rig.width, rig.height)
    most = MAX_PIXELS // (_FRAMES * rig.width * rig.height)
    if bursts > most:
        raise BadInput(f"a recording of this rig holds at most {most} bursts")


def _frame_names(burst: int) -> list[str]:
    return [f"{burst:04}/{frame}.png" for frame in range(_FRAMES)]


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'its text'}: {fault['msg']}"
