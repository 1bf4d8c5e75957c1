"""The part of the config file that decides what callers may do."""

from browsergate.policy.grants import Grant, WriteRule
from browsergate.policy.network import Network
from browsergate.policy.patterns import SitePattern
from browsergate.policy.section import Section
from browsergate.policy.urls import Site


class LocalRules(Section):
    """What `browsergate allow` adds to every grant of `local`."""

    sites: tuple[SitePattern, ...] = ()
    write_rules: tuple[WriteRule, ...] = ()


class Rules(Section):
    network: Network = Network()
    grant: tuple[Grant, ...] = ()
    local: LocalRules = LocalRules()

    @property
    def own_site(self) -> Site | None:
        """The server's own public address, which no call may reach."""
        return None
