"""Checks the claims of a verified JWT, and maps them to a principal."""

import json
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from browsergate.auth.errors import MissingScope, Unauthenticated
from browsergate.auth.names import plain, tenant_name, user_name
from browsergate.config.server import Issuer
from browsergate.policy.grants import Principal

Claims = Mapping[str, Any]

# The standard name, OpenID's, Okta's and that of Entra's first token format.
_CLIENT_CLAIMS = ("client_id", "azp", "cid", "appid")


def claim(claims: object, path: str) -> Any:
    """Looks a claim up by path.

    A dot leads into an object, but may also be part of a name, as in kubernetes.io.namespace.
    """
    if not isinstance(claims, Mapping):
        return None
    if path in claims:
        return claims[path]
    inner = (claim(value, path[len(key) + 1 :]) for key, value in claims.items() if path.startswith(f"{key}."))
    return next((found for found in inner if found is not None), None)


def check_access(issuer: Issuer, claims: Claims) -> None:
    """Checks the client and the scopes of an access token. ID tokens carry neither."""
    client = next((claims[name] for name in _CLIENT_CLAIMS if name in claims), None)
    if issuer.client_ids and client not in issuer.client_ids:
        raise Unauthenticated("client", f"the token's client is not among the client_ids of {issuer.name}.")
    granted = {scope for name in ("scope", "scp") for text in _texts(claims.get(name)) for scope in text.split()}
    # Entra wants api://gate/use in the request, and writes only "use" in the token.
    if not all(scope in granted or scope.rpartition("/")[2] in granted for scope in issuer.scopes):
        raise MissingScope(issuer.scopes)


def principal_of(issuer: Issuer, claims: Claims) -> Principal:
    for path, patterns in issuer.claims.items():
        if not any(fnmatchcase(text, pattern) for text in _texts(claim(claims, path)) for pattern in patterns):
            raise Unauthenticated("claims", f"the token's claim {path} is not one that {issuer.name} requires.")
    if issuer.user_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise Unauthenticated("claims", "the issuer has not verified the token's email.")
    prefix, path, tenant = issuer.name if issuer.prefix else "", issuer.user_claim, issuer.tenant
    try:
        name = user_name(_single(claim(claims, path)), prefix)
        if issuer.tenant_claim:
            path = issuer.tenant_claim
            tenant = tenant_name(_single(claim(claims, path)), prefix)
    except ValueError as error:
        raise Unauthenticated("claims", f"the token's claim {path} cannot be used as a name: {error}.") from None
    groups = set()
    for text in _texts(claim(claims, issuer.groups_claim)):
        # One oddly named group among a directory's hundreds must not lock its members out.
        with suppress(ValueError):
            groups.add(plain(text, prefix).lower())
    return Principal(name, frozenset(groups), tenant)


def _texts(value: object) -> list[str]:
    members = value if isinstance(value, list) else [value]
    return [each if isinstance(each, str) else json.dumps(each) for each in members if isinstance(each, str | int)]


def _single(value: object) -> str | None:
    texts = _texts(value)
    return texts[0] if len(texts) == 1 else None
