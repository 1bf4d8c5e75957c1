"""Picks the grant for a call, and applies it to each site and write."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Generic, NamedTuple, TypeVar

from browsergate.policy.budgets import Budget
from browsergate.policy.decision import Decision, Refused
from browsergate.policy.grants import LOCAL, Answer, Grant, Principal, WriteAction
from browsergate.policy.network import Network, SystemNetwork, allow_command
from browsergate.policy.patterns import any_matches
from browsergate.policy.rules import LocalRules, Rules
from browsergate.policy.urls import Site, Url

_STRICTEST_FIRST: tuple[WriteAction, ...] = ("deny", "ask", "allow", "read")
R = TypeVar("R", bound=Rules)
_NO_LOCAL_RULES = LocalRules()


class WriteAnswer(NamedTuple):
    """What the config says of a write."""

    action: WriteAction
    rule: str
    # It comes from a write rule that matches this request, and not from the grant's `writes`.
    specific: bool = False

    @property
    def leniency(self) -> tuple[int, bool]:
        """Sorts the strictest answer first. Of two that stop a request, the specific one stops more."""
        return _STRICTEST_FIRST.index(self.action), self.specific == (self.action in ("allow", "read"))


@dataclass(frozen=True)
class AppliedGrant:
    """One grant as it applies to one caller."""

    grant: Grant
    rule: str
    opened: LocalRules = _NO_LOCAL_RULES
    by_command: bool = False

    def judge(self, site: Site, asset: bool) -> Decision:
        grant = self.grant
        if any_matches(grant.domains, site) or (asset and any_matches(grant.asset_domains, site)):
            return Decision(True, self.rule, f"{site} is among its sites")
        if any_matches(self.opened.sites, site):
            return Decision(True, "local.sites", f"{site} was opened for local")
        reason = f"{site} is not among the sites that this call may reach"
        if grant.report_only:
            return Decision(True, self.rule, reason, reported=True)
        remedy = f'Add "{site}" to {"asset_domains" if asset else "domains"} in that grant'
        return Decision(
            False, self.rule, reason, f"{remedy}, or run: {allow_command(site)}" if self.by_command else f"{remedy}."
        )

    def write(self, method: str, url: Url, names: tuple[str, ...]) -> WriteAnswer:
        for rule in self.grant.write_rules:
            if rule.matches(method, url, names):
                return WriteAnswer(rule.action, f"{self.rule}, write rule {rule}", specific=True)
        for rule in self.opened.write_rules:
            if rule.matches(method, url, names):
                return WriteAnswer(rule.action, f"local.write_rules, {rule}", specific=True)
        # Free writes were given for the grant's own sites, not for those opened or reported later.
        if self.grant.writes == "allow" and not any_matches(self.grant.domains, url.site):
            return WriteAnswer("ask", f"{self.rule}, writes")
        return WriteAnswer(self.grant.writes, f"{self.rule}, writes")


@dataclass(frozen=True)
class Permit:
    """What one call may do: its grant, narrowed by the system policy's grant where there is one."""

    principal: Principal
    tool: str
    site: Site | None
    terms: tuple[AppliedGrant, ...]
    networks: tuple[Network, ...]
    # The server's public address. A remote browser never meets the guard that knows its ports.
    own_site: Site | None = None

    @property
    def grant(self) -> Grant:
        return self.terms[0].grant

    @property
    def rule(self) -> str:
        return self.terms[0].rule

    @cached_property
    def budget(self) -> Budget:
        return reduce(Budget.within, (terms.grant.budget for terms in self.terms))

    @property
    def profiles(self) -> Answer:
        return min((terms.grant.profiles for terms in self.terms), key=_STRICTEST_FIRST.index)

    @property
    def javascript(self) -> bool:
        return all(terms.grant.javascript for terms in self.terms)

    @property
    def self_approval(self) -> bool:
        return all(terms.grant.self_approval for terms in self.terms)

    @property
    def hosted_agents(self) -> bool:
        return all(terms.grant.hosted_agents for terms in self.terms)

    @property
    def backend(self) -> str | None:
        return next((terms.grant.backend for terms in reversed(self.terms) if terms.grant.backend), None)

    def covers(self, tool: str) -> bool:
        return all(terms.grant.covers(tool) for terms in self.terms)

    def judge(self, site: Site, *, asset: bool = False) -> Decision:
        """Judges a site by name. `asset` is true for a GET subresource. Its address is judged when it is resolved."""
        if site == self.own_site:
            return refuse_own(site)
        names = (network.judge_name(site) for network in self.networks)
        return strictest([*names, *(terms.judge(site, asset) for terms in reversed(self.terms))])

    def write(self, method: str, url: Url, names: tuple[str, ...] = ()) -> WriteAnswer:
        """Whether a write is sent, refused or put to a person. `names` are those of its operation."""
        return min((terms.write(method, url, names) for terms in self.terms), key=lambda answer: answer.leniency)

    def names(self, site: Site) -> bool:
        """Whether the grant lists this site itself, and not only as part of `*`."""
        own = self.terms[0]
        return any(each.host != "*" and each.matches(site) for each in (*own.grant.domains, *own.opened.sites))


