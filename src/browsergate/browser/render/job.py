"""What a render is asked for, and what it gives back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from multidict import CIMultiDict

from browsergate.browser.consent import Consent
from browsergate.egress.challenges import challenge_of
from browsergate.egress.http_client import Response
from browsergate.policy.urls import Url

BeforeNavigation = Callable[[Url], Awaitable[None]]


@dataclass(frozen=True)
class Deadlines:
    """In seconds."""

    whole: float = 60
    # For one call into the page.
    script: float = 10
    # For a page that stays busy to finish: one that looks finished, and one that does not.
    busy: float = 6
    unfinished: float = 15
    scrolling: float = 20
    # For a bot challenge to solve itself and load the page.
    challenge: float = 12


@dataclass(frozen=True)
class RenderJob:
    url: Url
    deadlines: Deadlines
    # The page as the HTTP client got it, after any redirects. It is not requested again.
    fetched: Response | None = None
    accept_cookies: bool = False
    screenshot: bool = False
    # Plain HTTP met a bot challenge, so the full browser is used and the challenge is given time to pass.
    challenge: bool = False
    # Awaited before each navigation of the main frame after the first. What it raises ends the render.
    before_navigation: BeforeNavigation | None = None


@dataclass(frozen=True, slots=True)
class Rendered:
    url: Url
    status: int
    # Those of the last document's response.
    headers: CIMultiDict[str]
    html: str
    # A JPEG.
    screenshot: bytes | None = None
    # None when the page did not ask.
    consent: Consent | None = None
    # Requests that were not sent, and without which the page may be wrong.
    unsent: tuple[str, ...] = ()
    # What may be missing or cut, as sentences that do not name the page.
    notes: tuple[str, ...] = ()
    # Something that the page asked for has a certificate from an authority that the browser does not know.
    met_unknown_authority: bool = False

    @property
    def is_refusal(self) -> bool:
        """Whether the site turned this browser away. A plain 429 or 503 would meet any other too."""
        return self.status == 403 or challenge_of(self.status, self.headers) is not None
