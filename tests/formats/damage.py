"""Seeded damage to files, for fuzzing parsers."""

from hypothesis import settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


@st.composite
def damaged(draw, originals):
    """One of the files, with a few stretches overwritten, dropped or inserted. Headers are hit most."""
    data = bytearray(draw(st.sampled_from(originals)))
    patches = st.binary(max_size=4) | st.sampled_from([b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff"])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, 100) | st.integers(0, len(data)))
        patch = draw(patches)
        data[start : start + draw(st.just(len(patch)) | st.integers(0, len(data)))] = patch
    return bytes(data)
