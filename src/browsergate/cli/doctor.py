"""browsergate doctor"""

import asyncio
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Literal
from urllib.request import getproxies

import psutil
import typer

from browsergate.backends.hyperbrowser.api import api_key
from browsergate.browser.chromium import find_chromium
from browsergate.cli.demo_server import demo_server
from browsergate.cli.terminal import AsJson, print_json, print_table, with_repositories
from browsergate.config.loading import PolicyFiles, state_folder
from browsergate.config.schema import Config
from browsergate.egress.upstream_proxy import proxy_for
from browsergate.errors import GateError, RenderFailed
from browsergate.gateway.gateway import open_gateway
from browsergate.policy.addresses import FAKE_IP_RANGE
from browsergate.policy.grants import LOCAL
from browsergate.policy.network import FAKE_IP_REMEDY
from browsergate.policy.urls import Site
from browsergate.runs.repositories import Repositories
from browsergate.store.queries import audit_checks


@dataclass(frozen=True)
class Finding:
    part: str
    state: Literal["ok", "note", "FIX"]
    detail: str


def doctor(json: AsJson = False) -> None:
    """Say what is missing, and how to fix it. Nothing is sent beyond this machine."""
    findings = list(_findings())
    if json:
        print_json([asdict(finding) for finding in findings])
    else:
        print_table(("Part", "State", "Detail"), [(each.part, each.state, each.detail) for each in findings])
    raise typer.Exit(int(any(finding.state == "FIX" for finding in findings)))


def _findings() -> Iterator[Finding]:
    files = PolicyFiles()
    try:
        config = files.current().config
    except GateError as error:
        yield Finding("Config", "FIX", str(error))
        config = Config()
    else:
        yield Finding("Config", "ok", str(files.path) if files.path.exists() else f"defaults (no {files.path})")
        yield _attempt("Store", lambda: with_repositories(_store))
        with suppress(GateError):
            yield from _fake_ip_dns(config)
    yield _attempt("Outbound proxy", _proxy)
    yield _attempt("Chromium", lambda: asyncio.run(_browser(config)))
    yield from _needs(config)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        yield Finding("Sandbox", "note", "Chromium's sandbox is off, since this is root. Run as an ordinary user.")


def _needs(config: Config) -> Iterator[Finding]:
    """What this config asks for, beyond the base install."""
    hosted = any(grant.backend == "hosted" or grant.hosted_agents for grant in config.grant)
    extras = (
        ("hosted", "hyperbrowser", hosted),
        ("agents", "pydantic_ai", config.model.name),
        ("service", "psycopg", config.store.url),
    )
    for extra, module, needed in extras:
        if find_spec(module) is None:
            detail = (
                f"not installed. Install browsergate with the extra [{extra}]{'' if needed else ' if you want it'}."
            )
            yield Finding(f"Extra: {extra}", "FIX" if needed else "note", detail)
    if hosted and not api_key():
        yield Finding("Hosted service", "FIX", "a grant chooses it, and there is no key. Set HYPERBROWSER_API_KEY.")
    if any(grant.backend == "remote" for grant in config.grant) and not config.browser.cdp_url:
        yield Finding("Remote browser", "FIX", "a grant chooses it. Set browser.cdp_url.")
    if config.search.engine == "brave" and not os.environ.get("BRAVE_API_KEY"):
        yield Finding("Search", "FIX", "Brave needs a key. Set BRAVE_API_KEY.")


def _fake_ip_dns(config: Config) -> Iterator[Finding]:
    """Goes by this machine's interfaces and its latest refusals, since a DNS query would leave the machine."""
    if config.network.judge_address(Site("example.com", 443), FAKE_IP_RANGE[-2]).allowed:
        return
    own = (each.address for every in psutil.net_if_addrs().values() for each in every if each.family == socket.AF_INET)
    if with_repositories(lambda each: each.store.read(audit_checks.recent_refusal_mentions, "fake-IP DNS")):
        yield Finding("DNS", "FIX", f"sites were refused, since fake-IP DNS answers for them. {FAKE_IP_REMEDY}")
    elif any(ip_address(address) in FAKE_IP_RANGE for address in own):
        yield Finding("DNS", "note", f"a network interface suggests fake-IP DNS, which is refused. {FAKE_IP_REMEDY}")


def _attempt(part: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(part, "ok", check())
    except GateError as error:
        return Finding(part, "FIX", str(error))


async def _store(repositories: Repositories) -> str:
    await repositories.heartbeat.beat()
    return f"{'SQLite' if repositories.store.is_sqlite else 'PostgreSQL'}, writable; state in {state_folder()}"


def _proxy() -> str:
    proxy = proxy_for(Site("example.com", 443), "https", getproxies())
    return str(proxy.site) if proxy else "none: connections are direct"


async def _browser(config: Config) -> str:
    with demo_server(config.browser) as site:
        async with open_gateway(PolicyFiles(site.config), site.home) as gateway:
            reply = await gateway.call(LOCAL, "scrape_webpage", {"url": f"{site.origin}/regions.html"}, whole=True)
    if reply.error:
        raise RenderFailed(reply.error.partition(": ")[2])
    return f"{find_chromium(config.browser, prefer_shell=True)} starts and renders a page"
