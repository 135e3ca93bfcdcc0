"""The routes behind their guards, and the one place where errors become responses."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from automl_core.errors import AutoMLError
from automl_core.service import api, guards, pages
from automl_core.service.children import Crash
from automl_core.service.config import MEGABYTE
from automl_core.service.service import Service
from automl_core.store.database import DatabaseError


def make_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="automl",
        summary="Upload a table, follow its search, and use its model.",
        description="If the server has a token, send `Authorization: Bearer TOKEN`.",
        version=version("automl-core"),
        docs_url=None,  # these two pages load their scripts from another site
        redoc_url=None,
    )
    app.state.service = service
    app.include_router(api.router)
    app.include_router(pages.router)
    for kind in (HTTPException, RequestValidationError, AutoMLError, OSError):
        app.add_exception_handler(kind, _refusal)
    # A chunked body declares no length for the guard to refuse, so its bytes are counted.
    app.add_middleware(RequestBodyLimitMiddleware, service.config.max_upload * MEGABYTE)
    app.add_middleware(_guarded, service)
    return app


def _guarded(app: ASGIApp, service: Service) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(guards.HEADERS)
            await send(message)

        request, answer = Request(scope), app
        try:
            guards.admit(request, service.config)
            if (request.method, scope["path"]) == ("POST", "/api/runs"):
                service.queue.check_room()  # now, rather than after a long upload
        except HTTPException as error:
            answer = await _refusal(request, error)
        await answer(scope, receive, send_with_headers)

    return guarded


async def _refusal(request: Request, error: Exception) -> Response:
    status, message, headers = 422, str(error), None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        message = " ".join(f"{_field(e['loc'])}: {e['msg']}." for e in error.errors()[:5])
    elif isinstance(error, Crash):
        status = 500
    elif isinstance(error, DatabaseError):
        status = 503
    elif isinstance(error, OSError):
        status, message = 503, f"The server cannot do this now: {error.strerror}."
    if status == 413:
        limit = request.app.state.service.config.max_upload
        message = f"The upload is over this server's limit of {limit:,} MB. Send fewer rows."

    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": message}, status, headers)
    came_from = request.headers.get("referer", "")
    back = came_from if came_from.startswith(str(request.base_url)) else "/"
    return HTMLResponse(pages.render("refusal", message=message, back=back), status, headers)


def _field(location: tuple[str | int, ...]) -> str:
    return str(location[1] if len(location) > 1 else location[0])
