import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import keyring.core
import platformdirs
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail, null
from keyring.errors import KeyringLocked

from browsergate.errors import BackendFailed
from browsergate.store.encryption import Cipher


class MemoryKeyring(KeyringBackend):
    priority = 5
    # Keeps the keyring library from choosing it by itself.
    viable = False

    def __init__(self):
        self.entries, self.locked = {}, False

    def get_password(self, service, username):
        if self.locked:
            raise KeyringLocked
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        if self.locked:
            raise KeyringLocked
        self.entries[service, username] = password

    def delete_password(self, service, username):
        del self.entries[service, username]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "user" / "browsergate"


@pytest.fixture(autouse=True)
def keys(tmp_path, monkeypatch):
    """A user with no keyring whose config and data share a folder, as on macOS. Gives the folder of key files."""
    monkeypatch.delenv("BROWSERGATE_KEY_FILE", raising=False)
    monkeypatch.setattr(platformdirs, "user_config_path", lambda name, _author: tmp_path / "user" / name)
    monkeypatch.setattr(keyring.core, "_keyring_backend", fail.Keyring())
    return tmp_path / "user" / "browsergate-keys"


@pytest.fixture
def ring(keys, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend := MemoryKeyring())
    return backend


@pytest.fixture(params=["keyring", "default file", "named file"])
def lose_key(request, keys, monkeypatch):
    """Runs a test for each place that a key can be kept, and gives the way to lose it from there."""
    if request.param == "keyring":
        return request.getfixturevalue("ring").entries.clear
    if request.param == "named file":
        monkeypatch.setenv("BROWSERGATE_KEY_FILE", str(keys / "named.key"))
    return lambda: shutil.rmtree(keys)


def test_sealed_bytes_open_in_another_process_and_show_nothing(state, lose_key):
    sealed = Cipher(state).seal(b"session=abc", "row 1")
    assert b"session" not in sealed
    assert sealed != Cipher(state).seal(b"session=abc", "row 1")
    assert Cipher(state).unseal(sealed, "row 1") == b"session=abc"


def test_bytes_that_were_moved_changed_or_cut_do_not_open(state):
    cipher = Cipher(state)
    sealed = cipher.seal(b"value", "row 1")
    flipped = sealed[:-1] + bytes([sealed[-1] ^ 1])
    for damaged, context in (sealed, "row 2"), (flipped, "row 1"), (sealed[:12], "row 1"), (b"", "row 1"):
        with pytest.raises(BackendFailed):
            cipher.unseal(damaged, context)


def test_no_key_is_made_until_something_is_sealed(state, keys, lose_key):
    assert Cipher(state).location() is None
    assert not keys.exists()


def test_the_keyring_is_preferred_to_a_file(state, keys, ring):
    Cipher(state).seal(b"value", "row")
    assert len(ring.entries) == 1
    assert not keys.exists()


@pytest.mark.parametrize("backend", [fail.Keyring, null.Keyring])
def test_without_a_keyring_the_key_is_a_private_file_outside_the_state_folder(state, keys, monkeypatch, backend):
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend())
    Cipher(state).seal(b"value", "row")
    [file] = keys.iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert all(file.read_text().strip() not in path.read_text() for path in state.iterdir())


def test_a_state_folder_that_would_hold_its_own_key_is_refused(keys):
    with pytest.raises(BackendFailed, match="inside the state folder"):
        Cipher(keys.parent).seal(b"value", "row")


def test_a_locked_keyring_is_reported_and_not_replaced_by_a_file(state, keys, ring):
    Cipher(state).seal(b"value", "row")
    ring.locked = True
    with pytest.raises(BackendFailed, match="Unlock the keyring"):
        Cipher(state).seal(b"value", "row")
    assert not keys.exists()


def test_a_moved_state_folder_keeps_its_key(state, tmp_path, lose_key):
    sealed = Cipher(state).seal(b"value", "row")
    assert Cipher(state.rename(tmp_path / "moved")).unseal(sealed, "row") == b"value"


def test_a_lost_key_is_reported_and_replaced_only_on_request(state, lose_key):
    sealed = Cipher(state).seal(b"value", "row")
    lose_key()
    with pytest.raises(BackendFailed, match="is missing"):
        Cipher(state).unseal(sealed, "row")
    with pytest.raises(BackendFailed, match=r"is missing.*delete .*key-location"):
        Cipher(state).seal(b"value", "row")
    (state / "key-location").unlink()
    Cipher(state).seal(b"value", "row")
    with pytest.raises(BackendFailed, match="Restore that key"):
        Cipher(state).unseal(sealed, "row")


def test_those_that_race_to_make_the_first_key_agree_on_one(state, lose_key):
    together = Barrier(6)

    def seal(_):
        together.wait()
        return Cipher(state).seal(b"value", "row")

    with ThreadPoolExecutor(6) as pool:
        assert {Cipher(state).unseal(sealed, "row") for sealed in pool.map(seal, range(6))} == {b"value"}


def test_a_running_process_takes_up_a_new_key_and_still_opens_old_rows(state, lose_key):
    running, rotating = Cipher(state), Cipher(state)
    old = running.seal(b"old", "row")
    rotating.add_key()
    assert running.unseal(old, "row") == b"old"
    new = running.seal(b"new", "row")
    rotating.forget_old_keys()
    assert rotating.unseal(new, "row") == b"new"
    with pytest.raises(BackendFailed):
        running.unseal(old, "row")


def test_replicas_share_a_key_file_however_it_was_saved(tmp_path, monkeypatch):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf" + b"A1" * 32 + b"\r\n")
    monkeypatch.setenv("BROWSERGATE_KEY_FILE", str(tmp_path / "key"))
    assert Cipher(tmp_path / "two").unseal(Cipher(tmp_path / "one").seal(b"value", "row"), "row") == b"value"


def test_a_key_file_that_holds_no_key_is_refused_and_left_alone(state, tmp_path, monkeypatch):
    (tmp_path / "key").write_text("correct horse")
    monkeypatch.setenv("BROWSERGATE_KEY_FILE", str(tmp_path / "key"))
    with pytest.raises(BackendFailed, match="64 hex digits"):
        Cipher(state).seal(b"value", "row")
    assert (tmp_path / "key").read_text() == "correct horse"


def test_forgetting_to_name_the_key_file_does_not_start_a_second_key(state, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSERGATE_KEY_FILE", str(tmp_path / "key"))
    Cipher(state).seal(b"value", "row")
    monkeypatch.delenv("BROWSERGATE_KEY_FILE")
    with pytest.raises(BackendFailed, match="Set BROWSERGATE_KEY_FILE"):
        Cipher(state).seal(b"value", "row")
