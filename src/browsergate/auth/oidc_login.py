"""Signs a person in at an OpenID provider, by the authorization code flow with PKCE."""

import os
import secrets
from collections.abc import Mapping
from urllib.parse import quote_plus

import httpx
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import AsyncOAuth2Client

from browsergate.auth.authenticator import Authenticator, Person
from browsergate.auth.errors import Unauthenticated
from browsergate.errors import BackendFailed
from browsergate.store.audit import digest


class OidcLogin:
    """One login attempt.

    The state, nonce and PKCE verifier all derive from `secret`, which the browser keeps in a cookie. So any replica
    can finish a login that another one began.
    """

    def __init__(self, authenticator: Authenticator, redirect_uri: str, secret: str) -> None:
        self._authenticator, self._redirect_uri, self._begun = authenticator, redirect_uri, bool(secret)
        self._settings, self._provider = authenticator.console_provider()
        self._state, self._nonce, self._verifier = (digest(f"{use} {secret}") for use in ("state", "nonce", "pkce"))

    async def authorization_url(self) -> str:
        endpoint, _ = await self._endpoints()
        async with self._client(endpoint) as client:
            url, _ = client.create_authorization_url(endpoint, self._state, self._verifier, nonce=self._nonce)
        return str(url)

    async def finish(self, answer: Mapping[str, str]) -> Person:
        """Takes the query of the provider's redirect, and exchanges its code for the person's identity."""
        if not self._begun or not secrets.compare_digest(answer.get("state", "").encode(), self._state.encode()):
            raise Unauthenticated(
                "claims", "that sign-in was not begun in this browser, or took too long. Start again."
            )
        if "code" not in answer:
            raise Unauthenticated("claims", f"the provider refused the sign-in ({answer.get('error', '')[:100]}).")
        _, endpoint = await self._endpoints()
        try:
            async with self._client(endpoint, self._client_secret()) as client:
                tokens = await client.fetch_token(endpoint, code=answer["code"], code_verifier=self._verifier)
        except (AuthlibBaseError, httpx.HTTPError, OSError, ValueError, TypeError) as error:
            raise BackendFailed(f"{endpoint} gave no token: {str(error)[:200] or type(error).__name__}.") from None
        if not isinstance(tokens.get("id_token"), str):
            raise BackendFailed("the provider sent no ID token. Check that auth.console.scopes has openid.")
        return await self._authenticator.signed_in(tokens["id_token"], self._nonce)

    def _client(self, endpoint: str, secret: str | None = None) -> AsyncOAuth2Client:
        # RFC 6749 wants Basic credentials form-encoded first, which Authlib leaves to its caller.
        client_id = quote_plus(self._settings.client_id) if secret else self._settings.client_id
        return AsyncOAuth2Client(
            client_id,
            secret and quote_plus(secret),
            scope=self._settings.scopes,
            redirect_uri=self._redirect_uri,
            code_challenge_method="S256",
            **self._provider.client_options(endpoint),
        )

    async def _endpoints(self) -> tuple[str, str]:
        found = await self._provider.discovery()
        if not (found.authorization_endpoint and found.token_endpoint):
            raise BackendFailed(f"{found.issuer} does not sign people in. Name another in auth.console.issuer.")
        return found.authorization_endpoint, found.token_endpoint

    def _client_secret(self) -> str | None:
        if not (name := self._settings.client_secret_env):
            return None
        if not (secret := os.environ.get(name, "").strip()):
            raise BackendFailed(f"{name}, which auth.console.client_secret_env names, is not set.")
        return secret
