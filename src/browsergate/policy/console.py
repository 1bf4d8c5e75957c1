"""Config for the console."""

from browsergate.policy.section import Section


class ConsoleSettings(Section):
    pass
