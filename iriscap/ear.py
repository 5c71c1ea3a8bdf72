"""Ear recognition. It is far weaker than the iris, and has no liveness check."""

from iriscap.formats.sounds import Sound
from iriscap.traits.ear import EAR
from iriscap.traits.ear.acoustic.live import listen
from iriscap.traits.ear.acoustic.probe import impulse_response, probe_sound
from iriscap.traits.ear.learned import detect

__all__ = [
    "Sound",
    "adapt",
    "detect",
    "distances",
    "encode",
    "impulse_response",
    "listen",
    "probe_sound",
    "threshold",
]
adapt = EAR.adapt
encode = EAR.encode
distances = EAR.distances
threshold = EAR.threshold
