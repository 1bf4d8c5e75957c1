"""The errors for a token that is not accepted. No message holds any part of the token."""

from typing import Literal

from browsergate.errors import PolicyDenied

# Few and fixed, since each is a metric's label.
Reason = Literal[
    "missing", "malformed", "unknown", "expired", "revoked", "purpose",
    "signature", "issuer", "audience", "client", "claims", "scope", "role",
]  # fmt: skip


class Unauthenticated(PolicyDenied):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class MissingScope(Unauthenticated):
    def __init__(self, scopes: tuple[str, ...]) -> None:
        super().__init__("scope", f"the token needs the scopes {' '.join(scopes)}.")
        self.scopes = scopes
