"""Names, in any script."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from anyascii import anyascii

from iriscap.errors import BadInput

MAX_LENGTH = 100
# These reorder the text around them, so that one name could pass for another in a list.
_DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
# People who lack these letters write either one plain letter for them, or these two.
_TWO_LETTERS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def clean_name(name: object) -> str:
    """One spelling for what keyboards and files give in several: composed accents and single spaces."""
    if not (cleaned := clean_text(name, "name", MAX_LENGTH)):
        raise BadInput(f"A name must have 1 to {MAX_LENGTH} characters, not 0.")
    if all(unicodedata.category(character) in ("Cf", "Zs") for character in cleaned):
        raise BadInput(f"The name {cleaned!a} has no visible character.")
    return cleaned


def clean_text(text: object, what: str, longest: int) -> str:
    """One line that is safe to show. It may be empty."""
    if not isinstance(text, str):
        raise BadInput(f"A {what} must be text, not {type(text).__name__}.")
    composed = unicodedata.normalize("NFC", text.replace("\ufeff", ""))
    cleaned = " ".join(word for word in composed.strip().split(" ") if word)
    if len(cleaned) > longest:
        raise BadInput(f"A {what} must have 1 to {longest} characters, not {len(cleaned)}.")
    for character in cleaned:
        if (
            unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
            or unicodedata.bidirectional(character) in _DIRECTION_CONTROLS
        ):
            raise BadInput(f"The {what} {cleaned!a} holds the control character {character!a}.")
    return cleaned


def clean_names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(map(clean_name, [names] if isinstance(names, str) else names))))


def plain(text: str) -> str:
    """Words in small Latin letters and digits, without accents or apostrophes: the form that is searched."""
    latin = text if text.isascii() else anyascii(text)
    return " ".join(re.findall("[a-z0-9]+", re.sub("['`]", "", latin.lower())))


def finder(query: str) -> Callable[[str], bool]:
    """Tells whether a text holds each word of the query, in any order, any case and plain spelling."""
    words, as_typed = plain(query).split(), unicodedata.normalize("NFC", query).casefold().strip()

    def finds(text: str) -> bool:
        folded = text.casefold()
        if as_typed in folded:
            return True
        spellings = plain(text).replace(" ", "")
        if (doubled := folded.translate(_TWO_LETTERS)) != folded:
            spellings += " " + plain(doubled).replace(" ", "")
        return bool(words) and all(word in spellings for word in words)

    return finds
