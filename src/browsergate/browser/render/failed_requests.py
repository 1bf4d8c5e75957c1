"""The requests for scripts and data that failed, and without which a page may be incomplete."""

from contextlib import suppress

from browsergate.browser.page import NetworkRequest
from browsergate.errors import GateError
from browsergate.policy.domains import same_site
from browsergate.policy.urls import Site, Url

_MAX_FAILURES = 100


class FailedRequests:
    def __init__(self) -> None:
        # By address, the last request and why it failed. One that was tried again with success is not here.
        self._failed: dict[str, tuple[NetworkRequest, str]] = {}

    def record(self, request: NetworkRequest) -> None:
        address = request.url.partition("?")[0]
        if (why := _failure(request)) and len(self._failed) < _MAX_FAILURES:
            self._failed[address] = request, why
        elif not (why or request.failure):
            self._failed.pop(address, None)

    def described(self, site: Site) -> list[str]:
        """Those that matter to a page of this site.

        Other sites' advertisements and trackers fail all the time. So there, only a library that the page stops for
        counts, and an API that is broken or overloaded.
        """
        found = []
        for address, (request, why) in self._failed.items():
            is_script = request.resource_type == "script"
            matters_anywhere = not request.is_low_priority if is_script else _is_unavailable(request.status)
            with suppress(GateError):
                if matters_anywhere or same_site(Url.parse(address).site, site):
                    found.append(f"{address[:200]} ({why})")
        return found


def _failure(request: NetworkRequest) -> str | None:
    is_script = request.resource_type == "script"
    if not (is_script or request.resource_type in ("xhr", "fetch")):
        return None
    # Apps ask who is signed in, and for optional data, and take 401 or 404 for an answer.
    if _is_unavailable(request.status) or request.status == 403 or (is_script and request.status >= 400):
        return f"HTTP {request.status}"
    if request.status == 202 and request.method == "GET":
        return "HTTP 202: the answer was not ready"
    if is_script and request.media_type == "text/html" and request.status == 200:
        return "HTML instead of a script"
    # An aborted request was given up by the page, or dropped by the gate, which reports that itself.
    return request.failure if request.failure and request.failure != "net::ERR_ABORTED" else None


def _is_unavailable(status: int) -> bool:
    return status >= 500 or status == 429
