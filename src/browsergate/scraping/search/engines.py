"""Asks each search engine for one page of results."""

import html
import os
import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NoReturn, TypeVar
from urllib.parse import parse_qsl, urlencode

from pydantic import BaseModel, ValidationError
from turbohtml import Document
from w3lib.encoding import html_to_unicode

from browsergate.backends.hyperbrowser import jobs
from browsergate.content.normalize.parsing import parse
from browsergate.egress.http_client import ACCEPT_HTML, Response
from browsergate.errors import BackendFailed, BlockedBySite, FetchFailed, RateLimited
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scraping.escalation import is_rate_limit
from browsergate.scraping.fetch import fetch
from browsergate.scraping.ladder import Ladder
from browsergate.scraping.search import bing, duckduckgo
from browsergate.scraping.search.results import ResultPage, SearchResult
from browsergate.scraping.throttle import RetryLater, come_back, retry_after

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


@dataclass(frozen=True)
class ResultSource:
    name: str
    # Takes the number of the page, from 1, and how many results came before it.
    ask: Callable[[int, int], Awaitable[ResultPage]]
    # It is read from a page meant for people, and may mislead a robot.
    is_scraped: bool = False
    in_browser: bool = False


class Engines:
    def __init__(self, ladder: Ladder, run: Run, query: str) -> None:
        self._ladder, self._run, self._query = ladder, run, query
        self._settings = run.policy.config.search
        self._duckduckgo_next: dict[str, str] = {}

    def sources(self) -> Iterator[ResultSource]:
        """The configured engine, and then what to try if it misleads, refuses or stops short."""
        lease, name = self._ladder.backends.lease(self._run.scope), self._settings.engine
        if lease and lease.placement.backend == "hosted":
            name = "hosted"
        yield ResultSource(name, getattr(self, name), is_scraped=name in ("bing", "duckduckgo"))
        if name == "bing":
            yield ResultSource("bing in a browser", self._bing_in_browser, is_scraped=True, in_browser=True)
            if endpoint := self._settings.fallback_endpoint:
                yield ResultSource("duckduckgo", partial(self.duckduckgo, endpoint=endpoint), is_scraped=True)

    async def bing(self, page: int, seen: int) -> ResultPage:
        response = await self._get(bing.parameters(self._query, page, seen), ACCEPT_HTML)
        return bing.read(_document(response)) or _raise_no_results(response.url)

    async def _bing_in_browser(self, page: int, seen: int) -> ResultPage:
        self._run.climb("render")
        url = self._url(bing.parameters(self._query, page, seen))
        rendered = await self._ladder.browsers().render(self._run, url)
        return bing.read(parse(rendered.html)) or _raise_no_results(url)

    async def duckduckgo(self, page: int, seen: int, endpoint: Url | None = None) -> ResultPage:
        response = await self._get(self._duckduckgo_next or {"q": self._query}, ACCEPT_HTML, endpoint=endpoint)
        doc = _document(response)
        self._duckduckgo_next = duckduckgo.next_parameters(doc)
        return duckduckgo.read(doc) or _raise_no_results(response.url)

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
        if failed := "; ".join(": ".join(each)[:80] for each in reply.unresponsive_engines[:5]):
            if not reply.results:
                raise BlockedBySite(f"the engines behind {response.url.site} failed ({failed}). Try again later.")
            self._run.note(f"Some of the engines behind {response.url.site} failed: {failed}.")
        return ResultPage(
            tuple(SearchResult(item.title or "", item.url, item.content or "") for item in reply.results), True
        )

    async def hosted(self, page: int, seen: int) -> ResultPage:
        items = await jobs.search(self._ladder.backends.api(self._run), self._run, self._query, page)
        return ResultPage(tuple(SearchResult(item.title, item.url, item.description) for item in items), True)

    async def _get(
        self, asked: dict[str, str], accept: str, headers: dict[str, str] | None = None, endpoint: Url | None = None
    ) -> Response:
        return await fetch(self._ladder.http, self._run, self._url(asked, endpoint), accept=accept, headers=headers)

    def _url(self, asked: dict[str, str], endpoint: Url | None = None) -> Url:
        endpoint = endpoint or self._settings.endpoint
        assert endpoint
        self._run.scope.open(endpoint)
        return Url.parse(f"?{urlencode(dict(parse_qsl(endpoint.query)) | asked, errors='replace')}", endpoint)


def _document(response: Response) -> Document:
    _check(response, "It refuses this reader. Try again later, or choose another engine under [search].")
    return parse(html_to_unicode(response.content_type, response.body)[1])


def _raise_no_results(url: Url) -> NoReturn:
    raise BlockedBySite(
        f"{url.site} sent a page with no results on it, most likely a bot check. Try again later, or "
        'set engine = "brave", "searxng" or "hosted" under [search] in the config.'
    )


def _check(response: Response, if_refused: str) -> None:
    answered = f"{response.url.site} answered the search with HTTP {response.status}."
    if is_rate_limit(response.status, response.headers):
        raise RetryLater(f"{answered} {come_back(retry_after(response.headers['Retry-After']) or 1)}")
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
