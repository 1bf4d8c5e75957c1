"""Per-session state: permit, cookies, storage and secrets. Nothing reaches a site except through a scope."""

from collections.abc import Callable, Iterable
from typing import Any

from browsergate.policy.decision import Decision
from browsergate.policy.grants import Principal
from browsergate.policy.halt import Halt
from browsergate.policy.patterns import SitePattern, any_matches
from browsergate.policy.permit import Permit
from browsergate.policy.urls import Site, Url
from browsergate.scope.cookies import CookieJar
from browsergate.scope.devices import DEVICES
from browsergate.scope.redaction import Redactor

_MAX_LISTED = 200
# Returns the halt in force, if any, that stops this principal on one of these sites.
FindHalt = Callable[[Principal, Iterable[Site]], Halt | None]


class Scope:
    def __init__(self, permit: Permit, redactor: Redactor | None = None, find_halt: FindHalt = lambda *_: None) -> None:
        self._find_halt = find_halt
        self.visited = {permit.site} if permit.site else set()
        # The site that it last navigated or wrote to.
        self.last_site = permit.site
        self.permit = permit
        self.redactor = redactor or Redactor()
        self.device = DEVICES["desktop"]
        self.cookies = CookieJar()
        # Local storage and IndexedDB, as the "origins" of a storage state.
        self.storage: list[dict[str, Any]] = []
        # HTTP Basic credentials from the caller's URLs, by origin.
        self.logins: dict[str, tuple[str, str]] = {}
        # Carries a profile or a secret: what is read through it is stored encrypted.
        self.signed_in = False
        # The model's own JavaScript has run in it, so it may never be given a secret.
        self.scripted = False
        # Called before anything read through it is shown or stored, to learn the secrets that a site has just set.
        self.on_emit: Callable[[], object] = lambda: None
        # Its call was placed at a remote back end. This outlasts the call, so that a straggler cannot fetch from here.
        self.placed_remotely = False
        # An outbound proxy for this scope alone, in place of the environment's.
        self.proxy: str | None = None
        # For each credential that it carries, by name: the only sites to navigate to and write on.
        self.confinements: dict[str, tuple[SitePattern, ...]] = {}
        # The sites that were refused and reached since a call last reported them.
        self.blocked: dict[str, Decision] = {}
        self.reached: dict[tuple[str, bool], Decision] = {}

    @property
    def is_anonymous(self) -> bool:
        """Whether it carries no profile, secret or login."""
        return not (self.signed_in or self.logins)

    @property
    def is_remote(self) -> bool:
        """Whether its requests must leave from a remote browser, and never from this machine."""
        return self.placed_remotely or self.permit.backend in ("hosted", "remote")

    def confine(self, credential: str, sites: tuple[SitePattern, ...]) -> None:
        self.confinements[credential] = sites
        self.signed_in = True

    def open(self, url: Url) -> None:
        """Remembers the credentials in a caller's URL."""
        if url.credentials:
            self.logins[url.origin] = url.credentials
            self.redactor.add(":".join(url.credentials))

    def judge(self, site: Site, *, asset: bool = False) -> Decision:
        """Decides whether a site may be reached. `asset` is a GET subresource, or a connection judged elsewhere."""
        decision = self.permit.judge(site, asset=asset)
        if halt := self._find_halt(self.permit.principal, [site]):
            decision = Decision(False, "halt", str(halt), "An operator can lift that with browsergate resume.")
        if decision.allowed:
            for credential, sites in self.confinements.items():
                if not (asset and sites) and not any_matches(sites, site):
                    reason = (
                        f"this call carries {credential}, and so stays on {', '.join(map(str, sites)) or 'no site'}"
                    )
                    decision = Decision(False, "confinement", reason, f"Open {site} in a call without it.")
        if not decision.allowed:
            self.block(site, decision)
            return decision
        if not asset:
            self.visited.add(site)
            self.last_site = site
        if len(self.reached) < _MAX_LISTED:
            self.reached[str(site), asset] = decision
        return decision

    def halted(self) -> Halt | None:
        """The halt that ends its work: one of its principal, or of a site that it has been to."""
        return self._find_halt(self.permit.principal, self.visited)

    def check(self, site: Site, *, asset: bool = False) -> None:
        self.judge(site, asset=asset).enforce()

    def block(self, site: Site, decision: Decision) -> None:
        if len(self.blocked) < _MAX_LISTED:
            self.blocked[str(site)] = decision
