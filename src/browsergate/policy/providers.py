"""Config for search and for the hosted service."""

from browsergate.policy.section import Section


class SearchSettings(Section):
    pass


class HostedSettings(Section):
    pass
