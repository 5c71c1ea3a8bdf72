"""How the names of scans and sounds end. Knowing that takes none of the libraries that read them."""

SCANS = frozenset({".glb", ".obj", ".off", ".ply", ".stl", ".xyz"})
DEPTH_IMAGES = frozenset({".npy", ".pfm", ".pgm", ".png", ".tif", ".tiff"})
SOUNDS = frozenset({".sofa", ".wav"})
_STARTS = {b"ply": ".ply", b"RIFF": ".wav", b"\xff\xd8": ".jpg"}


def suffix_of_sample(content: bytes) -> str:
    """For a file that a register keeps of someone."""
    return next((suffix for start, suffix in _STARTS.items() if content.startswith(start)), ".png")
