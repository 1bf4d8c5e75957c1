"""Profiles and secrets: who owns them, where they may go, and their encrypted state."""

from browsergate.vault.profiles import Profile, Terms
from browsergate.vault.secrets import Secret, has_placeholder
from browsergate.vault.state import State
from browsergate.vault.vault import Vault

__all__ = ["Profile", "Secret", "State", "Terms", "Vault", "has_placeholder"]
