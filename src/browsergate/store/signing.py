"""The Ed25519 key that signs audit heads and exports."""

from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from browsergate.errors import BackendFailed
from browsergate.store.keyfiles import read_or_create


class Signer:
    def __init__(self, path: Path) -> None:
        try:
            stored = read_or_create(path, Ed25519PrivateKey.generate().private_bytes_raw().hex().encode())
            self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(stored.decode("utf-8-sig")))
        except (OSError, ValueError) as error:
            raise BackendFailed(
                f"cannot use the audit signing key {path}: {error}. Restore it from a backup."
            ) from None
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, message: str) -> str:
        return self._key.sign(message.encode()).hex()


def is_signed(message: str, signature: str, public_key: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(bytes.fromhex(signature), message.encode())
    except (InvalidSignature, ValueError, TypeError):
        return False
    return True
