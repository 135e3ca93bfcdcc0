"""What every request must pass, judged by its headers before its body is read."""

import secrets
from base64 import b64decode, b64encode
from hashlib import sha256
from pathlib import Path

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from automl_core.service.config import MEGABYTE, Config

SCRIPT = Path(__file__).with_name("templates").joinpath("page.js").read_text("utf-8")
"""The only script that a page may run."""

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    f"script-src 'sha256-{b64encode(sha256(SCRIPT.encode()).digest()).decode()}'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def admit(request: Request, config: Config) -> Response | None:
    """Raises unless the request may go on. The link that carries the token is answered here."""
    _check_site(request)
    if _equal(request.query_params.get("token", "").encode(), config.token):
        return _sign_in(request, config)
    _check_token(request, config)
    if int(request.headers.get("content-length", 0)) > config.max_upload * MEGABYTE:
        raise HTTPException(413)
    return None


def _check_site(request: Request) -> None:
    """Another site may link to a page, and nothing more. Programs send none of these headers."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        same = site in ("same-origin", "none")
    else:  # browsers send the above only to HTTPS and localhost
        origin = headers.get("origin")
        same = origin is None or origin.partition("://")[2] == headers.get("host")
    if not (same or (request.method == "GET" and headers.get("sec-fetch-dest") == "document")):
        raise HTTPException(403, "Another site cannot use this server. Open its own page.")


def _sign_in(request: Request, config: Config) -> Response:
    """Leaves a cookie in the token's place, so that no later address holds it."""
    response = RedirectResponse(f"{config.root_path}/", 303)
    secure = request.url.scheme == "https"
    response.set_cookie(
        *_cookie(config), path=config.root_path or "/", httponly=True, secure=secure
    )
    return response


def _cookie(config: Config) -> tuple[str, str]:
    """Its name and value. The servers of one host share their cookies, so each needs a name."""
    digest = sha256(config.token.encode()).hexdigest()
    return f"automl-{digest[:8]}", digest[8:]


def _check_token(request: Request, config: Config) -> None:
    """A program sends a bearer token. A browser sends the cookie, or asks for it as a password."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    given = value.encode("latin-1")
    if scheme.lower() == "basic":
        try:
            given = b64decode(given).partition(b":")[2]
        except ValueError:
            given = b""
    name, cookie = _cookie(config)
    if not (_equal(given, config.token) or _equal(request.cookies.get(name, "").encode(), cookie)):
        raise HTTPException(
            401,
            "This server needs its token. Open the link that it printed as it started, or give "
            "the token as the password, with any user name. A program sends "
            "`Authorization: Bearer TOKEN`.",
            {"WWW-Authenticate": 'Basic realm="automl", charset="UTF-8"'},
        )


def _equal(given: bytes, secret: str) -> bool:
    return secrets.compare_digest(given, secret.encode())
