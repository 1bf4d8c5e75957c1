"""A halt is an operator's order to stop work: all of it, one principal's, or that on one domain."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from browsergate.errors import InvalidInput
from browsergate.policy.grants import Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Site


@dataclass(frozen=True)
class Halt:
    kind: Literal["all", "principal", "domain"]
    # The principal's name, or the domain, which takes in its subdomains and all ports.
    target: str = ""
    # The tenant that it is limited to; empty for every tenant.
    tenant: str = ""
    by: str = ""
    reason: str = ""
    created: float = 0

    @classmethod
    def of(cls, principal: str | None, domain: str | None, tenant: str | None, by: str, reason: str = "") -> "Halt":
        common = (tenant or "").strip().lower(), by, reason[:500], time.time()
        if principal is not None and domain is not None:
            raise InvalidInput("name a principal or a domain, not both.")
        if principal is not None:
            return cls("principal", principal.strip().lower(), *common)
        if domain is None:
            return cls("all", "", *common)
        try:
            host = SitePattern.parse(domain).host
        except ValueError as error:
            raise InvalidInput(f"{error}.") from None
        return cls("all", "", *common) if host == "*" else cls("domain", host, *common)

    def stops(self, principal: Principal, sites: Iterable[Site]) -> bool:
        if self.tenant not in ("", principal.tenant.lower()):
            return False
        if self.kind == "domain":
            return any(f".{site.host}".endswith(f".{self.target}") for site in sites)
        return self.kind == "all" or self.target == principal.name.lower()

    @property
    def subject(self) -> str:
        what = {"all": "all work", "principal": f"the work of {self.target}", "domain": f"work on {self.target}"}
        return what[self.kind] + (f" in tenant {self.tenant}" if self.tenant else "")

    def __str__(self) -> str:
        return f"{self.by} has halted {self.subject}{f' ({self.reason})' if self.reason else ''}"
