"""Authenticates each console request. The `page` decorator checks the login, the role and the CSRF token."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, get_args
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from browsergate.approvals.approvals import Approval
from browsergate.auth.authenticator import Authenticator, Person
from browsergate.config.server import Role
from browsergate.console.audit_check import AuditCheck
from browsergate.console.cookies import ROOT, LoginCookies, csrf_token
from browsergate.console.login_sessions import LoginSessions
from browsergate.console.templating import render
from browsergate.errors import GateError, InvalidInput, NotFound, PolicyDenied, TooLarge
from browsergate.gateway.gateway import Gateway
from browsergate.policy.grants import LOCAL
from browsergate.policy.halt import Halt
from browsergate.runs.repositories import Repositories
from browsergate.store import artifacts, run_history
from browsergate.store.database import Store

_ROLES: tuple[Role, ...] = get_args(Role)
_MAX_FORM_BYTES = 65_536
_FORM_SECONDS = 30
_STATUS = {"invalid_input": 400, "policy_denied": 403, "not_found": 404, "too_large": 413}


@dataclass
class ConsoleState:
    """The console's state that lasts from one request to the next."""

    gateway: Gateway
    authenticator: Authenticator
    base_url: str
    sign_ins: LoginSessions
    cookies: LoginCookies
    checks: AuditCheck
    # Following an audit chain takes a core, so it is done for one person at a time.
    bundling: asyncio.Lock = field(default_factory=asyncio.Lock)
    # When a page in view last asked what is waiting.
    inbox_seen: float = 0


class ConsoleRequest:
    """One request by a person who is signed in."""

    def __init__(self, request: Request, person: Person, secret: str) -> None:
        self.site: ConsoleState = request.scope["console"]
        self.request, self.secret, self.role, self.principal = request, secret, person.role, person.principal
        self.repositories: Repositories = self.site.gateway.repositories
        self.store: Store = self.repositories.store
        self.root = self.site.cookies.root(secret)
        self.csrf = csrf_token(secret)
        # None is every tenant: `local` has the store itself.
        self.tenant = None if self.principal == LOCAL else self.principal.tenant
        self.form: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        """Returns a path parameter, a form field or a query parameter."""
        given = self.request.path_params.get(name) or self.form.get(name) or self.request.query_params.get(name, "")
        if "\0" in given:
            raise InvalidInput(f"{name} holds a null character.")
        return str(given).strip()

    def number(self, name: str) -> int:
        """Returns a parameter as a whole number, or 0 if it is not given."""
        given = self[name] or "0"
        if not (given.isdecimal() and len(given) < 10):
            raise InvalidInput(f"{name} must be a whole number.")
        return int(given)

    def has(self, role: Role) -> bool:
        return _ROLES.index(self.role) >= _ROLES.index(role)

    def sees(self, tenant: str) -> bool:
        return self.tenant in (None, tenant)

    def sees_private(self, owner: str) -> bool:
        """Whether they may see what was read with someone's sign-in."""
        return self.has("approver") or owner == self.principal.name

    async def may_open(self, owner: str, run: str, sha256: str) -> bool:
        """Whether an artifact is still stored, and this person may see it."""
        sealed = await artifacts.is_sealed(self.store, run, sha256)
        return sealed is not None and (not sealed or self.sees_private(owner))

    async def run(self) -> run_history.PastRun:
        """Returns the run that the path names. Another tenant's run is reported as not found."""
        found = self["run"] and await run_history.search(self.store, run_history.RunFilter(id=self["run"]), 1)
        if not found or not self.sees(found[0].tenant):
            raise NotFound("there is no such run.")
        return found[0]

    async def waiting(self) -> list[Approval]:
        return [approval for approval in await self.repositories.approvals.pending() if self.sees(approval.tenant)]

    async def halts(self) -> list[Halt]:
        """Lists the halts that this person may see.

        One that names a caller in every tenant is shown only to that caller.
        """
        return [
            halt
            for halt in await self.repositories.halts.refresh()
            if self.tenant is None
            or halt.tenant == self.tenant.lower()
            or (not halt.tenant and (halt.kind != "principal" or halt.stops(self.principal, ())))
        ]

    async def render(self, template: str, **values: Any) -> Response:
        frame = {"waiting": len(await self.waiting()), "halts": await self.halts()}
        return render(template, 200, visit=self, root=self.root, **frame, **values)

    def redirect(self, path: str) -> Response:
        return RedirectResponse(self.root + path, 303)


def page(
    path: str, role: Role = "viewer", method: str = "GET"
) -> Callable[[Callable[[ConsoleRequest], Awaitable[Response]]], Route]:
    def declare(handler: Callable[[ConsoleRequest], Awaitable[Response]]) -> Route:
        async def endpoint(request: Request) -> Response:
            site: ConsoleState = request.scope["console"]
            visit = None
            try:
                secret = site.cookies.read(request)
                if not secret or not (person := await site.sign_ins.person(secret)):
                    return sign_in_page(request, _own_path(request) if method == "GET" else "/")
                visit = ConsoleRequest(request, person, secret)
                if method == "POST":
                    visit.form = await read_form(request)
                    if not secrets.compare_digest(visit.form.get("csrf", "").encode(), visit.csrf.encode()):
                        raise PolicyDenied("that form is not from this sign-in. Load its page again.")
                if not visit.has(role):
                    raise PolicyDenied(f"that needs the role {role}, and yours is {visit.role}.")
                return await handler(visit)
            except GateError as error:
                status = _STATUS.get(error.code, 503)
                return render("problem.html", status, visit=visit, root=visit.root if visit else ROOT, error=error)

        return Route(path, endpoint, methods=[method])

    return declare


@page("/{path:path}")
async def no_such_page(_visit: ConsoleRequest) -> Response:
    raise NotFound("there is no such page.")


def sign_in_page(request: Request, then: str, error: GateError | None = None) -> Response:
    site: ConsoleState = request.scope["console"]
    issuer = site.authenticator.settings.console
    return render("sign_in.html", 401, visit=None, root=ROOT, then=then, error=error, issuer=issuer and issuer.issuer)


async def read_form(request: Request) -> dict[str, str]:
    """Reads a form, and refuses one from another origin.

    SameSite would not, since another port of this host is the same site.
    """
    site: ConsoleState = request.scope["console"]
    own = site.base_url, f"{site.base_url.partition(':')[0]}://{request.headers.get('host')}"
    if (
        request.headers.get("origin", own[0]) not in own
        or request.headers.get("sec-fetch-site", "same-origin") != "same-origin"
    ):
        raise PolicyDenied("that form was sent by another site.")
    body = b""
    try:
        async with asyncio.timeout(_FORM_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > _MAX_FORM_BYTES:
                    raise TooLarge(f"the form has more than {_MAX_FORM_BYTES:,} bytes.")
    except (TimeoutError, ClientDisconnect):
        raise InvalidInput("the form did not arrive whole. Send it again.") from None
    return dict(parse_qsl(body.decode(errors="replace")))


def _own_path(request: Request) -> str:
    query = request.scope["query_string"].decode(errors="replace")
    return str(request.scope["path"]).removeprefix(request.scope["root_path"]) + (f"?{query}" if query else "")
