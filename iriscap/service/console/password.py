"""The administrators' passwords, of which only salted scrypt hashes are kept."""

import hashlib
import hmac
import json
import secrets
import unicodedata
from contextlib import suppress

from iriscap.access.names import clean_name
from iriscap.errors import BadInput
from iriscap.service.console.folder import path_of, save

SHORTEST, LONGEST = 8, 256
SHARED = "administrator"
"""The name of whoever signs in without one."""
_SHARED_FILE, _NAMED_FILE = "password", "administrators.json"
_SALT_BYTES = 16


def check(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise BadInput(f"The password must have {SHORTEST} to {LONGEST} characters, not {len(password)}.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in password):
        raise BadInput(
            "The password must be UTF-8 text without control characters, for a browser to send it."
        )
    return password


def store(password: str, name: str = SHARED) -> None:
    """Add an administrator, or change their password."""
    salt = secrets.token_bytes(_SALT_BYTES)
    record, name = salt + _stretch(check(password), salt), spelling_of(name)
    if name == SHARED:
        save(_SHARED_FILE, record)
    else:
        _save_named(_named() | {name: record})


def remove(name: str) -> None:
    if name == SHARED:
        path_of(_SHARED_FILE).unlink()
    else:
        _save_named({other: record for other, record in _named().items() if other != name})


def everyone() -> dict[str, bytes]:
    """Each administrator's salt and hash, read afresh so that a new password holds at once."""
    with suppress(FileNotFoundError):
        return {SHARED: path_of(_SHARED_FILE).read_bytes()} | _named()
    return _named()


def spelling_of(name: str) -> str:
    """An administrator's name as it is kept, since a phone's keyboard changes its case."""
    name = clean_name(name)
    return next((known for known in (SHARED, *_named()) if known.casefold() == name.casefold()), name)


def matches(password: str, record: bytes) -> bool:
    return hmac.compare_digest(_stretch(password, record[:_SALT_BYTES]), record[_SALT_BYTES:])


def _named() -> dict[str, bytes]:
    """A damaged file admits nobody, and the next `setup --admin` replaces it."""
    with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
        stored = json.loads(path_of(_NAMED_FILE).read_bytes())
        return {name: bytes.fromhex(record) for name, record in stored.items()}
    return {}


def _save_named(records: dict[str, bytes]) -> None:
    save(_NAMED_FILE, json.dumps({name: record.hex() for name, record in records.items()}).encode())


def _stretch(password: str, salt: bytes) -> bytes:
    # Keyboards differ in how they compose accents.
    text = unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
    # Ten passes over 8 MB, rather than one over more than a small board can spare.
    return hashlib.scrypt(text, salt=salt, n=2**13, r=8, p=10, dklen=32)
