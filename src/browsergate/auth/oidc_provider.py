"""One issuer's published documents: where it signs people in, and the keys that it signs with."""

import asyncio
import json
import logging
import math
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import aiohttp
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
_LARGEST_DOCUMENT = 1024 * 1024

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
        self._fault: str | None = None
        self._loading = asyncio.Lock()

    async def discovery(self) -> Discovery:
        """Raises `BackendFailed`."""
        issuer = self.settings.issuer
        try:
            found = Discovery.model_validate(await self.fetch(f"{issuer.rstrip('/')}/.well-known/openid-configuration"))
        except ValueError:
            raise BackendFailed(f"the discovery document of {issuer} lacks its issuer or https endpoints.") from None
        if found.issuer != issuer:
            raise BackendFailed(f"{issuer} calls itself {found.issuer[:200]}. Write exactly that in the config.")
        return found

    async def keys(self, id: str | None, algorithm: str) -> AsyncIterator[jwt.PyJWK]:
        """Those that may have signed a token: the known ones, then any new. Raises `BackendFailed`."""
        asked = time.monotonic()
        # A file is cheap to read, and an issuer that is down would make each try a slow one.
        pause = RETRY_SECONDS if self.settings.jwks_file else RECHECK_SECONDS if self._fault else FRESH_SECONDS
        if asked - self._tried > pause and not self._loading.locked():
            await self._load(asked)
        for key in self._fitting(id, algorithm):
            yield key
        await self._load(asked)
        if self._fault and not self._fitting(id, algorithm):
            raise BackendFailed(self._fault)
        for key in self._fitting(id, algorithm):
            yield key

    async def fetch(self, url: str, form: dict[str, str] | None = None, headers: dict[str, str] | None = None) -> Any:
        """The JSON at one of the issuer's URLs, by POST if there is a form. Raises `BackendFailed`."""
        try:
            tls = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            if self.settings.ca_file:
                tls.load_verify_locations(self.settings.ca_file)
            async with (
                asyncio.timeout(_FETCH_SECONDS),
                aiohttp.ClientSession(trust_env=url.startswith("https:"), headers=headers) as session,
                session.request("POST" if form else "GET", url, data=form, ssl=tls, allow_redirects=False) as response,
            ):
                if response.status != 200:
                    raise BackendFailed(f"{url} answered {response.status}.")
                body = bytearray()
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > _LARGEST_DOCUMENT:
                        raise BackendFailed(f"{url} sent more than {_LARGEST_DOCUMENT:,} bytes.")
                return json.loads(body)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise BackendFailed(f"cannot read {url}: {str(error) or 'it did not answer in time'}.") from None

    def _fitting(self, id: str | None, algorithm: str) -> list[jwt.PyJWK]:
        found = []
        for key in self._keys if time.monotonic() - self._loaded <= STALE_SECONDS else ():
            if id in (None, key.get("kid")) and key.get("alg", algorithm) == algorithm:
                with suppress(jwt.PyJWTError, ValueError, TypeError):
                    found.append(jwt.PyJWK(key, algorithm))
        return found

    async def _load(self, asked: float) -> None:
        """One fetch serves everyone who asked before it began, so a new key works at its first use."""
        async with self._loading:
            if self._tried >= asked:
                return
            await asyncio.sleep(self._tried + RETRY_SECONDS - time.monotonic())
            self._tried = time.monotonic()
            try:
                self._keys, self._loaded, self._fault = await self._read_keys(), time.monotonic(), None
            except BackendFailed as error:
                self._tried = time.monotonic()
                self._fault = f"the keys of the issuer {self.settings.name} are not to be had: {error}"
                log.warning("%s", self._fault)

    async def _read_keys(self) -> list[Jwk]:
        if path := self.settings.jwks_file:
            try:
                document = json.loads(path.read_bytes())
            except (OSError, ValueError) as error:
                raise BackendFailed(f"cannot read {path}: {error}.") from None
        else:
            document = await self.fetch(self.settings.jwks_url or (await self.discovery()).jwks_uri)
        keys = document.get("keys") if isinstance(document, dict) else None
        if not isinstance(keys, list):
            raise BackendFailed("what it publishes is not a JSON Web Key Set.")
        # A SPIFFE bundle marks its token keys jwt-svid, and also holds certificate keys, which sign no tokens.
        return [key for key in keys if isinstance(key, dict) and key.get("use", "sig") in ("sig", "jwt-svid")]
