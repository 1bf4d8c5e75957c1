"""Config for the HTTP door, and for who may come through it."""

from browsergate.policy.section import Section


class ServerSettings(Section):
    pass


class AuthSettings(Section):
    pass
