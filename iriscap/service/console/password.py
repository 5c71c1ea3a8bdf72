"""The administrator's password, of which only a salted scrypt hash is kept."""

import hashlib
import hmac
import secrets
import unicodedata

from iriscap.errors import BadInput
from iriscap.service.console.folder import path_of, save

SHORTEST, LONGEST = 8, 256
_FILE = "password"
_SALT_BYTES = 16


def check(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise BadInput(f"The password must have {SHORTEST} to {LONGEST} characters, not {len(password)}.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in password):
        raise BadInput(
            "The password must be UTF-8 text without control characters, for a browser to send it."
        )
    return password


def store(password: str) -> None:
    salt = secrets.token_bytes(_SALT_BYTES)
    save(_FILE, salt + _stretch(check(password), salt))


def stored() -> bytes | None:
    """The salt and the hash, read afresh so that a new password holds at once."""
    try:
        return path_of(_FILE).read_bytes()
    except FileNotFoundError:
        return None


def matches(password: str, record: bytes) -> bool:
    return hmac.compare_digest(_stretch(password, record[:_SALT_BYTES]), record[_SALT_BYTES:])


def _stretch(password: str, salt: bytes) -> bytes:
    # Keyboards differ in how they compose accents.
    text = unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
    # Ten passes over 8 MB, rather than one over more than a small board can spare.
    return hashlib.scrypt(text, salt=salt, n=2**13, r=8, p=10, dklen=32)
