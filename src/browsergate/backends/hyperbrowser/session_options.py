"""Translates a call's grant and browser needs into the service's session options."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any, get_args

from browsergate.backends.backend_choice import BrowserNeeds
from browsergate.config.providers import HostedSettings
from browsergate.errors import InvalidInput
from browsergate.policy.addresses import known_addresses
from browsergate.policy.grants import EVERY_SITE
from browsergate.policy.patterns import SitePattern
from browsergate.policy.permit import AppliedGrant, Permit
from browsergate.scope.devices import Device

if TYPE_CHECKING:
    from hyperbrowser.models import CreateSessionParams

_EVERYWHERE = "0.0.0.0/0"
_METADATA = "169.254.0.0/16"
_PRIVATE = ("10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
_LIVE_VIEW_SECONDS = 60
_REGION_ALIASES = {"eu": "europe-west", "europe": "europe-west", "asia": "asia-south"}


def session_options(
    settings: HostedSettings,
    permit: Permit,
    needs: BrowserNeeds,
    device: Device,
    minutes: int,
    within: Iterable[tuple[SitePattern, ...]] = (),
) -> CreateSessionParams:
    """Builds the options for a new session. `within` narrows the grant's sites further."""
    from hyperbrowser.models import CreateSessionParams, consts

    region, regions = needs.region or settings.region, get_args(consts.SessionRegion)
    region = _REGION_ALIASES.get(region, region) if region else None
    if region and region not in regions:
        raise InvalidInput(f"the hosted service has no region {region!r}. It has {', '.join(regions)}.")
    options = {
        "use_proxy": needs.proxy,
        "use_stealth": needs.stealth,
        "solve_captchas": needs.captchas,
        "accept_cookies": needs.accept_cookies,
        "region": region,
        "profile": {"id": needs.profile, "persist_changes": needs.persist} if needs.profile else None,
        "device": ["mobile"] if device.mobile else None,
        "screen": {"width": device.width, "height": device.height},
        "timeout_minutes": minutes,
        "view_only_live_view": True,
        "live_view_ttl_seconds": _LIVE_VIEW_SECONDS,
        "enable_web_recording": False,
        **network_controls(permit, proxied=needs.proxy, within=within),
    }
    # The SDK drops a key that it does not know, which would leave the browser unrestricted.
    return CreateSessionParams.model_validate(options, extra="forbid")


def network_controls(
    permit: Permit, *, proxied: bool, within: Iterable[tuple[SitePattern, ...]] = ()
) -> dict[str, Any]:
    """Expresses as much of the policy as the service can. It does not know ports, and cannot deny by name."""
    denied = [pattern for network in permit.networks for pattern in network.deny_domains if pattern.port is None]
    controls: dict[str, Any] = {"url_blocklist": [str(pattern) for pattern in denied] or None}
    sites = reduce(_in_both, [*map(_sites, permit.terms), *within])
    if any(site.host == "*" for site in sites):
        # With its proxy, the service takes no other denial than that of everything.
        opened = all(network.private for network in permit.networks)
        return controls | ({} if proxied else {"deny_out": [_METADATA, *(() if opened else _PRIVATE)]})
    allowed = (
        str(SitePattern(site.host, site.subdomains))
        for site in sites
        if not any(_covers(pattern, site) for pattern in denied)
        and not any(proxied or address.version == 6 for address in _literal(site))
    )
    return controls | {"allow_internet_access": False, "allow_out": sorted(set(allowed)), "deny_out": [_EVERYWHERE]}


def _sites(terms: AppliedGrant) -> tuple[SitePattern, ...]:
    grant = terms.grant
    return EVERY_SITE if grant.report_only else (*grant.domains, *grant.asset_domains, *terms.opened.sites)


def _in_both(ones: tuple[SitePattern, ...], others: tuple[SitePattern, ...]) -> tuple[SitePattern, ...]:
    pairs = [(one, other) for one in ones for other in others]
    return tuple(narrow for pair in pairs for wide, narrow in (pair, pair[::-1]) if _covers(wide, narrow))


def _covers(wide: SitePattern, narrow: SitePattern) -> bool:
    if wide.host == "*" or (wide.host, wide.subdomains) == (narrow.host, narrow.subdomains):
        return True
    return wide.subdomains and narrow.host.endswith(f".{wide.host}")


def _literal(site: SitePattern) -> tuple[Any, ...]:
    return () if site.host.endswith("localhost") else known_addresses(site.host)
