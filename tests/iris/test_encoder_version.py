"""Stored codes are trusted for as long as ENCODER_VERSION stays the same, so the bits must too.

The fixtures are of simulated people. Each folder holds templates that an earlier encoder made of them.
"""

from hashlib import sha256
from pathlib import Path

import pytest

from iriscap import Template, compare, encode
from iriscap.template import ENCODER_VERSION

FIXTURES = Path(__file__).parent / "fixtures"
IMAGES = [FIXTURES / "eye-1.png", FIXTURES / "eye-2.png"]
PINNED = (3, ["1c4d9608ebd82c7c", "a0c4808528b499c8"])


def test_the_bits_change_only_with_the_version():
    digests = [sha256(encode(image).to_bytes()).hexdigest()[:16] for image in IMAGES]
    assert (ENCODER_VERSION, digests) == PINNED, "other bits need a new ENCODER_VERSION, and then new digests"


@pytest.mark.parametrize("saved", sorted(FIXTURES.glob("encoder-*/*")), ids=lambda path: path.parent.name)
def test_a_saved_template_matches_its_eye_and_no_other(saved):
    template = Template.from_bytes(saved.read_bytes())
    assert [image.stem for image in IMAGES if compare(template, encode(image))] == [saved.stem]
    assert Template.from_bytes(template.to_bytes()) == template
