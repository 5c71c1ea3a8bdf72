"""The Raspberry Pi that the reader runs on."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpiozero import Factory

from iriscap.errors import DeviceFault

MODEL_FILE = Path("/proc/device-tree/model")


def pi_model() -> str:
    model = MODEL_FILE.read_text().rstrip("\0\n") if MODEL_FILE.exists() else ""
    if not model.startswith("Raspberry Pi"):
        raise DeviceFault(
            "this is not a Raspberry Pi", part="board", fix="use one, or add --sim for the simulator"
        )
    return model


def pin_factory() -> Factory:
    """lgpio or nothing: gpiozero's own choice falls back to libraries that fail on a Pi 5."""
    pi_model()
    with gpio_faults():
        from gpiozero.pins.lgpio import LGPIOFactory

        return LGPIOFactory()


@contextmanager
def gpio_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        needs = "python3-lgpio, a user in the group gpio, a working folder that can be written"
        fix = f"it needs {needs}, and pins that no other program holds"
        raise DeviceFault(str(error), part="GPIO", fix=fix) from error


def unwind_on_sigterm() -> None:
    """By default SIGTERM ends Python with no clean-up, and a Pi's pins then keep their level."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
