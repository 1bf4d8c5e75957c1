"""Checks the bearer token of each request, and tells a client without one where to get it."""

import json
import logging
from collections.abc import Awaitable, Callable

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from browsergate.auth.authenticator import Authenticator
from browsergate.auth.errors import MissingScope, Unauthenticated
from browsergate.config.server import Issuer
from browsergate.errors import GateError
from browsergate.policy.grants import Principal
from browsergate.server.http.logs import fields, peer
from browsergate.server.http.metrics import Metrics
from browsergate.server.http.middleware import problem

log = logging.getLogger(__name__)

METADATA_PATH = "/.well-known/oauth-protected-resource"


class Caller(AuthenticatedUser):
    """The authenticated user, to which the SDK binds each session. It holds no token, so none can be passed on."""

    def __init__(self, principal: Principal) -> None:
        self.principal = principal
        self.key = json.dumps([principal.tenant, principal.name])
        super().__init__(AccessToken(token="", client_id="", scopes=[], subject=self.key))


class Bearer:
    def __init__(self, authenticator: Authenticator, url: str, metrics: Metrics) -> None:
        self._authenticator, self._url, self._metrics = authenticator, url, metrics

    def for_callers(self, app: ASGIApp, resource: str = "/mcp") -> ASGIApp:
        return _Guarded(self, app, self._authenticator.caller, resource)

    def for_scrapers(self, app: ASGIApp) -> ASGIApp:
        async def scraper(secret: str) -> Principal:
            return (await self._authenticator.tokens.check(secret, "metrics")).principal

        return _Guarded(self, app, scraper, None)

    async def metadata(self, request: Request) -> Response:
        """Serves the protected resource metadata of RFC 9728."""
        document = {
            "resource": self._url + request.scope["path"].removeprefix(METADATA_PATH),
            "resource_name": "browsergate",
            "authorization_servers": [issuer.issuer for issuer in self._issuers()],
            "scopes_supported": list(dict.fromkeys(scope for issuer in self._issuers() for scope in issuer.scopes)),
            "bearer_methods_supported": ["header"],
        }
        return JSONResponse({name: value for name, value in document.items() if value})

    def refusal(self, error: GateError, scope: Scope, resource: str | None) -> Response:
        reason = error.reason if isinstance(error, Unauthenticated) else "unavailable"
        self._metrics.failed_authentications.labels(reason).inc()
        log.warning("Authentication failed: %s", error, extra=fields(reason=reason, client=peer(scope)))
        if not isinstance(error, Unauthenticated):
            # A 401 would make the client throw away a token that may be good.
            description = "The token cannot be checked just now. The service's log says why."
            return problem(503, "temporarily_unavailable", description, {"Retry-After": "5"})
        status, code = (403, "insufficient_scope") if isinstance(error, MissingScope) else (401, "invalid_token")
        scopes = (
            error.scopes if isinstance(error, MissingScope) else next((each.scopes for each in self._issuers()), ())
        )
        challenge = {
            "realm": "browsergate",
            "error": reason != "missing" and code,
            "resource_metadata": resource and f"{self._url}{METADATA_PATH}{resource}",
            "scope": resource and " ".join(scopes),
        }
        header = ", ".join(f'{name}="{value}"' for name, value in challenge.items() if value)
        return problem(status, code, str(error), {"WWW-Authenticate": f"Bearer {header}"})

    def _issuers(self) -> list[Issuer]:
        return [issuer for issuer in self._authenticator.settings.issuer if issuer.signs_people_in]


class _Guarded:
    def __init__(
        self, bearer: Bearer, app: ASGIApp, identify: Callable[[str], Awaitable[Principal]], resource: str | None
    ) -> None:
        self._bearer, self._app, self._identify, self._resource = bearer, app, identify, resource

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            principal = await self._identify(self._token(scope))
        except GateError as error:
            await self._bearer.refusal(error, scope, self._resource)(scope, receive, send)
            return
        headers = [header for header in scope["headers"] if header[0] != b"authorization"]
        await self._app({**scope, "headers": headers, "user": Caller(principal)}, receive, send)

    def _token(self, scope: Scope) -> str:
        given = Headers(scope=scope).getlist("authorization")
        if len(given) > 1:
            raise Unauthenticated("malformed", "the request has more than one Authorization header.")
        scheme, _, token = "".join(given).partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            command = f"browsergate tokens create NAME{'' if self._resource else ' --purpose metrics'}"
            raise Unauthenticated("missing", f"send the header Authorization: Bearer TOKEN. To make one: {command}")
        return token.strip()