def refuse_own(site: Site) -> Decision:
    return Decision(False, "own ports", f"{site} is browsergate itself", "No setting opens it.")


def strictest(decisions: Iterable[Decision]) -> Decision:
    """Returns the first refusal, or else the first report-only decision, or else the last decision."""
    listed = list(decisions)
    refused_first = sorted(listed, key=lambda decision: (decision.allowed, not decision.reported))
    return refused_first[0] if not refused_first[0].allowed or refused_first[0].reported else listed[-1]


@dataclass(frozen=True)
class Policy(Generic[R]):
    config: R
    # The system-wide file of a managed machine. The user's config can only narrow it.
    bounds: R | None = None

    def admit(self, principal: Principal, tool: str, site: Site | None = None) -> Permit:
        """Returns the permit for a call, or raises `Refused`."""
        permit = self._permit(principal, tool, site)
        if site:
            permit.judge(site).enforce()
        return permit

    def allows(self, principal: Principal, tool: str) -> bool:
        try:
            self._permit(principal, tool, None)
        except Refused:
            return False
        return True

    def _permit(self, principal: Principal, tool: str, site: Site | None) -> Permit:
        terms = [_deciding_grant(self._own_grants(principal), principal, tool, site)]
        networks = [self.config.network]
        if self.bounds:
            networks.insert(0, SystemNetwork.model_construct(**dict(self.bounds.network)))
            if self.bounds.grant:
                system = [AppliedGrant(grant, f"system grant {n}") for n, grant in enumerate(self.bounds.grant, 1)]
                terms.append(
                    _deciding_grant([t for t in system if principal.among(t.grant.who)], principal, tool, site)
                )
        return Permit(principal, tool, site, tuple(terms), tuple(networks), self.config.own_site)

    def _own_grants(self, principal: Principal) -> list[AppliedGrant]:
        numbered = enumerate(self.config.grant, 1)
        own = [AppliedGrant(grant, f"grant {number}") for number, grant in numbered if principal.among(grant.who)]
        if principal != LOCAL:
            return own
        if not self.config.grant:
            own = [AppliedGrant(_DEFAULT_GRANT, "the default grant")]
        elif not own and self.config.local.sites:
            own = [AppliedGrant(_DEFAULT_GRANT.model_copy(update={"domains": ()}), "local.sites")]
        return [replace(terms, opened=self.config.local, by_command=True) for terms in own]


_DEFAULT_GRANT = Grant.model_construct(who=(LOCAL.name,))


def _deciding_grant(own: list[AppliedGrant], principal: Principal, tool: str, site: Site | None) -> AppliedGrant:
    usable = [terms for terms in own if terms.grant.covers(tool)]
    if not usable:
        lines = f'[[grant]]\nwho = ["{principal.name}"]\ntools = ["{tool}"]\ndomains = ["{site or "*"}"]'
        remedy = f"These lines in the config would allow it:\n{lines}"
        raise Refused(Decision(False, "no grant", f"{principal.name} may not use {tool}", remedy))
    listing = [terms for terms in usable if site is None or any_matches(terms.grant.domains, site)]
    # Where no grant lists the site, the one that is kept gives the refusal or the report.
    return (listing or [terms for terms in usable if terms.grant.report_only] or usable)[0]
