"""A visitor who listens to the buzzer and does as it says."""

import math
from dataclasses import replace

from iriscap.device.panel import Signal
from iriscap.sim.device import Simulator

LISTEN_S = 0.1
REACTION_S = 0.25
STEP_MM = 20.0


class Visitor:
    """Moves whoever is before the simulator by one step for each hint, until told to leave.

    "Off centre" and "no eye" have no direction: the visitor then looks in the mirror, and steps towards
    its mark.
    """

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._since_ns = simulator.clock.now_ns()
        self._heard = 0
        self._present = True
        self._listen()

    def leave(self) -> None:
        self._present = False

    def _listen(self) -> None:
        if not self._present:
            return
        clock = self._simulator.clock
        signals = self._simulator.pins["buzzer"].history.signals(self._since_ns)
        if len(signals) > self._heard:
            self._heard = len(signals)
            clock.call_later(REACTION_S, lambda: self._obey(signals[-1]))
        clock.call_later(LISTEN_S, self._listen)

    def _obey(self, signal: Signal) -> None:
        if not self._present:
            return
        scene = self._simulator.scene
        distance_mm = scene.distance_mm or self._simulator.rig.ideal_distance_mm
        if signal is Signal.CLOSER:
            scene = replace(scene, distance_mm=distance_mm - STEP_MM)
        elif signal is Signal.FURTHER:
            scene = replace(scene, distance_mm=distance_mm + STEP_MM)
        elif signal in (Signal.OFF_CENTRE, Signal.NO_EYE):
            left = 1 - STEP_MM / max(math.hypot(*scene.offset_mm), STEP_MM)
            scene = replace(scene, offset_mm=(scene.offset_mm[0] * left, scene.offset_mm[1] * left))
        elif signal is Signal.HOLD_STILL:
            scene = replace(scene, speed_mm_s=scene.speed_mm_s / 3)
        self._simulator.scene = scene
