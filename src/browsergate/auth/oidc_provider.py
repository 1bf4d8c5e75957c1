"""An OpenID provider's discovery document, and a cache of its signing keys (JWKS)."""

import asyncio
import json
import logging
import math
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import jwt
import truststore
from pydantic import BaseModel

from browsergate.config.server import Issuer, SecureUrl
from browsergate.errors import BackendFailed

log = logging.getLogger(__name__)

# Public-key algorithms only: with HMAC, a published key would serve as the secret.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
FRESH_SECONDS = 300.0
RECHECK_SECONDS = 30.0
# Anyone can send a token with an unknown key id, which must not become a flood at the issuer.
RETRY_SECONDS = 1.0
# How long the last keys outlive an issuer that has stopped answering.
STALE_SECONDS = 6 * 3600.0
_FETCH_SECONDS = 5
_MAX_DOCUMENT_BYTES = 1024 * 1024

Jwk = dict[str, Any]


class Discovery(BaseModel, frozen=True):
    issuer: str
    jwks_uri: SecureUrl
    authorization_endpoint: SecureUrl | None = None
    token_endpoint: SecureUrl | None = None


class OidcProvider:
    def __init__(self, settings: Issuer) -> None:
        self.settings = settings
        self._keys: list[Jwk] = []
        self._loaded = self._tried = -math.inf
        self._error: str | None = None
        self._loading = asyncio.Lock()

    async def discovery(self) -> Discovery:
        """Fetches the discovery document. Raises `BackendFailed`."""
        issuer = self.settings.issuer
        try:
            found = Discovery.model_validate(
                await self._fetch(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
            )
        except ValueError:
            raise BackendFailed(f"the discovery document of {issuer} lacks its issuer or https endpoints.") from None
        if found.issuer != issuer:
            raise BackendFailed(f"{issuer} calls itself {found.issuer[:200]}. Write exactly that in the config.")
        return found

    async def keys(self, id: str | None, algorithm: str) -> AsyncIterator[jwt.PyJWK]:
        """Yields the keys that may have signed a token: first the cached ones, then any new ones."""
        asked = time.monotonic()
        # A file is cheap to read, and an issuer that is down would make each try a slow one.
        pause = RETRY_SECONDS if self.settings.jwks_file else RECHECK_SECONDS if self._error else FRESH_SECONDS
        if asked - self._tried > pause and not self._loading.locked():
            await self._load(asked)
        for key in self._matching(id, algorithm):
            yield key
        await self._load(asked)
        if self._error and not self._matching(id, algorithm):
            raise BackendFailed(self._error)
        for key in self._matching(id, algorithm):
            yield key

    def client_options(self, url: str) -> dict[str, Any]:
        """Returns the time limit, the trusted certificates and the proxy setting for a request to the issuer."""
        tls = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if self.settings.ca_file:
            tls.load_verify_locations(self.settings.ca_file)
        return {"timeout": _FETCH_SECONDS, "verify": tls, "trust_env": url.startswith("https:")}

    async def _fetch(self, url: str) -> Any:
        """Returns the JSON at one of the issuer's URLs. Raises `BackendFailed`."""
        import httpx

        try:
            async with (
                asyncio.timeout(_FETCH_SECONDS),
                httpx.AsyncClient(**self.client_options(url)) as client,
                client.stream("GET", url) as response,
            ):
                if response.status_code != 200:
                    raise BackendFailed(f"{url} answered {response.status_code}.")
                body = bytearray()
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > _MAX_DOCUMENT_BYTES:
                        raise BackendFailed(f"{url} sent more than {_MAX_DOCUMENT_BYTES:,} bytes.")
                return json.loads(body)
        except (httpx.HTTPError, OSError, ValueError) as error:
            raise BackendFailed(f"cannot read {url}: {str(error) or 'it did not answer in time'}.") from None

    def _matching(self, id: str | None, algorithm: str) -> list[jwt.PyJWK]:
        found = []
        for key in self._keys if time.monotonic() - self._loaded <= STALE_SECONDS else ():
            if id in (None, key.get("kid")) and key.get("alg", algorithm) == algorithm:
                with suppress(jwt.PyJWTError, ValueError, TypeError):
                    found.append(jwt.PyJWK(key, algorithm))
        return found

    async def _load(self, asked: float) -> None:
        """Refreshes the keys. One fetch serves everyone who asked before it began, so a new key works at once."""
        async with self._loading:
            if self._tried >= asked:
                return
            await asyncio.sleep(self._tried + RETRY_SECONDS - time.monotonic())
            self._tried = time.monotonic()
            try:
                self._keys, self._loaded, self._error = await self._read_keys(), time.monotonic(), None
            except BackendFailed as error:
                self._tried = time.monotonic()
                self._error = f"the keys of the issuer {self.settings.name} are not to be had: {error}"
                log.warning("%s", self._error)

    async def _read_keys(self) -> list[Jwk]:
        if path := self.settings.jwks_file:
            try:
                document = json.loads(path.read_bytes())
            except (OSError, ValueError) as error:
                raise BackendFailed(f"cannot read {path}: {error}.") from None
        else:
            document = await self._fetch(self.settings.jwks_url or (await self.discovery()).jwks_uri)
        keys = document.get("keys") if isinstance(document, dict) else None
        if not isinstance(keys, list):
            raise BackendFailed("what it publishes is not a JSON Web Key Set.")
        # A SPIFFE bundle marks its token keys jwt-svid, and also holds certificate keys, which sign no tokens.
        return [key for key in keys if isinstance(key, dict) and key.get("use", "sig") in ("sig", "jwt-svid")]
