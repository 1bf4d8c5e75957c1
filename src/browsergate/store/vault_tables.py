"""The tables behind profiles and secrets."""
