"""What a site's robots.txt allows, read as RFC 9309 says."""

from dataclasses import dataclass

from protego import Protego

from browsergate.egress.http_client import HttpClient, Unreachable
from browsergate.errors import BlockedBySite, FetchFailed, PolicyDenied, TooLarge
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scope.devices import PRODUCT
from browsergate.scraping.fetch import fetch

_PARSED_BYTES = 512_000


@dataclass(frozen=True)
class Robots:
    rules: Protego

    @classmethod
    async def of(cls, http: HttpClient, run: Run, site: Url) -> "Robots":
        try:
            response = await fetch(http, run, Url.parse("/robots.txt", site), accept="text/plain,*/*")
        except Unreachable:
            raise
        except (FetchFailed, PolicyDenied, TooLarge):
            # A redirect that cannot be followed counts as no file. A fault of the site's own shows on its first page.
            return cls(Protego.parse(""))
        if response.status >= 500:
            raise BlockedBySite(
                f"{site.origin}/robots.txt answered HTTP {response.status}, which forbids crawling for now. "
                "Try again later, or name single pages."
            )
        body = response.body[:_PARSED_BYTES] if response.status < 300 else b""
        return cls(Protego.parse(body.decode("utf-8-sig", errors="replace")))

    def allows(self, url: Url) -> bool:
        return self.rules.can_fetch(url.href, PRODUCT)

    @property
    def delay(self) -> float:
        return self.rules.crawl_delay(PRODUCT) or 0

    @property
    def sitemaps(self) -> list[str]:
        return list(self.rules.sitemaps)
