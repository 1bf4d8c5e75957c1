"""Encryption at rest, under a key that is kept outside the state folder.

Keys are kept as lines of hex, the newest first. The state folder holds only a pointer to them, so it can be moved,
and so that keys which have gone missing are told apart from keys that never existed.
"""

import hashlib
import os
import re
import secrets
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from browsergate.errors import BackendFailed
from browsergate.store.keyfiles import read_or_create

_VERSION = b"\x01"
# The version and the key's id, which the nonce follows.
HEADER_BYTES = 9
_NONCE_BYTES = 12
_SERVICE = "browsergate"


@dataclass(frozen=True)
class _KeyFile:
    path: Path

    def read(self) -> str | None:
        try:
            return self.path.read_text(encoding="utf-8-sig", errors="replace")
        except FileNotFoundError:
            return None

    def write(self, text: str) -> None:
        target = self.path.resolve()
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=target.parent, delete=False) as draft:
            draft.write(text)
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(target)
        if os.name == "posix":
            # The key must be on disk before anything that is sealed with it.
            folder = os.open(target.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def remove(self) -> None:
        self.path.unlink()

    def __str__(self) -> str:
        return f"the key file {self.path}"


@dataclass(frozen=True)
class _KeyringEntry:
    name: str

    def read(self) -> str | None:
        import keyring

        with self._coded():
            return keyring.get_password(_SERVICE, self.name)

    def write(self, text: str) -> None:
        import keyring

        with self._coded():
            keyring.set_password(_SERVICE, self.name, text)

    def remove(self) -> None:
        import keyring

        with self._coded():
            keyring.delete_password(_SERVICE, self.name)

    @contextmanager
    def _coded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Each backend raises errors of its own: D-Bus, Keychain, Win32.
            raise BackendFailed(
                f"cannot use {self} ({type(error).__name__}). Unlock the keyring, and start browsergate from your "
                "desktop session."
            ) from None

    def __str__(self) -> str:
        return f"the system keyring's entry {_SERVICE}/{self.name}"


_KeyLocation = _KeyFile | _KeyringEntry


class Cipher:
    """Encrypts and decrypts stored values with AES-GCM."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._pointer = home / "key-location"
        named = os.environ.get("BROWSERGATE_KEY_FILE", "").strip()
        self._named = _KeyFile(Path(named).expanduser().absolute()) if named else None
        self._lock = threading.RLock()
        self._keys: dict[bytes, AESGCM] = {}
        self._place: _KeyLocation | None = None
        self._stamps: object = None

    def seal(self, plain: bytes, context: str) -> bytes:
        """Encrypts a value. `context` names its row, so that ciphertext moved to another row does not decrypt."""
        header, key = next(iter(self._current(create=True).items()))
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return header + nonce + key.encrypt(nonce, plain, header + context.encode())

    def unseal(self, sealed: bytes, context: str) -> bytes:
        header, nonce = sealed[:HEADER_BYTES], sealed[HEADER_BYTES : HEADER_BYTES + _NONCE_BYTES]
        key = self._current().get(header) or self._current(reread=True).get(header)
        if key is None:
            raise BackendFailed(
                f"{context} was encrypted with key {header[1:].hex()}, which is not in {self._place or 'use here'}. "
                "Restore that key, or name its file in BROWSERGATE_KEY_FILE."
            )
        try:
            return key.decrypt(nonce, sealed[HEADER_BYTES + _NONCE_BYTES :], header + context.encode())
        except (InvalidTag, ValueError):
            raise BackendFailed(f"{context} is damaged or was altered. Delete it, or restore a backup.") from None

    def header(self) -> bytes:
        """Returns the prefix of all new ciphertext. The first call may wait for the keyring to be unlocked."""
        return next(iter(self._current(create=True)))

    def location(self) -> str | None:
        """Describes where the keys are kept, or returns None if nothing has been encrypted yet."""
        self._current()
        return str(self._place) if self._keys else None

    def add_key(self) -> None:
        """Encrypts with a new key from now on. The caller keeps other processes from changing the keys meanwhile."""
        self._rewrite([secrets.token_hex(32)], slice(None))

    def forget_old_keys(self) -> None:
        self._rewrite([], slice(1))

    def _rewrite(self, new: list[str], kept: slice) -> None:
        with self._lock, self._coded():
            self._current(create=True, reread=True)
            assert self._place
            self._place.write("".join(f"{line}\n" for line in new + self._lines(self._place)[kept]))
            # A keyring cannot be watched, so running processes watch the pointer.
            _KeyFile(self._pointer).write(self._pointer.read_text())
            self._current(reread=True)

    def _current(self, *, create: bool = False, reread: bool = False) -> dict[bytes, AESGCM]:
        with self._lock, self._coded():
            stamps = _stamp(self._pointer), self._named and _stamp(self._named.path)
            if create and stamps[0] is None:
                self._create()
                reread = True
            if reread or stamps != self._stamps or not self._keys:
                self._place = self._locate()
                keys = map(bytes.fromhex, self._lines(self._place) if self._place else ())
                self._keys = {_VERSION + hashlib.sha256(key).digest()[:8]: AESGCM(key) for key in keys}
                self._stamps = stamps
            return self._keys

    def _lines(self, place: _KeyLocation) -> list[str]:
        text = place.read()
        if text is None:
            raise BackendFailed(
                f"{place} is missing, and profiles and secrets cannot be read without it. Restore it; or, to give "
                f"them up and start with a new key, delete {self._pointer}."
            )
        lines = text.split()
        if not lines or not all(re.fullmatch(r"[0-9a-fA-F]{64}", line) for line in lines):
            raise BackendFailed(f"{place} must hold 64 hex digits a line, as `openssl rand -hex 32` prints them.")
        return lines

    def _locate(self) -> _KeyLocation | None:
        if not self._pointer.exists():
            return self._named if self._named and self._named.path.exists() else None
        if self._named:
            return self._named
        match self._pointer.read_text(errors="replace").split():
            case ["keyring", name]:
                return _KeyringEntry(name)
            case ["file", name]:
                return self._default_file(name)
            case ["named"]:
                raise BackendFailed(f"{self._home} is used with a key file of its own. Set BROWSERGATE_KEY_FILE to it.")
        raise BackendFailed(f"{self._pointer} is damaged. Restore it from a backup.")

    def _create(self) -> None:
        fresh, name = f"{secrets.token_hex(32)}\n", secrets.token_hex(8)
        if self._named:
            read_or_create(self._named.path, fresh.encode())
            read_or_create(self._pointer, b"named\n")
            return
        place: _KeyLocation = _KeyringEntry(name)
        pointer = f"keyring {name}\n".encode()
        if not _keyring_keeps(_KeyringEntry(name), fresh):
            place, pointer = self._default_file(name), f"file {name}\n".encode()
            place.write(fresh)
        # Each process that races stores a key of its own, and the pointer picks the winner.
        if read_or_create(self._pointer, pointer) != pointer:
            with suppress(BackendFailed):
                place.remove()

    def _default_file(self, name: str) -> _KeyFile:
        # Not the config folder, which on macOS and Windows is the state folder.
        folder = platformdirs.user_config_path("browsergate-keys", False)
        if folder.resolve().is_relative_to(self._home.resolve()):
            raise BackendFailed(
                f"the key would be kept in {folder}, inside the state folder that it protects. Set "
                "BROWSERGATE_KEY_FILE to a file elsewhere."
            )
        return _KeyFile(folder / f"{name}.key")

    @contextmanager
    def _coded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BackendFailed(
                f"cannot use {error.filename or 'a file'} for the encryption key: {error.strerror}. Fix its "
                "permissions, or set BROWSERGATE_KEY_FILE."
            ) from None


def _keyring_keeps(entry: _KeyringEntry, text: str) -> bool:
    import keyring

    # Below 1 are the backends that fail, that drop what they are given, or that keep it in a plain file.
    if keyring.get_keyring().priority < 1:
        return False
    try:
        entry.write(text)
        return entry.read() == text
    except BackendFailed:
        return False


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
