import pytest

from iriscap import BadInput
from iriscap.outputs.wiegand import card_data


@pytest.mark.parametrize(
    ("facility", "number", "bits"),
    [
        (90, 324, "0 01011010 0000000101000100 0"),
        (0, 0, "0 00000000 0000000000000000 1"),
        (0, 0x1000, "1 00000000 0001000000000000 1"),
        (0, 0x0800, "0 00000000 0000100000000000 0"),
        (1, 65535, "1 0000000000000001 1111111111111111 1"),
        (0, 1 << 17, "1 0000000000000000 0100000000000000000 0"),  # The bit that both parities cover.
    ],
)
def test_a_card_has_its_fields_and_parities(facility, number, bits):
    bits = bits.replace(" ", "")
    data = card_data(facility, number, len(bits))
    assert len(data) == (len(bits) + 7) // 8
    assert "".join(f"{byte:08b}" for byte in data) == bits.ljust(8 * len(data), "0")


@pytest.mark.parametrize("number", [-1, 65536])
def test_a_number_is_never_cut_down_to_someone_elses(number):
    with pytest.raises(BadInput, match="0 to 65535"):
        card_data(0, number, 26)
