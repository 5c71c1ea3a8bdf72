"""What the console refuses, through a real server on loopback."""

import socket
import ssl
from contextlib import ExitStack

import httpx
import pytest

from iriscap import BadInput
from iriscap.service.api import CALLS, Api
from iriscap.service.console import certificate, folder, password
from iriscap.service.console.gate import LONGEST_BODY
from iriscap.service.console.server import MOST_CONNECTIONS, serving
from iriscap.service.console.settings import Endpoint
from tests.service.console.clients import PASSWORD, PATIENCE_S, browsing, sign_in


def statuses_of_every_route(web):
    paths = [f"/api/{name}" for name in (*CALLS, "openapi.json", "people/", "unknown")]
    paths += ["/docs", "/state", *(f"/files/{kind}" for kind in ("person", "log", "backup", "restore"))]
    return {web.request(verb, path).status_code for path in paths for verb in ("GET", "POST", "DELETE")}


def test_without_a_password_it_is_locked_and_says_how(stranger):
    assert stranger.get("/session").json().items() >= {"locked": True, "signed_in": False}.items()
    for attempt in ("", "admin"):
        refusal = stranger.post("/session", json={"password": attempt})
        assert refusal.status_code == 401 and "iriscap setup" in refusal.text
    assert statuses_of_every_route(stranger) == {401}


def test_every_route_needs_a_session(admin, stranger):
    stranger.headers["Authorization"] = "Bearer guessed"
    assert statuses_of_every_route(stranger) == {401}
    assert stranger.get("/static/%2e%2e/password.py").status_code == 404
    assert admin.get("/api/people").json() == {"people": []}
    assert admin.delete("/session").status_code == 204
    assert admin.get("/api/people").status_code == 401


def test_sign_in_is_limited_whatever_the_client_says_of_its_address(admin, stranger):
    replies = [
        stranger.post("/session", json={"password": "wrong"}, headers={"X-Forwarded-For": forwarded})
        for forwarded in ("192.0.2.1", "127.0.0.1") * 3
    ]
    assert [reply.status_code for reply in replies] == [401] * 5 + [429]
    assert admin.get("/api/status").status_code == 200


def test_other_sites_and_foreign_hosts_are_refused_even_with_a_session(admin, console):
    def status(path, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return admin.post(
            path, json={"password": PASSWORD} if path == "/session" else {}, headers=headers
        ).status_code

    for path in ("/api/unlock", "/session"):
        for origin in ("http://other.example", "null", f"http://127.0.0.1:{console.port + 1}"):
            assert status(path, origin=origin) == 403
        assert status(path, sec_fetch_site="cross-site") == status(path, sec_fetch_site="same-site") == 403
    for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", ""):
        assert status("/api/unlock", host=host, origin=f"http://{host}") == 400
        assert admin.get("/", headers={"Host": host}).status_code == 400
    assert admin.get("/api/log").json() == {"lines": []}
    for tunnel in ("localhost:9000", "[::1]:9000"):
        assert (
            status("/api/unlock", host=tunnel, origin=f"http://{tunnel}", sec_fetch_site="same-origin") == 200
        )


def test_large_and_unmeasured_requests_are_refused(stranger):
    assert stranger.post("/session", json={"password": "x" * LONGEST_BODY}).status_code == 413
    assert stranger.post("/session", content=iter([b"{}"])).status_code == 411


def test_no_answer_may_be_framed_cached_or_load_from_outside(admin, stranger):
    for reply in (stranger.get("/"), stranger.get("/api/log"), admin.get("/api/log")):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
        assert reply.headers["cache-control"] == "no-store"


def test_idle_connections_make_way_for_new_ones(console, stranger):
    with ExitStack() as held:
        place = (console.address, console.port)
        idle = [
            held.enter_context(socket.create_connection(place, PATIENCE_S)) for _ in range(MOST_CONNECTIONS)
        ]
        assert stranger.get("/").status_code == 200
        assert idle[0].recv(1) == b""


def test_only_loopback_goes_without_tls():
    assert Endpoint().address == "127.0.0.1"
    addresses = ("127.0.0.1", "::1", "0.0.0.0", "::", "192.0.2.1")
    assert [Endpoint(address).needs_tls for address in addresses] == [False, False, True, True, True]


def test_with_tls_it_needs_a_certificate_and_answers_to_the_names_in_it(running_reader, monkeypatch):
    monkeypatch.setattr(Endpoint, "needs_tls", True)  # So that the test stays on loopback.
    with pytest.raises(BadInput, match="needs a certificate"), serving(Api(running_reader), Endpoint(port=0)):
        pass
    password.store(PASSWORD)
    folder.save(certificate.FILE, certificate.self_signed(["door.example", "127.0.0.1"]))
    trust = ssl.create_default_context(cafile=folder.path_of(certificate.FILE))
    with (
        serving(Api(running_reader), Endpoint(port=0)) as console,
        browsing(console.url, verify=trust) as web,
    ):
        assert console.url.startswith("https:")
        assert sign_in(web).get("/api/people", headers={"Host": "door.example"}).status_code == 200
        assert web.get("/api/people", headers={"Host": "other.example"}).status_code == 400
        with pytest.raises(httpx.TransportError):
            web.get(console.url.replace("https", "http"))
