"""The console's ASGI app: its routes and its security headers."""

from pathlib import Path

from starlette.datastructures import MutableHeaders
from starlette.routing import Mount, Router
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send

from browsergate.auth.authenticator import Authenticator
from browsergate.console import login
from browsergate.console.audit_check import AuditCheck
from browsergate.console.cookies import SECRET_PATH, LoginCookies
from browsergate.console.login_sessions import LoginSessions
from browsergate.console.pages import (
    approvals,
    audit,
    evidence,
    halts,
    live,
    policy,
    profiles,
    recipes,
    run,
    runs,
    spend,
)
from browsergate.console.request import ConsoleState, no_such_page
from browsergate.gateway.gateway import Gateway

PARTS = login, approvals, live, runs, run, evidence, recipes, profiles, policy, spend, audit, halts
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Console:
    """The console, to be mounted at /console of the origin `base_url`. It authenticates people itself."""

    def __init__(self, gateway: Gateway, authenticator: Authenticator, base_url: str) -> None:
        gateway.repositories.heartbeat.console = base_url
        sign_ins = LoginSessions(gateway, authenticator, base_url)
        self.site = ConsoleState(
            gateway, authenticator, base_url, sign_ins, LoginCookies(base_url), AuditCheck(gateway.repositories.audit)
        )
        static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
        self._router = Router([static, *(route for part in PARTS for route in part.ROUTES), no_such_page])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        secret_path = SECRET_PATH.match(scope["path"])
        root = {"root_path": secret_path[0]} if secret_path else {}

        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # Only static files have an ETag.
                headers.update(_HEADERS | {"Cache-Control": "no-cache" if "etag" in headers else "no-store"})
            await send(message)

        await self._router({**scope, **root, "console": self.site}, receive, guarded)
