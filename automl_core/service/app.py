"""The routes behind their guards, and the one place where errors become responses."""

from importlib.metadata import version
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from automl_core.service import api, guards, pages
from automl_core.service.config import MEGABYTE
from automl_core.service.forms import in_fields
from automl_core.service.pages.rendering import page
from automl_core.service.refusals import REFUSED, explain
from automl_core.service.service import Service


def make_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="automl",
        summary="Upload a table, follow its search, and use its model.",
        description="Send the server's token as `Authorization: Bearer TOKEN`.",
        version=version("automl-core"),
        docs_url=None,  # these two pages load their scripts from another site
        redoc_url=None,
        root_path=service.config.root_path,
    )
    app.state.service = service
    app.include_router(api.router)
    app.include_router(pages.router)
    for kind in (*REFUSED, Exception):
        app.add_exception_handler(kind, _refusal)
    # A chunked body declares no length for the guard to refuse, so its bytes are counted.
    app.add_middleware(RequestBodyLimitMiddleware, service.config.max_upload * MEGABYTE)
    app.add_middleware(_guarded, service)
    return app


def _guarded(app: ASGIApp, service: Service) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in guards.HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        root = service.config.root_path
        if not f"{scope['path']}/".startswith(f"{root}/"):  # the proxy has taken it off
            scope["path"] = root + scope["path"]
        request, answer = Request(scope), app
        try:
            answer = guards.admit(request, service.config) or app
            if (request.method, scope["path"]) == ("POST", f"{root}/api/runs"):
                service.queue.check_room()  # now, rather than after a long upload
        except HTTPException as error:
            answer = await _refusal(request, error)
        await answer(scope, receive, send_with_headers)

    return guarded


async def _refusal(request: Request, error: Exception) -> Response:
    service = request.app.state.service
    refusal = explain(error, service.config)
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse(in_fields(refusal.problems), refusal.status, refusal.headers)
    came_from = urlsplit(request.headers.get("referer", ""))
    ours = came_from.netloc == request.headers.get("host") and came_from.scheme in ("http", "https")
    back = came_from.geturl() if ours else f"{service.config.root_path}/"
    return page(service, "refusal", refusal, back=back)
