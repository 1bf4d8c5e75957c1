"""The rules that hold for every caller: denied domains, and what is not public."""

from browsergate.policy.addresses import (
    FAKE_IP_RANGE,
    Address,
    PrivateRange,
    classify,
    known_addresses,
    looks_internal,
    unwrapped,
)
from browsergate.policy.decision import Decision
from browsergate.policy.patterns import SitePattern
from browsergate.policy.section import Section
from browsergate.policy.urls import Site

FAKE_IP_REMEDY = f'To reach sites through it, a person adds "{FAKE_IP_RANGE}" to private under [network] in the config.'


class Network(Section):
    private: tuple[PrivateRange, ...] = ()
    deny_domains: tuple[SitePattern, ...] = ()

    def judge_name(self, site: Site) -> Decision:
        """Judges a site by its name alone, without a DNS lookup."""
        addresses = known_addresses(site.host)
        spellings = [site, *(Site(str(unwrapped(address)), site.port) for address in addresses)]
        for pattern in self.deny_domains:
            if any(map(pattern.matches, spellings)):
                remedy = f"No grant can allow it; {pattern} would have to leave that list."
                return self._refuse("deny_domains", f"{site} is a denied domain", remedy)
        decisions = [self.judge_address(site, address) for address in addresses]
        if decisions:
            return next((decision for decision in decisions if decision.allowed), decisions[0])
        return Decision(True, "network", f"{site} is not a denied domain")

    def judge_address(self, site: Site, address: Address) -> Decision:
        kind = classify(address)
        if kind == "public":
            return Decision(True, "network", f"{site} is a public address")
        stands_for_name = address in FAKE_IP_RANGE and not known_addresses(site.host)
        # Such an address says nothing of where the name leads, so an internal name must still be opened by name.
        if stands_for_name and not (by_name := self.judge_unresolved(site)).allowed:
            return by_name
        for place in self.private:
            if place.opens(site, address):
                return Decision(True, "network.private", f"{site} is opened by {place}")
        shown = f"{site} is" if known_addresses(site.host) else f"{site} resolves to {address},"
        remedy = _open_it(site)
        if stands_for_name:
            remedy = f"That is fake-IP DNS, as Clash, Surge and sing-box use it. {FAKE_IP_REMEDY}"
        if kind == "metadata":
            remedy = "It hands out cloud credentials, so only that exact address in network.private opens it."
        return self._refuse("private", f"{shown} a {kind} address, not a public one", remedy)

    def judge_unresolved(self, site: Site) -> Decision:
        """Judges a name that only a company's proxy can resolve."""
        if looks_internal(site.host) and not any(place.names(site) for place in self.private):
            return self._refuse("private", f"{site} is an internal name", _open_it(site))
        return Decision(True, "network", f"{site} is left to the outbound proxy to resolve")

    def _refuse(self, key: str, reason: str, remedy: str) -> Decision:
        return Decision(False, f"network.{key}", reason, remedy)


class SystemNetwork(Network):
    """The same rules from the system policy, where `browsergate allow` is no remedy."""

    def _refuse(self, key: str, reason: str, remedy: str) -> Decision:
        return Decision(False, f"system network.{key}", reason, "Only this machine's administrator can change that.")


def allow_command(site: Site | str) -> str:
    """Host names come from pages, and this line is meant for a shell: quote all but the plainest."""
    text = str(site)
    plain = all(character.isalnum() or character in ".-:_" for character in text)
    return f"browsergate allow {text}" if plain else "browsergate allow '{}'".format(text.replace("'", ""))


def _open_it(site: Site) -> str:
    return f"To open it, a person runs: {allow_command(f'{site.host}:{site.port}')}"
