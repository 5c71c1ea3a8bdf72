"""The API's answers as HTTP responses."""

from collections.abc import Callable, Mapping
from http import HTTPStatus

from anyio import from_thread, move_on_after, to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from iriscap.errors import BadInput
from iriscap.service.caller import Caller
from iriscap.service.wire import Facts, Failure, line

STATUSES = {
    "bad_input": HTTPStatus.BAD_REQUEST,
    "retry": HTTPStatus.UNPROCESSABLE_ENTITY,
    "device_fault": HTTPStatus.SERVICE_UNAVAILABLE,
}
PATIENCE_S = 5
"""For each line of progress, so that a client that has stopped reading cannot hold the camera."""


class Refusal(HTTPException):
    """A request that never reaches the API."""


def of_answer(answer: Facts) -> Response:
    if "failure" in answer:
        return _json(answer, STATUSES[answer["failure"]["kind"]])
    return _json(answer["result"], HTTPStatus.OK)


def of_refusal(refusal: HTTPException) -> Response:
    headers = dict(refusal.headers or {})
    if refusal.status_code == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    return _json(Failure("refused", refusal.detail).as_answer(), refusal.status_code, headers)


class Lines(JSONResponse):
    """The socket's lines of JSON: progress as it comes, and then the answer. Hanging up ends the call."""

    media_type = "application/x-ndjson"

    def __init__(self, answer: Callable[[Caller], Facts], status_code: int = 200) -> None:
        super().__init__(None, status_code)
        del self.headers["content-length"]
        self._answer = answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_disconnected = Request(scope, receive).is_disconnected

        async def delivered(message: Facts, more: bool = True) -> bool:
            with move_on_after(PATIENCE_S):
                if not await is_disconnected():
                    await send({"type": "http.response.body", "body": line(message), "more_body": more})
                    return True
            return False

        def on_progress(progress: Facts) -> None:
            if not from_thread.run(delivered, {"progress": progress}):
                raise BadInput("the caller has gone")

        caller = Caller(on_progress, lambda: from_thread.run(is_disconnected))
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        await delivered(await to_thread.run_sync(self._answer, caller), more=False)


def _json(facts: Facts, status: int, headers: Mapping[str, str] | None = None) -> Response:
    return Response(line(facts), status, headers, "application/json")
