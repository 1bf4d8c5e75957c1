"""Profiles and secrets: who owns them, where they may go, and their encrypted state."""

from browsergate.vault.profiles import Profile, ProfileSettings
from browsergate.vault.secrets import Secret, has_placeholder
from browsergate.vault.storage_state import StorageState
from browsergate.vault.vault import Vault

__all__ = ["Profile", "ProfileSettings", "Secret", "StorageState", "Vault", "has_placeholder"]
