"""Asking each engine for one page of results."""

import html
import os
import re
from typing import TypeVar
from urllib.parse import parse_qsl, urlencode

from pydantic import BaseModel, ValidationError

from browsergate.backends.hyperbrowser import jobs
from browsergate.backends.routing import RoutedClient
from browsergate.egress.http_client import ACCEPT_HTML, Response
from browsergate.errors import BackendFailed, BlockedBySite, FetchFailed, RateLimited
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.fetch import fetch
from browsergate.scraping.search import bing
from browsergate.scraping.search.results import ResultPage, SearchResult

M = TypeVar("M", bound=BaseModel)
_JSON = "application/json"
_BRAVE_A_PAGE = 20
_HIGHLIGHT = re.compile(r"</?(?:strong|b|em)>")


class _ListedResult(BaseModel):
    url: str = ""
    title: str | None = None
    description: str | None = None
    content: str | None = None


class _Listed(BaseModel):
    results: list[_ListedResult]
    unresponsive_engines: list[list[str]] = []


class _BraveQuery(BaseModel):
    more_results_available: bool = True


class _Brave(BaseModel):
    query: _BraveQuery | None = None
    web: _Listed | None = None


class Engines:
    """Each method takes the number of the page, from 1, and how many results came before it."""

    def __init__(self, http: RoutedClient, run: Run, query: str) -> None:
        self._http, self._run, self._query = http, run, query

    async def bing(self, page: int, seen: int) -> ResultPage:
        response = await self._get(bing.parameters(self._query, page, seen), ACCEPT_HTML)
        _check(response, "It refuses this reader. Try again later, or choose another engine under [search].")
        return bing.read(response)

    async def brave(self, page: int, seen: int) -> ResultPage:
        key = os.environ.get("BRAVE_API_KEY", "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise BackendFailed('search.engine is "brave". Set BRAVE_API_KEY where browsergate runs.')
        self._run.scope.redactor.add(key)
        # Its offset counts pages.
        asked = {"q": self._query, "count": str(_BRAVE_A_PAGE), "offset": str(page - 1), "text_decorations": "false"}
        response = await self._get(asked, _JSON, {"X-Subscription-Token": key})
        if response.status in (401, 402, 403, 422):
            raise BackendFailed(
                f"Brave refused the search with HTTP {response.status}. Check BRAVE_API_KEY, and that the query has "
                "at most 400 characters and 50 words."
            )
        if response.status == 429:
            raise RateLimited("Brave's limit for this key has been reached. Try again later.")
        _check(response, "")
        reply = _parsed(_Brave, response)
        if reply.query is None and reply.web is None:
            raise _not_results(response)
        items = reply.web.results if reply.web else []
        results = (SearchResult(_plain(item.title), item.url, _plain(item.description)) for item in items)
        return ResultPage(tuple(results), reply.query is None or reply.query.more_results_available)

    async def searxng(self, page: int, seen: int) -> ResultPage:
        response = await self._get({"q": self._query, "format": "json", "pageno": str(page)}, _JSON)
        _check(response, "The instance must list json under search.formats, and let this address past its limiter.")
        reply = _parsed(_Listed, response)
        if not reply.results and reply.unresponsive_engines:
            failed = "; ".join(": ".join(each)[:80] for each in reply.unresponsive_engines[:5])
            raise BlockedBySite(f"the engines behind {response.url.site} failed ({failed}). Try again later.")
        return ResultPage(
            tuple(SearchResult(item.title or "", item.url, item.content or "") for item in reply.results), True
        )

    async def hosted(self, page: int, seen: int) -> ResultPage:
        items = await jobs.search(self._http.backends.api(self._run), self._run, self._query, page)
        return ResultPage(tuple(SearchResult(item.title, item.url, item.description) for item in items), True)

    async def _get(self, asked: dict[str, str], accept: str, headers: dict[str, str] | None = None) -> Response:
        endpoint = self._run.policy.config.search.endpoint
        assert endpoint
        self._run.scope.open(endpoint)
        query = urlencode(dict(parse_qsl(endpoint.query)) | asked, errors="replace")
        url = Url.parse(f"?{query}", endpoint)
        return await fetch(self._http, self._run, url, accept=accept, headers=headers)


def _check(response: Response, if_refused: str) -> None:
    answered = f"{response.url.site} answered the search with HTTP {response.status}."
    if response.status in (401, 403, 429):
        raise BlockedBySite(f"{answered} {if_refused}")
    if response.status >= 300:
        raise FetchFailed(f"{answered} {'Try again later.' if response.status >= 500 else 'Check search.url.'}")


def _parsed(model: type[M], response: Response) -> M:
    try:
        return model.model_validate_json(response.body)
    except ValidationError:
        raise _not_results(response) from None


def _not_results(response: Response) -> BlockedBySite:
    return BlockedBySite(
        f"{response.url.site} sent something other than results, perhaps a bot check. Check search.url."
    )


def _plain(text: str | None) -> str:
    return html.unescape(_HIGHLIGHT.sub("", text or ""))
