"""What is asked of a page, and what reading it gave."""

from dataclasses import dataclass
from typing import Literal

from browsergate.content import Page, Picture, SourceHook


@dataclass(frozen=True)
class ReadOptions:
    """What the caller wants of a page."""

    may_render: bool = True
    # Load the page in the browser, without trying plain HTTP first.
    must_render: bool = False
    accept_cookies: bool = False
    screenshot: bool = False
    whole: bool = False
    links: bool = False
    # Nothing but Markdown is wanted, so a site that offers it may send that.
    markdown_only: bool = False
    # The address changes something, so it is requested once whatever the answer.
    once: bool = False
    # Given by extraction, which reads the page's tree and needs no main content.
    keep_tree: SourceHook | None = None


@dataclass(frozen=True)
class PageRead:
    page: Page
    rung: Literal["fetch", "render"]
    # Why a browser was used or, on the fetch rung, why one was wanted and not allowed.
    reason: str | None = None
    screenshot: bytes | None = None
    # Whole sentences on what the page may lack, besides those of its conversion.
    notes: tuple[str, ...] = ()

    @property
    def all_notes(self) -> tuple[str, ...]:
        return *self.page.notes, *self.notes

    @property
    def picture(self) -> Picture | None:
        """The file itself if it is a picture, and otherwise the screenshot if one was taken."""
        return self.page.picture or (Picture(self.screenshot, "image/jpeg") if self.screenshot else None)

    @property
    def account(self) -> str:
        if self.rung == "render":
            return f"render, in Chromium ({self.reason})"
        if self.reason:
            return f"fetch. This may be incomplete: the page wants a browser ({self.reason}), and escalateTo is fetch"
        return "fetch (plain HTTP was enough)"
