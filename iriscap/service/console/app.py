"""The routes: the page, the sign-in, the state, and one for each call of the `Api`, from its signature."""

import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Body, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from iriscap.errors import BadInput, Error
from iriscap.service.api import CALLS, Api
from iriscap.service.caller import PATIENT, Caller
from iriscap.service.console import password, replies
from iriscap.service.console.files import file_routes
from iriscap.service.console.gate import Gate, signed, token_of
from iriscap.service.console.sessions import Sessions
from iriscap.service.console.state import state_lines
from iriscap.service.console.transfers import Transfers
from iriscap.service.results import Stored
from iriscap.service.views import EnrolmentView
from iriscap.service.wire import Facts, Failure

STATIC = Path(__file__).with_name("static")
READ_ONLY = ("status", "people", "log", "today")
_FAILED = {"application/json": {"schema": {"$ref": "#/components/schemas/Failed"}}}
FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"content": _FAILED, "description": "400 bad input, 401 not signed in, 422 no usable eye"},
    503: {"content": _FAILED, "description": "A device fault"},
}


class Failed(BaseModel):
    failure: Failure


class EnrolmentLine(BaseModel):
    """Each line has one of these. The last has the result or the failure."""

    progress: EnrolmentView | None = None
    result: Stored | None = None
    failure: Failure | None = None


class Credentials(BaseModel):
    name: str = Field(default="", description="Leave it out for the shared password.")
    password: str


class Session(BaseModel):
    token: str


class SignInState(BaseModel):
    locked: bool
    signed_in: bool
    name: str | None = Field(description="Whose session it is.")
    why: str = Field(description="Why the token that was sent no longer holds.")
    asks_name: bool = Field(description="Whether any administrator has a password of their own.")


def make_app(api: Api, sessions: Sessions, hosts: Collection[str], is_serving: Callable[[], bool]) -> ASGIApp:
    """`hosts` are the names that it answers to, besides loopback's and its own address."""
    # FastAPI's own pages for the document load their scripts from outside.
    app = FastAPI(title="iriscap", openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.include_router(_session_routes(sessions))
    transfers, bearer = Transfers(api.reader), [Depends(HTTPBearer())]
    app.include_router(file_routes(api.reader.register, transfers), dependencies=bearer, responses=FAILURES)
    for method in CALLS:
        if method != "record":  # It would leave a file of faces on the reader.
            _add_call(app, api, method)

    @app.get("/state", operation_id="state", tags=["reader"], dependencies=bearer, response_class=Response)
    def state(request: Request) -> Response:
        """Lines of JSON, each with the `status` as its progress, until the session or the service ends."""
        token = token_of(request.headers)
        lines = state_lines(api, transfers, lambda: is_serving() and sessions.admits(token))
        return StreamingResponse(lines, media_type=replies.Lines.media_type)

    @app.exception_handler(Error)
    async def fail(_: Request, error: Error) -> Response:
        return replies.of_answer(Failure.of(error).as_answer())

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, refusal: HTTPException) -> Response:
        return replies.of_refusal(refusal)

    @app.exception_handler(RequestValidationError)
    async def explain(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return await fail(request, BadInput(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"))

    return Gate(app, sessions, hosts)


def _session_routes(sessions: Sessions) -> APIRouter:
    routes = APIRouter(prefix="/session", tags=["session"])

    @routes.get("", operation_id="standing")
    def standing(request: Request) -> SignInState:
        """The console is locked while it has no password."""
        token, names, name, why = token_of(request.headers), set(password.everyone()), None, ""
        try:
            name = sessions.holder(token)
        except replies.Refusal as refusal:
            why = refusal.detail if token else ""
        asks_name = bool(names - {password.SHARED})
        return SignInState(locked=not names, signed_in=bool(name), name=name, why=why, asks_name=asks_name)

    @routes.post("", operation_id="sign_in", responses={"4XX": {"model": Failed}})
    def sign_in(credentials: Credentials, request: Request) -> Session:
        """Gives the bearer token for every other call. 401 for a wrong password, and 429 after several."""
        client, _ = request.scope["client"]
        return Session(token=sessions.sign_in(credentials.password, client, credentials.name))

    @routes.delete("", operation_id="sign_out", status_code=204)
    def sign_out(request: Request) -> None:
        sessions.sign_out(token_of(request.headers))

    return routes


def answer_type(method: str) -> Any:
    return EnrolmentLine if method == "enrol" else get_type_hints(getattr(Api, method))["return"]


def _add_call(app: FastAPI, api: Api, method: str) -> None:
    streams = answer_type(method) is EnrolmentLine
    source = Query() if method in READ_ONLY else Body()

    def endpoint(request: Request, arguments: BaseModel | None = None) -> Response:
        def answer(caller: Caller = PATIENT) -> Facts:
            with signed(request):
                return api.answer(method, dict(arguments or {}), caller)

        return replies.Lines(answer) if streams else replies.of_answer(answer())

    endpoint.__annotations__["arguments"] = Annotated[_arguments_of(api, method), source]
    app.add_api_route(
        f"/api/{method}",
        endpoint,
        methods=["GET" if method in READ_ONLY else "POST"],
        name=method,
        operation_id=method,
        tags=["reader"],
        description=inspect.getdoc(getattr(api, method)),
        dependencies=[Depends(HTTPBearer())],  # For the document: the gate has checked the token.
        response_class=replies.Lines if streams else JSONResponse,
        responses={200: {"model": answer_type(method)}} | FAILURES,
    )


def _arguments_of(api: Api, method: str) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(getattr(api, method)).parameters.items()
        if name != "caller"
    }
    title = f"{method.title().replace('_', '')}Arguments"
    return create_model(title, __config__=ConfigDict(extra="forbid"), **fields)
