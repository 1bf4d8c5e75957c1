"""Names the failure that a wall, a rate limit or an error status is."""

from collections.abc import Mapping
from http import HTTPStatus

from browsergate.content import Page
from browsergate.egress.challenges import challenge_of
from browsergate.errors import BlockedBySite, FetchFailed, GateError, NeedsInteraction
from browsergate.scraping.throttle import RetryLater, come_back, retry_after

_SIGN_IN = "Use a profile that is signed in (sessionOptions.profile), or browser_open."


def obstacle(page: Page, status: int, headers: Mapping[str, str] | None = None) -> GateError | None:
    """The failure to give in place of this page; None if it is content."""
    pause = retry_after(headers.get("Retry-After")) if headers and status in (429, 503) else None
    if pause and not challenge_of(status, headers or {}):
        return RetryLater(f"{_answer(page, status)}, with Retry-After. {come_back(pause)}")
    if page.wall:
        cause = f"({page.wall.reason})"
        match page.wall.kind:
            case "login":
                return NeedsInteraction(f"{page.url} asks for a login {cause}. {_SIGN_IN}")
            case "consent":
                return NeedsInteraction(
                    f"{page.url} is behind a consent wall that could not be declined {cause}. "
                    "Set sessionOptions.acceptCookies to accept it, or use browser_open."
                )
            case "captcha":
                return BlockedBySite(f"{page.url} shows a CAPTCHA {cause}. A person has to pass it.")
            case "bot":
                return BlockedBySite(f"{page.url} refuses automated readers {cause}. Try another source.")
    if status < 300:
        return None
    answer = _answer(page, status)
    match status:
        case 401:
            return NeedsInteraction(f"{answer}: it asks for a login. {_SIGN_IN}")
        case 407:
            return FetchFailed(f"{answer}. Put the outbound proxy's user and password in HTTP_PROXY.")
        case 429:
            return BlockedBySite(f"{answer}. Try again later.")
        case 403 | 451 | 999:
            return BlockedBySite(f"{answer}: the site refuses this reader. Try another source, or a signed-in profile.")
    return FetchFailed(f"{answer}. {'Try again later.' if status >= 500 else 'Check the URL.'}")


def _answer(page: Page, status: int) -> str:
    try:
        return f"{page.url} answered HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"{page.url} answered HTTP {status}"
