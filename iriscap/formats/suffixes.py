"""How the names of scans and sounds end. Knowing that takes none of the libraries that read them."""

SCANS = frozenset({".glb", ".obj", ".off", ".ply", ".stl", ".xyz"})
DEPTH_IMAGES = frozenset({".npy", ".pfm", ".pgm", ".png", ".tif", ".tiff"})
SOUNDS = frozenset({".sofa", ".wav"})


def suffix_of_sample(content: bytes) -> str:
    """For the file that a register keeps of an ear or a face."""
    return ".ply" if content.startswith(b"ply") else ".wav" if content.startswith(b"RIFF") else ".png"
