"""What a door's role, a door's keys and write access to the database do not allow."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from iriscap import BadInput, DeviceFault
from iriscap.store.records import Codes
from iriscap.store.sealing import Broken
from tests.access.visitors import enrol, eyes, fresh, names

psycopg = pytest.importorskip("psycopg", reason="a site needs the `site` extra")
from iriscap.site import admin, keys, records, server, sync  # noqa: E402
from iriscap.site.link import write_rosters  # noqa: E402
from iriscap.site.membership import Membership  # noqa: E402
from iriscap.site.roster import SignedRoster  # noqa: E402

pytestmark = pytest.mark.long


def announce(site):
    """Have readers look at every record again."""
    site.sql(
        "UPDATE iriscap.records SET change = change + 1000; UPDATE iriscap.head SET change = change + 1000"
    )


def test_a_doors_role_reads_people_adds_to_the_log_and_nothing_else(site):
    connection = site.link(site.add("door-1")).connection
    for statement in (
        "INSERT INTO iriscap.records VALUES ('id', 99, '', '', '')",
        "UPDATE iriscap.records SET body = NULL",
        "DELETE FROM iriscap.records",
        "DELETE FROM iriscap.rosters",
        "SELECT FROM iriscap.head FOR UPDATE",
        "SELECT FROM iriscap.audit",
        "DELETE FROM iriscap.audit",
        "INSERT INTO iriscap.audit (role, id, epoch, line) VALUES ('another', 'id', 0, '')",
        "SELECT FROM iriscap.readers",
        "SELECT iriscap.add_reader(true, 'password')",
        "SELECT iriscap.drop_reader('another')",
        "CREATE TABLE iriscap.mine ()",
        "CREATE TEMPORARY TABLE mine ()",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            connection.execute(statement)


def test_the_server_holds_no_name_or_picture(site):
    enrol(site.station, 1)
    site.sync(site.station)
    rows = [row for table in ("records", "audit", "rosters") for row in site.sql(f"TABLE iriscap.{table}")]
    everything = b"".join(
        cell if isinstance(cell, bytes) else str(cell).encode() for row in rows for cell in row
    )
    assert len(everything) > 10_000
    assert b"visitor-1" not in everything
    assert b"\x89PNG" not in everything


def test_a_doors_keys_with_write_access_enrol_nobody(site):
    stolen, door = site.link(site.add("stolen")).membership, site.add("door-1")
    own_keys = replace(stolen.keys, signing=keys.new_secret())
    outside = site.open("outside")
    enrol(outside, 1)
    person = outside.person("visitor-1")
    with psycopg.connect(site.url) as owner:
        roster = replace(stolen.roster, version=99, verifying_key=own_keys.verifying)
        write_rosters(owner, (*stolen.rosters, SignedRoster.of(roster, own_keys)))
        records.write_person(
            owner, own_keys, person, records.Body(outside.store.people.samples(person.id), Codes("", b"", []))
        )
    assert "no station signed it" in site.sync(door).hold_up
    assert not site.sync(site.station, door).hold_up
    admin.rotate(site.link())
    assert names(door) == names(site.station) == names(site.add("door-2")) == []


def test_samples_cannot_be_exchanged_under_a_signed_header(site):
    enrol(site.station, 1, 2)
    site.sync(site.station)
    site.sql("UPDATE iriscap.records SET body = (SELECT body FROM iriscap.records ORDER BY change LIMIT 1)")
    assert names(site.add("door-1")) == ["visitor-1"]


@pytest.mark.parametrize("since", ["removed", "regrouped", "enrolled afresh"])
def test_an_older_signed_record_is_refused_and_mended(site, since):
    door = site.add("door-1")
    enrol(site.station, 1)
    site.sync(site.station, door)
    site.sql("CREATE TABLE old AS TABLE iriscap.records")
    if since == "regrouped":
        site.station.set_groups("visitor-1", ["lab"])
    else:
        site.station.remove("visitor-1")
    if since == "enrolled afresh":
        site.station.enrol("visitor-1", eyes(2))
    site.sync(site.station, door)
    site.sql("DELETE FROM iriscap.records; INSERT INTO iriscap.records TABLE old")
    announce(site)
    site.sync(door)
    assert not door.identify(fresh(1))
    site.sync(site.station)
    assert site.add("door-2").people() == site.station.people()


def test_a_revoked_reader_is_shut_out_and_its_keys_open_nothing(site):
    enrol(site.station, 1)
    site.sync(site.station)
    revoked, asleep = site.add("revoked", station=True), site.add("asleep")
    link = site.link(revoked)
    admin.revoke(site.link(), "revoked")
    with pytest.raises(DeviceFault, match="revoked"):
        sync.sync(revoked, link)
    with pytest.raises(DeviceFault, match="not in step"):
        revoked.identify(fresh(1))
    with pytest.raises(DeviceFault, match="revoked"):
        site.link(revoked)
    ((id, header),) = site.sql("SELECT id, header FROM iriscap.records")
    with pytest.raises(Broken):
        link.membership.keys.seal.open(header, f"record {id}")
    assert site.link().membership.roster.verifying_key != link.membership.keys.verifying

    admin.rotate(site.link())
    site.invite("later")
    enrol(site.station, 2)
    site.sync(site.station, asleep)
    assert names(asleep) == ["visitor-1", "visitor-2"]


def test_mistakes_of_an_administrator(site):
    site.invite("door-1")
    for mistake, message in (
        (lambda: admin.revoke(site.link(), "station"), "itself"),
        (lambda: admin.revoke(site.link(), "door-9"), "no reader named"),
        (lambda: admin.invite(site.link(), "door-1", site.folder / "again"), "already has a reader"),
        (lambda: site.invite("door-1"), "exists already"),
        (lambda: admin.init(site.station.store, site.url, "again"), "already belongs"),
        (lambda: admin.init(site.open("other").store, site.url, "other"), "already holds a site"),
        (lambda: admin.init(site.open("other").store, "not a URL", "other"), "not of the form"),
        (lambda: Membership.read(site.folder / "station" / "register.key"), "not a valid invitation"),
        (lambda: replace(site.link().membership, offline_hours=float("inf")), "finite"),
    ):
        with pytest.raises(BadInput, match=message):
            mistake()


@pytest.mark.parametrize("server_part", ["db.example/site", "localhost,db.example/site", "/site"])
def test_tls_is_required_off_loopback(server_part):
    """These addresses are only parsed."""
    assert server.tls_mode(server.parse_url(f"postgresql://{server_part}")[0]) == "verify-full"
    for mode in ("disable", "allow", "prefer"):
        with pytest.raises(BadInput, match="TLS is required"):
            server.parse_url(f"postgresql://{server_part}?sslmode={mode}")


def certificate():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return builder.sign(key, hashes.SHA256()).public_bytes(pem), private


def test_an_invitation_carries_the_servers_certificate(site, postgres, monkeypatch):
    public, private = certificate()
    right, wrong = postgres.write("right.crt", public), postgres.write("wrong.crt", certificate()[0])
    postgres.stop()
    postgres.start("ssl=on", f"ssl_cert_file={right}", f"ssl_key_file={postgres.write('key', private)}")
    url = f"{site.url}?sslmode=verify-full&sslrootcert="
    assert site.link(site.add("door-1", url=f"{url}{right}")).connection.pgconn.ssl_in_use
    with pytest.raises(DeviceFault, match="certificate verify failed"):
        site.add("door-2", url=f"{url}{wrong}")

    # psycopg's own OpenSSL does not know where the system keeps its authorities. Python's does.
    monkeypatch.setattr(server.ssl, "get_default_verify_paths", lambda: SimpleNamespace(cafile=str(right)))
    assert site.link(site.add("door-3", url=f"{url}system")).connection.pgconn.ssl_in_use
    with pytest.raises(BadInput, match="needs verify-full"):
        server.parse_url(f"{site.url}?sslmode=verify-ca&sslrootcert=system")


def test_time_limits_are_set_without_the_start_up_options_that_poolers_refuse(site):
    connection = site.link().connection
    assert connection.info.options == ""
    assert server.one(connection, "SHOW idle_in_transaction_session_timeout") == "1min"
