"""The `[server]`, `[auth]` and `[console]` tables of the config file."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from browsergate.errors import GateError
from browsergate.policy.grants import LOCAL, Name
from browsergate.policy.section import Section
from browsergate.policy.urls import Url, normal_host

Role = Literal["viewer", "approver", "admin"]
RESERVED_NAMES = (LOCAL.name, "group", "tenant", "*")

# These sign a token, with any audience, for anyone who has an account with them.
_OPEN_ISSUERS = ("https://token.actions.githubusercontent.com", "https://gitlab.com", "https://accounts.google.com")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _url(text: str) -> Url:
    try:
        return Url.parse(text)
    except GateError:
        raise ValueError("give a whole http or https URL") from None


def secure_url(text: str) -> str:
    """Checks that a URL is HTTPS or loopback, and raises ValueError if not."""
    url = _url(text)
    if url.scheme != "https" and not is_loopback(url.site.host):
        raise ValueError("the URL must be https, unless it is on this machine")
    return text


def _origin(text: str) -> str:
    url = _url(text)
    if url.path.rstrip("/") not in ("", "/mcp") or url.query or url.credentials:
        raise ValueError(f"give only the scheme, host and port, as in {url.origin}")
    return url.origin


def _listed(value: object) -> object:
    """A claim that is a number or a boolean is compared as JSON spells it."""
    members = value if isinstance(value, list | tuple) else [value]
    return [str(member).lower() if isinstance(member, int) else member for member in members]


SecureUrl = Annotated[str, AfterValidator(secure_url)]
Origin = Annotated[str, AfterValidator(_origin)]
File = Annotated[Path, AfterValidator(Path.expanduser)]
Text = Annotated[str, Field(min_length=1)]
# A counted repeat of \w takes pydantic a tenth of a second to compile, so the length is limited apart.
Tenant = Annotated[Name, Field(pattern=r"^\w[\w.@:-]*$", max_length=200)]


class Webhook(Section):
    url: SecureUrl
    # The environment variable that holds the signing secret.
    secret_env: Text = "BROWSERGATE_WEBHOOK_SECRET"


class ServerSettings(Section):
    host: Text = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8931
    sse: bool = False
    # Where clients reach the service, which behind a proxy is not where it listens.
    url: Annotated[Origin, AfterValidator(secure_url)] | None = None
    tls_cert: File | None = None
    tls_key: File | None = None
    tls_proxy: bool = False
    allowed_hosts: tuple[Annotated[str, AfterValidator(normal_host)], ...] = ()
    allowed_origins: tuple[Origin, ...] = ()
    max_request_bytes: PositiveInt = 4 * 1024 * 1024
    # MCP sessions and event streams that one caller may hold open on one replica.
    max_sessions_per_caller: PositiveInt = 500
    shutdown_seconds: NonNegativeFloat = 25
    replica_url: Origin | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    webhook: Webhook | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key needs tls_cert")
        if self.tls_proxy and not (self.url or "").startswith("https:"):
            raise ValueError('tls_proxy needs the proxy\'s address, as in url = "https://gate.example.com"')
        return self


class Issuer(Section):
    # Stands before every user, group and tenant that this issuer names, as in "okta:alice".
    name: Annotated[Name, Field(pattern=r"^[A-Za-z][\w-]*$", max_length=40)]
    prefix: bool = True
    issuer: Text
    # Unset means this service's own URL, ending in /mcp.
    audience: tuple[Text, ...] = ()
    # With neither, the keys are found by OpenID discovery.
    jwks_url: SecureUrl | None = None
    jwks_file: File | None = None
    ca_file: File | None = None
    # An issuer of workload tokens signs nobody in, so clients are not sent to it.
    workload: bool = False
    client_ids: tuple[Text, ...] = ()
    scopes: tuple[Annotated[str, Field(pattern=r"^[!#-\[\]-~]+$")], ...] = ()
    claims: dict[str, Annotated[tuple[Text, ...], BeforeValidator(_listed)]] = Field(default_factory=dict)
    user_claim: Text = "sub"
    groups_claim: Text = "groups"
    tenant_claim: Text | None = None
    tenant: Tenant = "default"

    @property
    def signs_people_in(self) -> bool:
        return not self.workload and self.issuer.startswith(("https:", "http:"))

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.name in RESERVED_NAMES:
            raise ValueError(f"the name {self.name!r} is reserved")
        if self.jwks_url and self.jwks_file:
            raise ValueError("give jwks_url or jwks_file, not both")
        if not (self.jwks_url or self.jwks_file):
            secure_url(self.issuer)
        if self.issuer.rstrip("/") in _OPEN_ISSUERS and not self.claims:
            raise ValueError(
                'anyone can get a token from this issuer, so require a claim: claims = { repository_owner = "acme" }'
            )
        return self


class ConsoleSignIn(Section):
    # The name of an [[auth.issuer]].
    issuer: Name
    client_id: Text
    client_secret_env: Text | None = None
    scopes: tuple[Text, ...] = ("openid", "profile", "email")
    viewers: tuple[Name, ...] = ()
    approvers: tuple[Name, ...] = ()
    admins: tuple[Name, ...] = ()


class AuthSettings(Section):
    issuer: tuple[Issuer, ...] = ()
    console: ConsoleSignIn | None = None

    @model_validator(mode="after")
    def _apart(self) -> Self:
        by_name = {issuer.name: issuer for issuer in self.issuer}
        if len(by_name) < len(self.issuer) or len({issuer.issuer for issuer in self.issuer}) < len(self.issuer):
            raise ValueError("each [[auth.issuer]] needs a name and an issuer of its own")
        if sum(not issuer.prefix for issuer in self.issuer) > 1:
            raise ValueError("only one issuer may have prefix = false, or one's users could pass for the other's")
        if self.console:
            if self.console.issuer not in by_name:
                raise ValueError(f"console.issuer is {self.console.issuer!r}, but no [[auth.issuer]] has that name")
            if self.console.client_id in by_name[self.console.issuer].audience:
                raise ValueError("console.client_id is also an audience of callers' tokens. Register a client for it")
        return self


class ConsoleSettings(Section):
    # For `browsergate console`; 0 takes any that is free.
    port: Annotated[int, Field(ge=0, le=65535)] = 0
    # On a desktop, show a held request in the person's browser when the MCP client cannot ask.
    open_browser: bool = True
    sign_in_hours: PositiveFloat = 12
