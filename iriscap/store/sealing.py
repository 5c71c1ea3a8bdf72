"""The register's key, and authenticated encryption under it."""

import hmac
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from iriscap.errors import DeviceFault
from iriscap.store.records import load

T = TypeVar("T")
KEY_FILE = "register.key"
KEY_BYTES = 32
_NONCE_BYTES = 12
_TAG_BYTES = 16


class Broken(Exception):
    """Sealed bytes were changed, moved to another place, or sealed under another key."""


class Seal:
    """ChaCha20-Poly1305, since a Pi 4 and older have no AES instructions.

    Sealed bytes open only at the `place` for which they were sealed.
    """

    def __init__(self, key: bytes) -> None:
        self._cipher = ChaCha20Poly1305(hmac.digest(key, b"seal", "sha256"))
        self._key = key

    def close(self, plain: bytes, place: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, place.encode())

    def open(self, sealed: object, place: str) -> bytes:
        if not isinstance(sealed, bytes) or len(sealed) < _NONCE_BYTES + _TAG_BYTES:
            raise Broken(place)
        try:
            return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], place.encode())
        except InvalidTag:
            raise Broken(place) from None

    def record(self, kind: type[T], sealed: object, place: str) -> T | None:
        """None if it does not open."""
        with suppress(Broken):
            return load(kind, self.open(sealed, place))
        return None

    def tag(self, name_digest: str) -> str:
        """Stands for a name in an index, and says nothing of it without the key."""
        return hmac.digest(self._tag_key, name_digest.encode(), "sha256")[:16].hex()

    @cached_property
    def _tag_key(self) -> bytes:
        return hmac.digest(self._key, b"tag", "sha256")


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def find_key(folder: Path) -> bytes | None:
    """The key in the folder's own file, or else in the systemd credential of the same name."""
    path = folder / KEY_FILE
    if path.exists():
        if path.stat().st_mode & 0o077:
            with suppress(OSError):  # a card that has turned read-only must still give its backup
                path.chmod(0o600)
    else:
        credentials = os.environ.get("CREDENTIALS_DIRECTORY")
        if not credentials or not (path := Path(credentials, KEY_FILE)).exists():
            return None
    key = path.read_bytes()
    if len(key) != KEY_BYTES:
        raise DeviceFault(f"{path} is not a register key: it has {len(key)} bytes, not {KEY_BYTES}.")
    return key
