"""One sign-in at an OpenID provider: the authorization code flow, with PKCE."""

import base64
import hashlib
import os
import secrets
from collections.abc import Mapping
from urllib.parse import quote_plus, urlencode

from browsergate.auth.authenticator import Authenticator, Person
from browsergate.auth.errors import Unauthenticated
from browsergate.egress.http_client import basic
from browsergate.errors import BackendFailed
from browsergate.store.audit import digest


class OidcLogin:
    """All of it derives from `secret`, which the browser keeps, so any replica can finish what another began."""

    def __init__(self, authenticator: Authenticator, redirect_uri: str, secret: str) -> None:
        self._authenticator, self._begun = authenticator, bool(secret)
        self._settings, self._provider = authenticator.console_provider()
        self._client = {"client_id": self._settings.client_id, "redirect_uri": redirect_uri}
        self._state, self._nonce, self._verifier = (digest(f"{use} {secret}") for use in ("state", "nonce", "pkce"))

    async def address(self) -> str:
        endpoint, _ = await self._endpoints()
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self._verifier.encode()).digest()).decode().rstrip("=")
        query = self._client | {
            "response_type": "code",
            "scope": " ".join(self._settings.scopes),
            "state": self._state,
            "nonce": self._nonce,
            "code_challenge": challenge,
            "code_challenge_method": "S256",
        }
        return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode(query)}"

    async def finish(self, answer: Mapping[str, str]) -> Person:
        if not self._begun or not secrets.compare_digest(answer.get("state", "").encode(), self._state.encode()):
            raise Unauthenticated(
                "claims", "that sign-in was not begun in this browser, or took too long. Start again."
            )
        if "code" not in answer:
            raise Unauthenticated("claims", f"the provider refused the sign-in ({answer.get('error', '')[:100]}).")
        _, endpoint = await self._endpoints()
        grant = {"grant_type": "authorization_code", "code": answer["code"], "code_verifier": self._verifier}
        tokens = await self._provider.fetch(endpoint, self._client | grant, self._credentials())
        if not (isinstance(tokens, dict) and isinstance(tokens.get("id_token"), str)):
            raise BackendFailed("the provider sent no ID token. Check that auth.console.scopes has openid.")
        return await self._authenticator.signed_in(tokens["id_token"], self._nonce)

    async def _endpoints(self) -> tuple[str, str]:
        found = await self._provider.discovery()
        if not (found.authorization_endpoint and found.token_endpoint):
            raise BackendFailed(f"{found.issuer} does not sign people in. Name another in auth.console.issuer.")
        return found.authorization_endpoint, found.token_endpoint

    def _credentials(self) -> dict[str, str]:
        if not (name := self._settings.client_secret_env):
            return {}
        if not (secret := os.environ.get(name, "").strip()):
            raise BackendFailed(f"{name}, which auth.console.client_secret_env names, is not set.")
        return {"Authorization": basic((quote_plus(self._settings.client_id), quote_plus(secret)))}
