"""What a site's robots.txt allows, read as RFC 9309 says."""

import html
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from protego import Protego

from browsergate.egress.challenges import challenge_of
from browsergate.egress.http_client import ClientRejected, TimedOut, Unreachable
from browsergate.errors import BlockedBySite, FetchFailed, PolicyDenied, RenderFailed, TooLarge
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scope.devices import PRODUCT
from browsergate.scraping.escalation import is_rate_limit
from browsergate.scraping.fetch import fetch
from browsergate.scraping.ladder import Ladder
from browsergate.scraping.throttle import come_back, retry_after

_PARSED_BYTES = 512_000
_AGENT_LINE = re.compile(r"^[ \t]*user[- ]?agent[ \t]*:?[ \t]*([^\r\n#]*)", re.IGNORECASE | re.MULTILINE)
_OWN_TOKEN = re.compile(rf"\*?{PRODUCT}(?![\w-])", re.IGNORECASE)
_PREFORMATTED = re.compile(r"<pre[^>]*>([^<]*)")


@dataclass(frozen=True)
class Robots:
    rules: Protego

    @classmethod
    def parse(cls, text: str) -> Self:
        # Protego takes any start of our name, such as "browser", to mean us. The RFC matches the whole token.
        return cls(Protego.parse(_AGENT_LINE.sub(_whole_token, re.sub("\r\n?", "\n", text))))

    @classmethod
    async def of(cls, ladder: Ladder, run: Run, site: Url, *, may_render: bool) -> Self:
        """Raises if the file is unreachable, which forbids crawling."""
        url = Url.parse("/robots.txt", site)
        ladder.throttle(site.site).check_open(run)
        try:
            response = await fetch(ladder.http, run, url, accept="text/plain,*/*")
        except TimedOut:
            raise _forbids(url, "timed out") from None
        except ClientRejected:
            if may_render and (text := await _in_browser(ladder, run, url)) is not None:
                return cls.parse(text)
            raise
        except Unreachable:
            raise
        except (FetchFailed, PolicyDenied, TooLarge):
            # A redirect that cannot be followed counts as no file. A fault of the site's own shows on its first page.
            return cls.parse("")
        status, challenge = response.status, challenge_of(response.status, response.headers)
        is_hidden = challenge or status == 999 or (status == 503 and b"<script" in response.body)
        is_hidden = is_hidden and not is_rate_limit(status, response.headers)
        if is_hidden and may_render and (text := await _in_browser(ladder, run, url, challenge=True)) is not None:
            return cls.parse(text)
        if status >= 500 or is_rate_limit(status, response.headers):
            raise _forbids(url, f"answered HTTP {status}", retry_after(response.headers.get("Retry-After")))
        body = response.body[:_PARSED_BYTES] if status < 300 and not challenge else b""
        return cls.parse(body.decode("utf-8-sig", errors="replace"))

    def allows(self, url: Url) -> bool:
        return self.rules.can_fetch(url.href, PRODUCT)

    @property
    def delay(self) -> float:
        return self.rules.crawl_delay(PRODUCT) or 0

    @property
    def sitemaps(self) -> list[str]:
        return list(self.rules.sitemaps)


def _whole_token(line: re.Match[str]) -> str:
    name = line[1].strip()
    return f"User-agent: {'*' if name.split()[:1] == ['*'] else PRODUCT if _OWN_TOKEN.match(name) else 'other'}"


async def _in_browser(ladder: Ladder, run: Run, url: Url, *, challenge: bool = False) -> str | None:
    """Reads the file of a site that refuses plain HTTP. None if the browser cannot get it either."""
    with suppress(RenderFailed, FetchFailed):
        rendered = await ladder.browsers().render(run, url, challenge=challenge)
        if rendered.status < 500:
            shown = _PREFORMATTED.search(rendered.html) if rendered.status < 300 else None
            return html.unescape(shown[1][:_PARSED_BYTES]) if shown else ""
    return None


def _forbids(url: Url, fault: str, pause: float | None = None) -> BlockedBySite:
    later = come_back(pause) if pause else "Try again later."
    return BlockedBySite(f"{url} {fault}, which forbids crawling for now. {later} Single pages can still be read.")
