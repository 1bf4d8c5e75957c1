"""Authenticated public-key encryption (NaCl boxes) of the messages between replicas.

Each replica makes a key pair when it starts, and stores the public key. So there is no shared secret to hand out, and
neither access to the network nor a copy of the database is enough to speak as a replica.
"""

import json
import time

from nacl.exceptions import CryptoError
from nacl.public import Box, PrivateKey, PublicKey

# How long a message stays valid. It is also how far apart two replicas' clocks may be.
LIFE_SECONDS = 60


class ReplicaCipher:
    def __init__(self) -> None:
        self._private = PrivateKey.generate()
        self.public_key = bytes(self._private.public_key).hex()
        # The nonces of recent messages and when they arrived, to refuse a replay.
        self._seen: dict[bytes, float] = {}

    def encrypt(self, message: bytes, to: str, subject: str) -> bytes:
        # A box has the same key in both directions, so the header names the recipient.
        header = json.dumps([to, subject, time.time()]).encode()
        return bytes(self._box(to).encrypt(header + b"\n" + message))

    def decrypt(self, ciphertext: bytes, sender: str, subject: str) -> bytes:
        """Raises `CryptoError` for a message that is forged, misaddressed, too old or replayed."""
        header, _, message = self._box(sender).decrypt(ciphertext).partition(b"\n")
        *address, sent = json.loads(header)
        nonce, now = ciphertext[: Box.NONCE_SIZE], time.time()
        while self._seen and self._seen[oldest := next(iter(self._seen))] < now - 3 * LIFE_SECONDS:
            del self._seen[oldest]
        if address != [self.public_key, subject] or abs(now - sent) > LIFE_SECONDS or nonce in self._seen:
            raise CryptoError("the message is misaddressed, too old or replayed")
        self._seen[nonce] = now
        return message

    def _box(self, other: str) -> Box:
        return Box(self._private, PublicKey(bytes.fromhex(other)))
