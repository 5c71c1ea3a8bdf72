import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iriscap import BadInput, Template
from iriscap.template import Measures

TEMPLATE = Template(
    np.random.default_rng(0).integers(0, 2**64, (7, 256), np.uint64),
    Measures(25600, 19, 700, tuple(range(64))),
)
DATA = TEMPLATE.to_bytes()


def test_bytes_give_the_same_template_back():
    assert Template.from_bytes(DATA) == Template.from_bytes(bytearray(DATA)) == TEMPLATE


def test_another_encoder_is_named():
    with pytest.raises(BadInput, match="from encoder 99"):
        Template.from_bytes(DATA[:8] + (99).to_bytes(4, "little") + DATA[12:])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(DATA)), st.integers(0, 2 * len(DATA)), st.binary(max_size=20))
def test_any_damage_is_bad_input(start, length, replacement):
    damaged = DATA[:start] + replacement + DATA[start + length :]
    if damaged != DATA:
        with pytest.raises(BadInput):
            Template.from_bytes(damaged)


@pytest.mark.parametrize("words", [np.zeros((7, 255), np.uint64), np.zeros((7, 256)), None])
def test_wrong_words_never_reach_a_kernel(words):
    with pytest.raises(BadInput, match="shape"):
        Template(words)


def test_text_is_not_a_template():
    with pytest.raises(BadInput, match="not str"):
        Template.from_bytes("IRISCAPT")


def test_no_bits_show_in_a_log():
    assert repr(TEMPLATE) == "Template()"
