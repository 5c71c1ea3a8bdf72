"""The console's TLS certificate and its key, in one file so that they can never be out of step."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from socket import gethostname

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from iriscap.errors import BadInput
from iriscap.formats.files import opened
from iriscap.service.console.folder import path_of

FILE = "tls.pem"
LIFETIME = timedelta(days=825)
"""The longest that Apple's systems accept."""
RENEW_WITHIN = timedelta(days=30)
_SUBJECT = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "iriscap console")])


def own_names() -> list[str]:
    """What this machine is called on its network. Raspberry Pi OS announces the first by mDNS."""
    name = gethostname().lower()
    return [f"{name.partition('.')[0]}.local", name]


def self_signed(hosts: Iterable[str]) -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    names = x509.SubjectAlternativeName([_general_name(host) for host in sorted(set(hosts))])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(_SUBJECT)
        .issuer_name(_SUBJECT)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start := now - timedelta(days=1))
        .not_valid_after(start + LIFETIME)
        .add_extension(names, critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(Encoding.PEM) + private


def adopted(chain_file: Path, key_file: Path) -> bytes:
    """The builder's own certificate, with any intermediates after it, and its key."""
    chain = _chain(chain_file)
    with opened(key_file) as file:
        try:
            key = serialization.load_pem_private_key(file.read(), None)
        except (ValueError, TypeError):
            raise BadInput("this is not a PEM key without a passphrase") from None
    if key.public_key() != chain[0].public_key():
        raise BadInput(f"{key_file} is not the key of {chain_file}.")
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())
    return b"".join(link.public_bytes(Encoding.PEM) for link in chain) + private


def stored() -> x509.Certificate:
    if not path_of(FILE).exists():
        raise BadInput("Beyond loopback the console needs a certificate: run `iriscap setup`.")
    return _chain(path_of(FILE))[0]


def renewal(address: str, more_hosts: Collection[str]) -> bytes | None:
    """A self-signed certificate, unless the stored one still serves this machine or is the builder's own."""
    addresses = [] if ip_address(address).is_unspecified else [address]
    hosts = [*own_names(), "localhost", *addresses, *more_hosts]
    try:
        current = stored()
    except BadInput:
        return self_signed(hosts)
    if current.subject != _SUBJECT:
        if more_hosts:
            raise BadInput(
                f"No name can be added to your own certificate: replace it, or delete {path_of(FILE)}."
            )
        return None
    known, wanted = hosts_of(current), {str(_general_name(host).value) for host in hosts}
    lasts = current.not_valid_after_utc - datetime.now(UTC) > RENEW_WITHIN
    return None if lasts and wanted <= known else self_signed(known | wanted)


def hosts_of(certificate: x509.Certificate) -> set[str]:
    try:
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return set()
    return {str(name.value).lower() for name in names if isinstance(name, x509.DNSName | x509.IPAddress)}


def likeliest_host() -> str:
    """The name by which to send a builder to a console that listens on every address."""
    hosts, own = hosts_of(stored()), own_names()[0]
    return own if own in hosts else min((host for host in hosts if "*" not in host), default=own)


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex(":").upper()


def _chain(path: Path) -> list[x509.Certificate]:
    with opened(path) as file:
        try:
            return x509.load_pem_x509_certificates(file.read())
        except ValueError:
            raise BadInput("this is not a PEM certificate") from None


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        if host.isascii() and all(
            label.replace("-", "").replace("_", "").isalnum() for label in host.split(".")
        ):
            return x509.DNSName(host.lower())
        raise BadInput(f"{host!r} is neither an IP address nor a host name, such as door.example.") from None
