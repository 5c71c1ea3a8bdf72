"""What the console's tests share."""

import time

import httpx

PASSWORD = "correct horsé"
PATIENCE_S = 120


def browsing(url, **options):
    return httpx.Client(base_url=url, timeout=PATIENCE_S, trust_env=False, **options)


def sign_in(web):
    token = web.post("/session", json={"password": PASSWORD}).json()["token"]
    web.headers["Authorization"] = f"Bearer {token}"
    return web


def eventually(find):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
