"""Encrypts what a person types in a take-over.

The private key is never stored, so no backup or log can reveal the input.
"""

from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from pydantic import TypeAdapter

from browsergate.browser.actions import Action

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)
_ACTIONS = TypeAdapter(list[Action])
# So that the length of a row does not tell one key from another.
_BLOCK = 256


def seal(actions: list[Action], public_key: bytes, person: str) -> bytes:
    plain = _ACTIONS.dump_json(actions, exclude_defaults=True, by_alias=True)
    padded = plain + b" " * (-len(plain) % _BLOCK)
    return _SUITE.encrypt(padded, X25519PublicKey.from_public_bytes(public_key), info=person.encode())


def unseal(sealed: bytes, key: X25519PrivateKey, person: str) -> list[Action]:
    """Decrypts input. Raises `InvalidTag` if another person sent it."""
    return _ACTIONS.validate_json(_SUITE.decrypt(sealed, key, info=person.encode()))
