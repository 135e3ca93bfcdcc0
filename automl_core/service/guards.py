"""What every request must pass, judged by its headers before its body is read."""

import ipaddress
import re
import secrets
from base64 import b64decode, b64encode
from hashlib import sha256
from pathlib import Path

from fastapi import HTTPException, Request

from automl_core.service.config import MEGABYTE, Config

SCRIPT = Path(__file__).with_name("templates").joinpath("progress.js").read_text("utf-8")
"""The only script that a page may run."""

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    f"script-src 'sha256-{b64encode(sha256(SCRIPT.encode()).digest()).decode()}'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def admit(request: Request, config: Config) -> None:
    if config.token is None:
        _check_host(request)
    _check_site(request)
    if config.token is not None:
        _check_token(request, config.token)
    if int(request.headers.get("content-length", 0)) > config.max_upload * MEGABYTE:
        raise HTTPException(413)


def is_loopback(host: str) -> bool:
    """By spelling alone: any other name could be made to resolve to this machine."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _check_host(request: Request) -> None:
    """A site that points its own name at this machine is, to a browser, the same site."""
    name = re.sub(r":\d*$", "", request.headers.get("host", "")).strip("[]").lower()
    if not is_loopback(name):
        raise HTTPException(
            403, "Without a token this server answers only to localhost. Use that name."
        )


def _check_site(request: Request) -> None:
    """Another site may link to a page, and nothing more. Programs send none of these headers."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        own = site in ("same-origin", "none")
    else:  # browsers send the above only to HTTPS and localhost
        origin = headers.get("origin")
        own = origin is None or origin.partition("://")[2] == headers.get("host")
    if not (own or (request.method == "GET" and headers.get("sec-fetch-dest") == "document")):
        raise HTTPException(403, "Another site cannot use this server. Open its own page.")


def _check_token(request: Request, token: str) -> None:
    """A program sends it as a bearer token. A browser asks its user for it, as a password."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    given = value.encode("latin-1")
    if scheme.lower() == "basic":
        try:
            given = b64decode(given).partition(b":")[2]
        except ValueError:
            given = b""
    if not secrets.compare_digest(given, token.encode()):
        raise HTTPException(
            401,
            "This server needs its token. Send `Authorization: Bearer TOKEN`, or in a browser "
            "give it as the password, with any user name.",
            {"WWW-Authenticate": 'Basic realm="automl", charset="UTF-8"'},
        )
