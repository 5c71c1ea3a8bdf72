"""A card as the bits that an access panel expects: parity, facility, number, parity."""

from iriscap.config import CARD_FIELDS
from iriscap.errors import BadInput


def require_fit(number: int, bits: int) -> None:
    _, number_bits = CARD_FIELDS[bits]
    if not 0 <= number < 2**number_bits:
        raise BadInput(f"A {bits}-bit card has a number from 0 to {2**number_bits - 1}.")


def card_data(facility: int, number: int, bits: int) -> bytes:
    """First bit first, and padded with zeros to whole bytes."""
    require_fit(number, bits)
    facility_bits, number_bits = CARD_FIELDS[bits]
    payload = f"{facility:0{facility_bits}b}{number:0{number_bits}b}"
    half = (len(payload) + 1) // 2  # Of an odd length, both halves take the middle bit.
    even, odd = payload[:half].count("1") % 2, 1 - payload[-half:].count("1") % 2
    return (int(f"{even}{payload}{odd}", 2) << -bits % 8).to_bytes((bits + 7) // 8)
