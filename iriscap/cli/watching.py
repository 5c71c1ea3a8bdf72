"""The sources that `--from` and `--camera` name, with progress for a clip and hints for whoever looks in."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from iriscap.cli.output import warn
from iriscap.cli.progress import progress_bar
from iriscap.errors import BadInput

if TYPE_CHECKING:
    from iriscap.access import Glimpse, Stream

_STEADY_FRAMES = 5
"""For which a hint must hold before it is shown, so that a blink raises none."""


@contextmanager
def watching(files: list[Path] | None, camera: int | None) -> Iterator[list["Path | Stream"]]:
    from iriscap.access import Stream
    from iriscap.formats.video import clip_length, is_clip

    if files and camera is not None:
        raise BadInput("Give --from or --camera, not both.")
    # What matters about a clip or a camera arrives as an error of ours.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    with ExitStack() as stack:

        def of_clip(path: Path) -> Stream:
            show, length = stack.enter_context(progress_bar(path.name)), clip_length(path)
            return Stream(path, lambda glimpse: show(glimpse.number, max(length, glimpse.number)))

        if camera is None:
            yield [of_clip(path) if is_clip(path) else path for path in files or ()]
        else:
            yield [stack.enter_context(Stream.camera(camera, _Hints()))]


class _Hints:
    """Says each hint once on stderr, when it has held for a moment."""

    def __init__(self) -> None:
        self._shown = self._latest = ""
        self._since = 0

    def __call__(self, glimpse: "Glimpse") -> None:
        words = glimpse.hint.reason.value if glimpse.hint else "Good: hold still"
        if words != self._latest:
            self._latest, self._since = words, glimpse.number
        if words != self._shown and glimpse.number - self._since >= _STEADY_FRAMES:
            self._shown = words
            warn(f"{words}.")
