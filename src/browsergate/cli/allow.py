"""The `allow` command, which opens one site to the local user by editing the config."""

import socket
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Any

import tomlkit
import typer

from browsergate.cli.file_edit import edit
from browsergate.cli.terminal import say
from browsergate.config.loading import PolicyFiles
from browsergate.config.schema import LoadedPolicy, parse_config
from browsergate.errors import InvalidInput, PolicyDenied
from browsergate.policy.addresses import classify, known_addresses, looks_internal
from browsergate.policy.grants import LOCAL
from browsergate.policy.patterns import SitePattern, any_matches
from browsergate.policy.permit import Policy
from browsergate.policy.urls import Site, Url


def allow(
    site: Annotated[str, typer.Argument(help="Such as localhost:3000, docs.example.com or *.example.com.")],
    writes: Annotated[bool, typer.Option("--writes", help="Also send its writes without asking.")] = False,
) -> None:
    """Open one site to this machine's user. All that was allowed before stays allowed."""
    pattern, files = _pattern(site), PolicyFiles()
    sample = Site(f"any.{pattern.host}" if pattern.subdomains else pattern.host, pattern.port or 443)
    private = _is_private(pattern.host)

    def change(text: str) -> str:
        config = parse_config(text, str(files.path))
        if any_matches(config.network.deny_domains, sample):
            raise PolicyDenied(f"{pattern} is in network.deny_domains. Take it out of that list in {files.path} first.")
        document = tomlkit.parse(text)
        if private:
            _add(document, "network", "private", str(pattern))
        if config.grant:
            _add(document, "local", "sites", str(pattern))
        if writes:
            rule = tomlkit.inline_table()
            rule.update({"url": f"{pattern}/*", "action": "allow"})
            _add(document, "local", "write_rules", rule)
        changed = tomlkit.dumps(document)
        _check_bounds(Policy(parse_config(changed, str(files.path)), files.bounds()), sample)
        return changed

    if edit(files.path, change):
        say(f"Opened {pattern}{' and its writes' if writes else ''} in {files.path}. It holds from the next call.")
    else:
        say(f"{pattern} is already allowed.")


def _pattern(text: str) -> SitePattern:
    try:
        if "://" in text and "*" not in text:
            site = Url.parse(text).site
            return SitePattern(site.host, port=site.port)
        pattern = SitePattern.parse(text)
    except ValueError as error:
        raise InvalidInput(f"{error}.") from None
    if pattern.host == "*":
        raise InvalidInput("allow opens one site. Write a [[grant]] for more.")
    return pattern


def _is_private(host: str) -> bool:
    if looks_internal(host):
        return True
    addresses = list(known_addresses(host))
    if not addresses:
        with suppress(OSError, UnicodeError):
            addresses = [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)]
    return any(classify(address) != "public" for address in addresses)


def _add(document: tomlkit.TOMLDocument, table: str, key: str, value: Any) -> None:
    section = document.setdefault(table, tomlkit.table())
    present = section.get(key)
    if present is None or isinstance(present, str):
        section[key] = [] if present is None else [present]
    if value not in section[key]:
        section[key].append(value)


def _check_bounds(policy: LoadedPolicy, site: Site) -> None:
    if policy.bounds:
        Policy(policy.config.model_copy(update={"grant": ()}), policy.bounds).admit(LOCAL, "scrape_webpage", site)
