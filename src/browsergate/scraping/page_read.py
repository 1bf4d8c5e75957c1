"""What is asked of a page, and what reading it gave."""

from dataclasses import dataclass
from typing import Literal

from browsergate.content import Page


@dataclass(frozen=True)
class ReadOptions:
    """What the caller wants of a page."""

    may_render: bool = True
    accept_cookies: bool = False
    screenshot: bool = False
    whole: bool = False
    links: bool = False
    # Nothing but Markdown is wanted, so a site that offers it may send that.
    markdown_only: bool = False


@dataclass(frozen=True)
class PageRead:
    page: Page
    rung: Literal["fetch", "render"]
    # Why a browser was used or, on the fetch rung, why one was wanted and not allowed.
    reason: str | None = None
    screenshot: bytes | None = None

    @property
    def account(self) -> str:
        if self.rung == "render":
            return f"render, in Chromium ({self.reason})"
        if self.reason:
            return f"fetch. This may be incomplete: the page wants a browser ({self.reason}), and escalateTo is fetch"
        return "fetch (plain HTTP was enough)"
