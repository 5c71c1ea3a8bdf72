"""A site's keys, and handing them to one reader alone. Keys are kept as hexadecimal text."""

import hashlib
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from iriscap.errors import BadInput
from iriscap.store.records import dump, load
from iriscap.store.sealing import KEY_BYTES, Broken, Seal, new_key


def new_secret() -> str:
    return new_key().hex()


@dataclass(frozen=True)
class Keys:
    secrets: tuple[str, ...] = field(repr=False)
    """The site key of each epoch, newest last. A door has only the newest."""
    signing: str | None = field(repr=False)
    """Only a station has it."""

    @property
    def seal(self) -> Seal:
        return Seal(bytes.fromhex(self.secrets[-1]))

    @property
    def seals(self) -> list[Seal]:
        return [Seal(bytes.fromhex(secret)) for secret in self.secrets]

    @property
    def verifying(self) -> str:
        return self._signer().public_key().public_bytes_raw().hex()

    def sign(self, message: bytes) -> bytes:
        return self._signer().sign(message)

    def rotated(self) -> "Keys":
        return Keys((*self.secrets, new_secret()), new_secret())

    def require_station(self) -> str:
        if self.signing is None:
            raise BadInput("Only an enrolment station can do this, and this reader is a door.")
        return self.signing

    def _signer(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(self.require_station()))


def require_signed(verifying: str, signature: bytes, message: bytes) -> None:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(verifying)).verify(signature, message)
    except InvalidSignature:
        raise Broken("no station signed it") from None


def public_key(private_key: str) -> str:
    return _private(private_key).public_key().public_bytes_raw().hex()


def wrap(keys: Keys, station: bool, reader_public_key: str) -> str:
    """What this kind of reader may know, sealed so that only its private key opens it."""
    keys = keys if station else Keys(keys.secrets[-1:], None)
    once = new_secret()
    sender = public_key(once)
    return sender + _shared(once, reader_public_key).close(dump(keys), sender + reader_public_key).hex()


def unwrap(wrapped: str, private_key: str) -> Keys:
    sender, sealed = wrapped[: 2 * KEY_BYTES], bytes.fromhex(wrapped[2 * KEY_BYTES :])
    return load(Keys, _shared(private_key, sender).open(sealed, sender + public_key(private_key)))


def _private(key: str) -> X25519PrivateKey:
    return X25519PrivateKey.from_private_bytes(bytes.fromhex(key))


def _shared(private_key: str, other_public_key: str) -> Seal:
    secret = _private(private_key).exchange(
        X25519PublicKey.from_public_bytes(bytes.fromhex(other_public_key))
    )
    return Seal(hashlib.sha256(secret).digest())
