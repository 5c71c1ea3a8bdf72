"""The routes that give or take a file: exports, a backup and a restore."""

import os
from collections.abc import Iterator
from functools import partial
from typing import IO, Annotated
from urllib.parse import unquote

import anyio
from fastapi import APIRouter, Body, Header, Request, Response
from fastapi.responses import StreamingResponse
from starlette.requests import ClientDisconnect

from iriscap.access import Register, Restored
from iriscap.access.audit import note, to_csv
from iriscap.errors import BadInput
from iriscap.service.console.gate import signed
from iriscap.service.console.transfers import Transfers
from iriscap.service.results import if_any

PIECE_BYTES = 1 << 20
PATIENCE_S = 30
"""For each piece of an upload, so that a browser that has gone to sleep holds up no later one."""

Text = Annotated[str, Body(embed=True)]


def file_routes(register: Register, transfers: Transfers) -> APIRouter:
    routes = APIRouter(prefix="/files", tags=["files"])

    @routes.post("/person", operation_id="export_person", response_class=Response)
    def export_person(request: Request, name: Text) -> Response:
        """One page of HTML with everything that is held about a person."""
        with signed(request):
            return Response(register.dossier(name), media_type="application/octet-stream")

    @routes.post("/log", operation_id="export_log", response_class=Response)
    def export_log(
        request: Request,
        name: Text = "",
        search: Text = "",
        since: Text = "",
        until: Text = "",
        outcome: Annotated[tuple[str, ...], Body()] = (),
        source: Text = "",
    ) -> Response:
        """Every line that fits, as CSV. The filters are those of `log`."""
        filters = if_any(name=name, search=search, since=since, until=until, outcome=outcome, source=source)
        lines = register.log(**filters)
        with signed(request):
            note(register.store, "export", reason=f"Lines of the log: {len(lines)}.")
        return Response(to_csv(lines).encode("utf-8-sig"), media_type="text/csv")

    @routes.post("/backup", operation_id="backup", response_class=Response)
    def backup(request: Request, passphrase: Text) -> Response:
        """The file that `iriscap backup` writes."""
        with signed(request):
            file = transfers.back_up(passphrase)
        length = {"Content-Length": str(os.fstat(file.fileno()).st_size)}
        return StreamingResponse(_read(file), headers=length, media_type="application/octet-stream")

    @routes.post("/restore", operation_id="restore")
    def restore(
        request: Request,
        passphrase: Annotated[str, Header(description="Percent-encoded UTF-8.")],
        content_length: Annotated[int, Header()],
    ) -> Restored:
        """The body is a backup. Its people, removals and log are restored, and its settings are not."""
        with signed(request):
            return transfers.restore(_received(request), content_length, unquote(passphrase))

    return routes


def _read(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, PIECE_BYTES), b"")


def _received(request: Request) -> Iterator[bytes]:
    body = request.stream()

    async def next_piece() -> bytes:
        with anyio.fail_after(PATIENCE_S):
            return await anext(body)

    try:
        yield from iter(partial(anyio.from_thread.run, next_piece), b"")
    except (ClientDisconnect, TimeoutError) as error:
        raise BadInput("The file did not arrive whole, so nothing was restored.") from error
