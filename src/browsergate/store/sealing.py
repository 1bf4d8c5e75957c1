"""Encryption at rest, under a key that is kept outside the state folder."""

from pathlib import Path


class Sealer:
    def __init__(self, home: Path) -> None:
        self._home = home

    def seal(self, plain: bytes, context: str) -> bytes:
        """`context` names the row, so that sealed bytes moved to another do not open."""
        raise NotImplementedError

    def unseal(self, sealed: bytes, context: str) -> bytes:
        raise NotImplementedError
