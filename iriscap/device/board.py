"""The Raspberry Pi that the reader runs on."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gpiozero import Factory

from iriscap.errors import DeviceFault

MODEL_FILE = Path("/proc/device-tree/model")
DEVICES = Path("/dev")
HEADER_CHIPS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
"""The label of the GPIO chip behind the header, on a Pi 5, a Pi 4 and older ones."""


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
        with _scratch_folder():  # On import, lgpio opens a pipe in the working folder.
            import lgpio
            from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin

        class SteadyPin(LGPIOPin):  # type: ignore[misc]
            def output_with_state(self, state: bool) -> None:
                """gpiozero would claim it low first, and so pull an active-low relay for a moment."""
                lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))

        factory = LGPIOFactory(_header_chip(lgpio))
        factory.pin_class = SteadyPin
        return factory


@contextmanager
def gpio_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        needs = "python3-lgpio, a user in the group gpio"
        fix = f"it needs {needs}, and pins that no other program holds"
        raise DeviceFault(str(error), part="GPIO", fix=fix) from error


def unwind_on_sigterm() -> None:
    """By default SIGTERM ends Python with no clean-up, and a Pi's pins then keep their level."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _header_chip(lgpio: Any) -> int:
    """Its number changes from one kernel to the next, and its label does not."""
    seen = []
    for device in sorted(DEVICES.glob("gpiochip*")):
        number = int(device.name.removeprefix("gpiochip"))
        try:
            handle = lgpio.gpiochip_open(number)
        except lgpio.error as error:
            seen.append(f"{device.name}: {error}")
            continue
        *_, label = lgpio.gpio_get_chip_info(handle)
        lgpio.gpiochip_close(handle)
        if label in HEADER_CHIPS:
            return number
        seen.append(f"{device.name}: {label}")
    raise OSError(f"no chip is the header's ({', '.join(seen) or 'there is none'})")


@contextmanager
def _scratch_folder() -> Iterator[None]:
    """Work in a folder that can be written, and then go back, so that relative paths keep their meaning."""
    # Under sudo, the folder may be one that this user cannot enter again.
    back = Path.cwd() if os.access(os.curdir, os.X_OK) else Path("/")
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        try:
            yield
        finally:
            os.chdir(back)
