"""Turns a bearer token into a principal. It raises `Unauthenticated`, or `BackendFailed` when it cannot tell."""

import secrets
from dataclasses import dataclass

from browsergate.auth.api_tokens import PREFIX, Tokens
from browsergate.auth.errors import Unauthenticated
from browsergate.auth.jwt_claims import check_access, principal_of
from browsergate.auth.jwt_verification import Jwt
from browsergate.auth.oidc_provider import OidcProvider
from browsergate.config.loading import PolicyFiles
from browsergate.config.server import AuthSettings, ConsoleSignIn, Issuer, Role
from browsergate.policy.grants import Principal
from browsergate.store.audit import AuditLog


@dataclass(frozen=True, slots=True)
class Person:
    """A person who is signed in to the console."""

    principal: Principal
    role: Role
    # The id of the token that they gave, if they gave one. Their session should end when it is no longer active.
    token: str | None = None


def role_of(console: ConsoleSignIn, principal: Principal) -> Role | None:
    if principal.among(console.admins):
        return "admin"
    if principal.among(console.approvers):
        return "approver"
    return "viewer" if principal.among(console.viewers) else None


class Authenticator:
    def __init__(self, audit: AuditLog, files: PolicyFiles, resources: tuple[str, ...] = ()) -> None:
        """`resources` are the service's own URLs, which are the audience for an issuer that names no other."""
        self.tokens = Tokens(audit)
        self._files, self._resources = files, resources
        self._providers: dict[str, OidcProvider] = {}

    @property
    def settings(self) -> AuthSettings:
        return self._files.current().config.auth

    async def caller(self, bearer: str) -> Principal:
        """Authenticates an MCP call by an API token, an OAuth access token or a workload's JWT."""
        if bearer.startswith(PREFIX):
            return (await self.tokens.check(bearer, "mcp")).principal
        token = Jwt(bearer)
        issuer = token.issuer(self.settings.issuer)
        claims = await token.verified(self._provider(issuer), issuer.audience or self._resources)
        principal = principal_of(issuer, claims)
        check_access(issuer, claims)
        return principal

    async def person(self, secret: str) -> Person:
        """Authenticates a console login. Only a token that was issued for the console is accepted."""
        token = await self.tokens.check(secret, "console")
        assert token.role
        return Person(token.principal, token.role, token.id)

    def console_provider(self) -> tuple[ConsoleSignIn, OidcProvider]:
        settings = self.settings
        if settings.console is None:
            raise Unauthenticated("issuer", "no issuer signs people in to this console. Add [auth.console].")
        issuer = next(issuer for issuer in settings.issuer if issuer.name == settings.console.issuer)
        return settings.console, self._provider(issuer)

    async def signed_in(self, id_token: str, nonce: str) -> Person:
        """Authenticates a console login by the ID token of an OIDC flow that began with `nonce`."""
        console, provider = self.console_provider()
        token = Jwt(id_token)
        issuer = token.issuer([provider.settings])
        claims = await token.verified(provider, [console.client_id])
        if claims.get("azp", console.client_id) != console.client_id:
            raise Unauthenticated("client", "the ID token was issued to another client.")
        if not nonce or not secrets.compare_digest(ascii(claims.get("nonce")), ascii(nonce)):
            raise Unauthenticated("claims", "the ID token is from another sign-in. Start again.")
        principal = principal_of(issuer, claims)
        role = role_of(console, principal)
        if role is None:
            raise Unauthenticated("role", f"{principal.name} has no role in the console. See [auth.console].")
        return Person(principal, role)

    def _provider(self, issuer: Issuer) -> OidcProvider:
        provider = self._providers.get(issuer.name)
        if provider is None or provider.settings != issuer:
            provider = self._providers[issuer.name] = OidcProvider(issuer)
        return provider
