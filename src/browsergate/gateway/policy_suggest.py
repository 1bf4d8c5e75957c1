"""Suggests the narrowest grant that would have allowed some recorded runs."""

import time
from contextlib import suppress
from typing import Any

import tomlkit

from browsergate.errors import NotFound
from browsergate.policy.grants import WriteRule
from browsergate.policy.patterns import SitePattern
from browsergate.runs.repositories import Repositories
from browsergate.store.run_history import RunFilter, entries, search

_MAX_RUNS = 1000


async def suggest_grant(repositories: Repositories, who: str, run_ids: list[str], hours: float) -> str:
    recent = RunFilter(owner=who, since=time.time() - hours * 3600)
    ids = run_ids or [run.id for run in await search(repositories.store, recent, _MAX_RUNS)]
    recorded = await entries(repositories.store, ids)
    tools = {entry["tool"] for entry in recorded if entry["kind"] == "intent"} - {"read_result", "cancel_run"}
    if not tools:
        raise NotFound(f"{who} has no such runs. Make a trial run first, under a grant with report_only = true.")
    reached = [site for entry in recorded if entry["kind"] == "outcome" for site in entry.get("sites", ())]
    domains = {site["site"] for site in reached if not site["asset"]}
    grant: dict[str, Any] = {"who": [who], "tools": sorted(tools), "domains": _valid(domains)}
    if assets := _valid({site["site"] for site in reached} - domains):
        grant["asset_domains"] = assets
    lines = [tomlkit.dumps({"grant": [grant]}).rstrip()]
    if rules := sorted({rule for entry in recorded if entry["kind"] == "write" for rule in _rule(entry)}):
        lines += ["# These writes were sent. To stop being asked about one, keep its line and uncomment the list."]
        lines += ["# write_rules = [", *(f"#   {rule}," for rule in rules), "# ]"]
    return "\n".join(lines)


def _valid(sites: set[str]) -> list[str]:
    """Drops invalid sites. A page can name a host such as `*.example.com`, which in a grant would be a pattern."""
    kept = []
    for site in sorted(sites):
        with suppress(ValueError):
            if "*" not in site and SitePattern.parse(site):
                kept.append(site)
    return kept


def _rule(write: dict[str, Any]) -> list[str]:
    rule: dict[str, Any] = {"method": write.get("method"), "url": str(write.get("url")).partition("?")[0]}
    if "operation" in write:
        rule["operation"] = write["operation"]
    try:
        WriteRule.model_validate(rule)
    except ValueError:
        return []
    table = tomlkit.inline_table()
    table.update(rule | {"action": "allow"})
    return [] if "*" in str(rule["url"]) + rule.get("operation", "") else [table.as_string()]
