"""Config for the models that agents and extraction use."""

from browsergate.policy.section import Section


class ModelSettings(Section):
    pass
