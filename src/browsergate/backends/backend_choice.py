"""Decides whether a call runs locally, at the hosted service or in a remote browser. It has no side effects."""

from dataclasses import dataclass
from typing import Literal

from browsergate.backends.hyperbrowser.api import SET_THE_KEY
from browsergate.config.schema import LoadedPolicy
from browsergate.errors import BackendFailed, InvalidInput
from browsergate.policy.decision import Decision, Refused
from browsergate.policy.permit import Permit


@dataclass(frozen=True)
class BrowserNeeds:
    """The browser features that a call asks for, such as stealth or a proxy."""

    proxy: bool = False
    stealth: bool = False
    captchas: bool = False
    region: str | None = None
    # The service's id of a profile that it keeps.
    profile: str | None = None
    persist: bool = False
    accept_cookies: bool = False

    def only_hosted(self, *, has_proxy: bool) -> list[str]:
        named = {
            "useProxy": self.proxy and not has_proxy,
            "useStealth": self.stealth,
            "solveCaptchas": self.captchas,
            "region": self.region,
            "a hosted profile": self.profile,
        }
        return [name for name, needed in named.items() if needed]


@dataclass(frozen=True)
class Machine:
    has_key: bool
    has_browser: bool = True
    # Of our own, for `useProxy`.
    proxy: str | None = None


@dataclass(frozen=True)
class BackendChoice:
    backend: Literal["local", "hosted", "remote"]
    why: str = ""
    # Pages are still fetched from here, and only the browser is elsewhere.
    only_browser: bool = False
    proxy: str | None = None

    @property
    def fetches_here(self) -> bool:
        return self.backend == "local" or self.only_browser


def has_grants(policy: LoadedPolicy) -> bool:
    return bool(policy.config.grant or (policy.bounds and policy.bounds.grant))


def choose_backend(policy: LoadedPolicy, permit: Permit, needs: BrowserNeeds, machine: Machine) -> BackendChoice:
    chosen, cdp_url = permit.backend, policy.config.browser.cdp_url
    if chosen == "hosted":
        if not machine.has_key:
            raise BackendFailed(f'{permit.rule} has backend = "hosted", and there is no key for it. {SET_THE_KEY}.')
        return BackendChoice("hosted", f"{permit.rule} chooses it")
    free = machine.has_key and not has_grants(policy)
    if free and (wanted := needs.only_hosted(has_proxy=False)):
        return BackendChoice("hosted", f"for {', '.join(wanted)}")
    # Our proxy is of no use to a browser that is not ours.
    ours = chosen == "local" or not cdp_url
    if wanted := needs.only_hosted(has_proxy=ours and machine.proxy is not None):
        raise _unmet(policy, permit, wanted, machine.has_key)
    if not ours:
        return BackendChoice("remote", "browser.cdp_url", only_browser=chosen is None)
    if chosen == "remote":
        raise BackendFailed(f'{permit.rule} has backend = "remote". Set cdp_url under [browser] in the config.')
    if free and not machine.has_browser:
        return BackendChoice("hosted", "no browser is installed here", only_browser=True)
    return BackendChoice("local", proxy=machine.proxy if needs.proxy else None)


def _unmet(policy: LoadedPolicy, permit: Permit, wanted: list[str], has_key: bool) -> Exception:
    reason = f"only the hosted service gives {', '.join(wanted)}"
    other = " For useProxy, proxy under [hosted] in the config also serves." if "useProxy" in wanted else ""
    if not has_grants(policy):
        return InvalidInput(f"{reason}, and there is no key for it. {SET_THE_KEY}, or leave that out.{other}")
    domains = ", ".join(f'"{pattern}"' for pattern in permit.grant.domains)
    lines = f'[[grant]]\nwho = ["{permit.principal.name}"]\ntools = ["{permit.tool}"]\ndomains = [{domains}]'
    remedy = (
        f"Leave that out, or put these lines above that grant.{'' if has_key else f' {SET_THE_KEY}, too.'}{other}\n"
        f'{lines}\nbackend = "hosted"'
    )
    return Refused(Decision(False, f"{permit.rule}, backend", f"{reason}, and the grant does not choose it", remedy))
