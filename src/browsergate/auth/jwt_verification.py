"""Verifies a JWT's issuer, signature, dates and audience."""

import time
from collections.abc import Iterable, Sequence

import jwt
from jwt.types import Options

from browsergate.auth.errors import Unauthenticated
from browsergate.auth.jwt_claims import Claims
from browsergate.auth.oidc_provider import ALGORITHMS, OidcProvider
from browsergate.config.server import Issuer

_CLOCK_SKEW_SECONDS = 30
_MAX_LENGTH = 32_768
_STRICT: Options = {"require": ["exp", "aud"], "enforce_minimum_key_length": True}


class Jwt:
    """A parsed JWT. Nothing in it is trusted until `verified` returns."""

    def __init__(self, text: str) -> None:
        try:
            if len(text) > _MAX_LENGTH:
                raise ValueError
            parts = jwt.decode_complete(text, options={"verify_signature": False})
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise Unauthenticated("malformed", "the token is neither one of browsergate's nor a JWT.") from None
        self._text, self._header, self._claims = text, parts["header"], parts["payload"]

    def issuer(self, known: Iterable[Issuer]) -> Issuer:
        name, subject = self._claims.get("iss"), str(self._claims.get("sub"))
        for issuer in known:
            # A SPIFFE token need not name an issuer: its subject names the trust domain.
            spiffe = issuer.issuer.startswith("spiffe://")
            if subject.startswith(f"{issuer.issuer.rstrip('/')}/") if spiffe else name == issuer.issuer:
                return issuer
        raise Unauthenticated("issuer", "the token's issuer is not one that this service trusts.")

    async def verified(self, provider: OidcProvider, audiences: Sequence[str]) -> Claims:
        algorithm = self._header.get("alg")
        if algorithm not in ALGORITHMS:
            raise Unauthenticated("signature", "the token is not signed with a public-key algorithm.")
        async for key in provider.keys(self._header.get("kid"), algorithm):
            try:
                claims = jwt.decode(
                    self._text, key, [algorithm], _STRICT, audience=audiences, leeway=_CLOCK_SKEW_SECONDS
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
                continue
            except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
                raise Unauthenticated("expired", "the token has expired, or is not valid yet.") from None
            except jwt.InvalidAudienceError:
                raise Unauthenticated("audience", "the token's audience is another service.") from None
            except jwt.MissingRequiredClaimError as error:
                raise Unauthenticated("claims", f"the token has no {error.claim} claim.") from None
            except (jwt.PyJWTError, ValueError, TypeError, OverflowError):
                raise Unauthenticated("malformed", "the token's claims are not well formed.") from None
            # The allowance is for an issuer whose clock runs ahead. It does not lengthen a token's life.
            if float(claims["exp"]) <= time.time():
                raise Unauthenticated("expired", "the token has expired.")
            return claims
        raise Unauthenticated("signature", "no key of the token's issuer signed it.")
