"""Names, in any script."""

import unicodedata
from collections.abc import Iterable

from iriscap.errors import BadInput

MAX_LENGTH = 100
# These reorder the text around them, so that one name could pass for another in a list.
_DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def clean_name(name: object) -> str:
    """One spelling for what keyboards and files give in several: composed accents and single spaces."""
    if not isinstance(name, str):
        raise BadInput(f"A name must be text, not {type(name).__name__}.")
    text = unicodedata.normalize("NFC", name.replace("\ufeff", ""))
    cleaned = " ".join(word for word in text.strip().split(" ") if word)
    if not 0 < len(cleaned) <= MAX_LENGTH:
        raise BadInput(f"A name must have 1 to {MAX_LENGTH} characters, not {len(cleaned)}.")
    for character in cleaned:
        if (
            unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
            or unicodedata.bidirectional(character) in _DIRECTION_CONTROLS
        ):
            raise BadInput(f"The name {cleaned!a} holds the control character {character!a}.")
    if all(unicodedata.category(character) in ("Cf", "Zs") for character in cleaned):
        raise BadInput(f"The name {cleaned!a} has no visible character.")
    return cleaned


def clean_names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(map(clean_name, [names] if isinstance(names, str) else names))))
