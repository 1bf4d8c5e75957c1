"""Naming what stands between a reader and a page."""

from http import HTTPStatus

from browsergate.content import Page
from browsergate.errors import BlockedBySite, FetchFailed, GateError, NeedsInteraction

_SIGN_IN = "Use a profile that is signed in (sessionOptions.profile), or browser_open."


def obstacle(page: Page, status: int, retry_after: str | None = None) -> GateError | None:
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
    answer = f"{page.url} answered HTTP {status} {_phrase(status)}".rstrip()
    match status:
        case 401:
            return NeedsInteraction(f"{answer}: it asks for a login. {_SIGN_IN}")
        case 407:
            return FetchFailed(f"{answer}. Put the outbound proxy's user and password in HTTP_PROXY.")
        case 429:
            return BlockedBySite(
                f"{answer}. Try again later{f' (Retry-After: {retry_after[:40]})' if retry_after else ''}."
            )
        case 403 | 451:
            return BlockedBySite(f"{answer}: the site refuses this reader. Try another source, or a signed-in profile.")
    return FetchFailed(f"{answer}. {'Try again later.' if status >= 500 else 'Check the URL.'}")


def _phrase(status: int) -> str:
    try:
        return HTTPStatus(status).phrase
    except ValueError:
        return ""
