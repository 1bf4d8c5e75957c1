"""Messages between replicas, which only their addressee can read, and only their sender can have made.

Each replica makes an X25519 key as it starts and stores the public half. So there is no secret to hand out, and
neither the network nor a copy of the database is enough to speak as a replica.
"""

import base64
import time

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

# Also how far apart two replicas' clocks may be.
LIFE_SECONDS = 60


class Envelopes:
    def __init__(self) -> None:
        self._private = X25519PrivateKey.generate()
        self.public_key = self._private.public_key().public_bytes_raw().hex()
        self._opened: dict[bytes, float] = {}

    def seal(self, message: bytes, to: str, subject: str) -> bytes:
        return self._cipher(to, f"{self.public_key} {to} {subject}").encrypt(message)

    def open(self, envelope: bytes, sender: str, subject: str) -> bytes:
        """Raises `InvalidToken` for one that is forged, misaddressed, old, or was opened before."""
        message = self._cipher(sender, f"{sender} {self.public_key} {subject}").decrypt(envelope, LIFE_SECONDS)
        now = time.monotonic()
        while self._opened and self._opened[oldest := next(iter(self._opened))] < now - 3 * LIFE_SECONDS:
            del self._opened[oldest]
        # Known by its decoded MAC, since base64 has several spellings of the same bytes.
        mark = base64.urlsafe_b64decode(envelope)[-32:]
        if mark in self._opened:
            raise InvalidToken
        self._opened[mark] = now
        return message

    def _cipher(self, other: str, purpose: str) -> Fernet:
        shared = self._private.exchange(X25519PublicKey.from_public_bytes(bytes.fromhex(other)))
        key = HKDF(SHA256(), 32, None, f"browsergate replica {purpose}".encode()).derive(shared)
        return Fernet(base64.urlsafe_b64encode(key))
