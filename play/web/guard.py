"""Admits only requests from the page itself and, beyond loopback, only those that have the token."""

import ipaddress
import secrets
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

LOOPBACK = ("127.0.0.1", "localhost", "::1")
MOST_BYTES = 1_000_000

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def refusal(status: int, message: str) -> Response:
    """Return an error as the page expects it."""
    return JSONResponse({"error": message}, status)


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False


@dataclass(frozen=True)
class Guard:
    """Middleware that checks each request's host, origin, size and, if there is a `token`, that too."""

    host: str
    token: str | None

    def _is_own_name(self, name: str) -> bool:
        """Say whether a host name is ours. Another site can point a name at this machine, but not an address."""
        others = (self.host.lower(), socket.gethostname().lower())
        return name in LOOPBACK or (self.token is not None and (name in others or _is_address(name)))

    def _objection(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        headers = request.headers
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self._is_own_name(name):
            return refusal(403, "this server does not answer to that host name")
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
        if is_foreign or headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return refusal(403, "requests from other sites are refused")
        if self.token:
            cookie = f"thirtyone-{request.url.port}"  # cookies are shared among ports
            offered = request.query_params.get("token") or request.cookies.get(cookie, "")
            if not secrets.compare_digest(offered.encode(), self.token.encode()):
                return refusal(401, "open the link that `thirtyone serve` printed, with its token")
            if request.url.path == "/" and "token" in request.query_params:
                welcome = RedirectResponse("/", 303)
                welcome.set_cookie(cookie, self.token, httponly=True, samesite="lax")
                return welcome
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdecimal() or int(length[:20]) > MOST_BYTES:
            return refusal(413, f"an upload must state its size, and the limit is {MOST_BYTES:,} bytes")
        return None

    async def __call__(self, request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = self._objection(request) or await answer(request)
        response.headers.update(_HEADERS)
        return response
