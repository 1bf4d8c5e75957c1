"""Defines principals, grants and write rules."""

from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from browsergate.policy.budgets import Budget
from browsergate.policy.patterns import SitePattern, UrlPattern
from browsergate.policy.section import Section
from browsergate.policy.urls import Url

Answer = Literal["ask", "deny", "allow"]
WriteAction = Literal["ask", "deny", "allow", "read"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
EVERY_SITE = (SitePattern("*"),)

TOOL_NAMES = (
    "scrape_webpage",
    "crawl_webpages",
    "extract_structured_data",
    "search_with_bing",
    "browser_use_agent",
    "openai_computer_use_agent",
    "claude_computer_use_agent",
    "create_profile",
    "list_profiles",
    "delete_profile",
    "browser_open",
    "browser_act",
    "browser_close",
    "save_recipe",
    "run_recipe",
    "read_result",
    "cancel_run",
)
# The tools that a recipe can record: those that read pages, and those that drive a session.
READING_TOOLS = ("scrape_webpage", "crawl_webpages", "extract_structured_data")
DRIVING_TOOLS = ("browser_open", "browser_use_agent", "openai_computer_use_agent", "claude_computer_use_agent")


@dataclass(frozen=True, slots=True)
class Principal:
    name: str
    groups: frozenset[str] = frozenset()
    tenant: str = "default"
    # The id of the API token that the call came with, so that a held write can be stopped when it is revoked.
    token: str | None = field(default=None, compare=False)

    def among(self, who: tuple[str, ...]) -> bool:
        groups = {group.lower() for group in self.groups}
        for entry in who:
            kind, _, rest = entry.partition(":")
            if kind == "group":
                found = rest.strip() in groups
            elif kind == "tenant":
                found = rest.strip() == self.tenant.lower()
            else:
                found = entry in ("*", self.name.lower())
            if found:
                return True
        return False


LOCAL = Principal("local")


def _known_tool(pattern: str) -> str:
    if not any(fnmatchcase(name, pattern) for name in TOOL_NAMES):
        nearest = get_close_matches(pattern, TOOL_NAMES, n=1, cutoff=0)[0]
        raise ValueError(f"{pattern!r} matches no tool. The nearest is {nearest!r}")
    return pattern


ToolPattern = Annotated[Name, AfterValidator(_known_tool)]


class WriteRule(Section):
    # An HTTP method, DOWNLOAD, UPLOAD, WEBSOCKET, WEBMCP, or * for all of them.
    method: Annotated[str, StringConstraints(to_upper=True, pattern=r"^(\*|[A-Za-z]+)$")] = "*"
    url: UrlPattern
    # Patterns for the names of an operation, divided by spaces, such as "action=query" or "mutation:update*".
    operation: str = ""
    # "read" says that the request changes nothing, so that it is neither asked about nor recorded as a write.
    action: WriteAction = "allow"

    def matches(self, method: str, url: Url, names: tuple[str, ...] = ()) -> bool:
        """A rule that lets a request through must match all of its names, and one that stops it any of them."""
        if self.method not in ("*", method.upper()) or not self.url.matches(url):
            return False
        patterns = self.operation.lower().split()
        if not patterns:
            return True
        spellings = ((name.lower(), name.lower().partition("=")[2]) for name in names)
        matched = [any(fnmatchcase(text, pattern) for text in each for pattern in patterns) for each in spellings]
        return any(matched) and (self.action in ("deny", "ask") or all(matched))

    def __str__(self) -> str:
        return f"{self.method} {self.url} {self.operation}".rstrip()


class Grant(Section):
    who: tuple[Name, ...]
    tools: tuple[ToolPattern, ...] = ("*",)
    domains: tuple[SitePattern, ...] = EVERY_SITE
    asset_domains: tuple[SitePattern, ...] = ()
    # Sites outside `domains` are recorded instead of refused. Nothing else is relaxed.
    report_only: bool = False
    writes: Answer = "ask"
    write_rules: tuple[WriteRule, ...] = ()
    profiles: Answer = "ask"
    shared_profiles: tuple[str, ...] = ()
    javascript: bool = False
    # "local", "hosted", or "remote" for `browser.cdp_url`.
    backend: Literal["local", "hosted", "remote"] | None = None
    hosted_agents: bool = False
    approvers: tuple[Name, ...] = ()
    self_approval: bool = True
    budget: Budget = Budget()

    def covers(self, tool: str) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in self.tools)
