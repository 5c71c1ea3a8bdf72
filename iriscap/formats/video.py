"""The frames of a video file or of a camera, through OpenCV."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from iriscap.errors import BadInput, DeviceFault
from iriscap.formats import pixels
from iriscap.formats.files import opened
from iriscap.values import Grey

if TYPE_CHECKING:  # Listing and removing people must not wait for OpenCV.
    from cv2 import VideoCapture

MAX_FRAMES = 9_000
"""Of a clip: five minutes at 30 frames a second."""
CAMERA_SIZE = (1280, 720)
"""What a camera is asked for. It gives the nearest size that it has."""

# Only these reach FFmpeg, which would also follow a playlist to other files and to the network.
_SIGNATURES = re.compile(
    rb"""....(ftyp(?!avi[fs]|hei[cx]|mif1)|moov|mdat|wide)  # MP4 and QuickTime, less the still pictures
       | RIFF....AVI
       | \x1a\x45\xdf\xa3  # Matroska and WebM
       | \0\0\0\x01[\x09\x27\x47\x67]  # bare H.264, as a Pi's camera writes it
       | YUV4MPEG2""",
    re.DOTALL | re.VERBOSE,
)


def is_video(head: bytes) -> bool:
    """Whether a file that begins with these bytes is a video."""
    return bool(_SIGNATURES.match(head))


def is_clip(source: object) -> bool:
    """Whether a source is the path of a video file."""
    if not (isinstance(source, str | PathLike) and Path(source).is_file()):
        return False
    with opened(source) as file:
        return is_video(file.peek())


def clip_length(path: str | PathLike[str]) -> int:
    """How many frames a clip says that it has, or 0 if its format does not say."""
    with _opened_clip(path) as capture:
        return _stated_length(capture)


def clip_frames(path: str | PathLike[str]) -> Generator[Grey, None, None]:
    """Each frame in turn. A clip that is cut off gives those before the cut."""
    with _opened_clip(path) as capture:
        count = 0
        for count, frame in enumerate(_frames(capture), 1):
            check_length(count)
            yield frame
        if not count:
            raise BadInput("the video is damaged, or in an encoding that OpenCV cannot read")


def camera_frames(number: int) -> Generator[Grey, None, None]:
    """Frames without end. The camera is open from the first frame until the generator is closed."""
    import cv2

    if not (isinstance(number, int) and 0 <= number < 100):  # OpenCV takes the hundreds for a driver.
        raise BadInput(f"a camera's number is from 0 to 99, not {number!r}")
    capture = cv2.VideoCapture(number)
    try:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, CAMERA_SIZE[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, CAMERA_SIZE[1])
        yield from _frames(capture)
    finally:
        capture.release()
    fix = "check its number and its cable, and that no other program is using it"
    raise DeviceFault("it gives no frames", part=f"camera {number}", fix=fix)


@contextmanager
def _opened_clip(path: str | PathLike[str]) -> Iterator["VideoCapture"]:
    import cv2

    with opened(path) as file:
        if not is_video(file.peek()):
            raise BadInput("not a video in a known format")
        os.lseek(file.fileno(), 0, os.SEEK_SET)  # On macOS, /dev/fd shares the position.
        # By its descriptor, since FFmpeg reads meanings into names, and OpenCV takes only valid text.
        capture = cv2.VideoCapture(f"/dev/fd/{file.fileno()}", cv2.CAP_FFMPEG)
        try:
            check_length(_stated_length(capture))
            if capture.isOpened():
                size = (capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
                pixels.check_size(*map(int, size))
            yield capture
        finally:
            capture.release()


def _stated_length(capture: "VideoCapture") -> int:
    import cv2

    return max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)


def _frames(capture: "VideoCapture") -> Iterator[Grey]:
    import cv2

    while (read := capture.read())[0]:
        yield pixels.from_memory(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB))


def check_length(frames: int) -> None:
    if frames > MAX_FRAMES:
        raise BadInput(f"the video is past the limit of {MAX_FRAMES:,} frames: cut out the part with the eye")
