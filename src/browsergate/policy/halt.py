"""A halt is an operator's order to stop work: all of it, one principal's, or that on one domain."""

import time
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from browsergate.errors import InvalidInput
from browsergate.policy.grants import Principal
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Site


@dataclass(frozen=True)
class Halt:
    kind: Literal["all", "principal", "domain"]
    # A principal's name, `group:NAME` or `tenant:NAME`; or a domain and its subdomains, with a port or on all ports.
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
            if not (who := unicodedata.normalize("NFKC", principal).strip().lower()):
                raise InvalidInput("the principal's name is empty.")
            return cls("all", "", *common) if who == "*" else cls("principal", who, *common)
        if domain is None:
            return cls("all", "", *common)
        try:
            pattern = replace(SitePattern.from_address(domain), subdomains=False)
        except ValueError as error:
            raise InvalidInput(f"{error}.") from None
        return cls("all", "", *common) if str(pattern) == "*" else cls("domain", str(pattern), *common)

    def stops(self, principal: Principal, sites: Iterable[Site]) -> bool:
        if self.tenant not in ("", principal.tenant.lower()):
            return False
        if self.kind == "domain":
            return any(pattern.matches(site) for site in sites for pattern in _patterns(self.target))
        return self.kind == "all" or principal.among((self.target,))

    @property
    def subject(self) -> str:
        what = {"all": "all work", "principal": f"the work of {self.target}", "domain": f"work on {self.target}"}
        return what[self.kind] + (f" in tenant {self.tenant}" if self.tenant else "")

    def __str__(self) -> str:
        return f"{self.by} has halted {self.subject}{f' ({self.reason})' if self.reason else ''}"


@lru_cache(maxsize=256)
def _patterns(domain: str) -> tuple[SitePattern, SitePattern]:
    exact = SitePattern.parse(domain)
    return exact, replace(exact, subdomains=True)
