"""The routes for signing in, by a one-time link, a console token or an OpenID provider, and for signing out."""

import re
import secrets
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from browsergate.auth.authenticator import Person
from browsergate.console.cookies import ROOT
from browsergate.console.request import ConsoleRequest, ConsoleState, page, read_form, sign_in_page
from browsergate.errors import GateError, needs_extra

if TYPE_CHECKING:
    from browsergate.auth.oidc_login import OidcLogin

_ATTEMPT = "browsergate-attempt"
_ATTEMPT_SECONDS = 600
_WITHIN = re.compile(r"/[\w/-]*(\?[\w=&%+.:~-]*)?", re.ASCII)


def _login_route(
    path: str, method: str = "GET"
) -> Callable[[Callable[[ConsoleState, Request], Awaitable[Response]]], Route]:
    def declare(handler: Callable[[ConsoleState, Request], Awaitable[Response]]) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                return await handler(request.scope["console"], request)
            except GateError as error:
                return sign_in_page(request, _within(request.query_params.get("then", "")), error)

        return Route(path, endpoint, methods=[method])

    return declare


@_login_route("/enter")
async def by_link(site: ConsoleState, request: Request) -> Response:
    person = site.sign_ins.redeem(request.query_params.get("code", ""))
    return await _admit(site, person, request.query_params.get("then", ""))


@_login_route("/sign-in", "POST")
async def by_token(site: ConsoleState, request: Request) -> Response:
    person = await site.authenticator.person((await read_form(request)).get("token", "").strip())
    return await _admit(site, person, request.query_params.get("then", ""))


@_login_route("/provider")
async def to_provider(site: ConsoleState, request: Request) -> Response:
    secret = secrets.token_urlsafe(32)
    response = RedirectResponse(await _oidc_login(site, secret).authorization_url(), 303)
    value = f"{secret}.{quote(_within(request.query_params.get('then', '')), safe='')}"
    response.set_cookie(_attempt_name(site), value, _ATTEMPT_SECONDS, secure=site.cookies.secure, httponly=True)
    return response


@_login_route("/callback")
async def from_provider(site: ConsoleState, request: Request) -> Response:
    secret, _, then = request.cookies.get(_attempt_name(site), "").partition(".")
    person = await _oidc_login(site, secret).finish(request.query_params)
    response = await _admit(site, person, unquote(then))
    response.delete_cookie(_attempt_name(site), secure=site.cookies.secure)
    return response


@page("/sign-out", method="POST")
async def sign_out(visit: ConsoleRequest) -> Response:
    await visit.site.sign_ins.end(visit.secret)
    response = visit.redirect("/")
    visit.site.cookies.write(response, visit.secret, 0)
    return response


def _oidc_login(site: ConsoleState, secret: str) -> "OidcLogin":
    with needs_extra("service", "Signing in at an OpenID provider"):
        from browsergate.auth.oidc_login import OidcLogin
    return OidcLogin(site.authenticator, f"{site.base_url}{ROOT}/callback", secret)


async def _admit(site: ConsoleState, person: Person, then: str) -> Response:
    secret = await site.sign_ins.begin(person)
    response = RedirectResponse(site.cookies.root(secret) + _within(then), 303)
    site.cookies.write(response, secret, site.sign_ins.seconds)
    return response


def link(site: ConsoleState, then: str = "") -> str:
    """Makes a one-time login link. It signs in whoever opens it, so only the local user may see it."""
    return f"{site.base_url}{ROOT}/enter?code={site.sign_ins.new_code()}{then and f'&then={then}'}"


def _within(path: str) -> str:
    return path if _WITHIN.fullmatch(path) else "/"


def _attempt_name(site: ConsoleState) -> str:
    return f"__Host-{_ATTEMPT}" if site.cookies.secure else _ATTEMPT


ROUTES = by_link, by_token, to_provider, from_provider, sign_out
