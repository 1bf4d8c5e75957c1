"""One search: page through an engine until there are enough results that the caller may visit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from browsergate.backends.routing import RoutedClient
from browsergate.config.providers import SearchSettings
from browsergate.errors import GateError
from browsergate.policy.patterns import SitePattern
from browsergate.policy.permit import AppliedGrant
from browsergate.policy.urls import Url
from browsergate.runs.run import Run
from browsergate.scope.scope import Scope
from browsergate.scraping.search.engines import Engines
from browsergate.scraping.search.results import ResultPage, SearchResult

_MAX_PAGES = 10
# Read beyond those that the number asked for takes, to make up for short pages and results that are left out.
_SPARE_PAGES = 3
_LONGEST_TITLE, _LONGEST_SNIPPET = 300, 1000


async def search(http: RoutedClient, run: Run, query: str, wanted: int) -> list[SearchResult]:
    """If a later page fails, the results so far are returned with a note."""
    lease = http.backends.lease(run.scope)
    name = "hosted" if lease and lease.placement.backend == "hosted" else run.policy.config.search.engine
    ask = getattr(Engines(http, run, query), name)
    kept: list[SearchResult] = []
    met: set[str] = set()
    seen = left_out = 0
    run.climb("fetch")
    for page in range(1, min(_MAX_PAGES, -(-wanted // 10) + _SPARE_PAGES) + 1):
        try:
            run.spend.take("pages")
            with _reaching_the_engine(run):
                batch: ResultPage = await ask(page, seen)
        except GateError as error:
            if not kept:
                raise
            run.note(f"Stopped early. {error.text}")
            break
        run.record("search", engine=name, page=page, results=len(batch.results))
        seen, known = seen + len(batch.results), len(met)
        for url, result in _with_urls(batch):
            if url.href not in met and len(kept) < wanted:
                met.add(url.href)
                if _may_visit(run, url):
                    kept.append(result)
                else:
                    left_out += 1
        # Past its last page, an engine may send an earlier one again.
        if len(kept) == wanted or not batch.more or len(met) == known:
            break
    run.note(f"Results from {name}: {len(kept)}.")
    if left_out:
        run.note(f"{left_out} left out, on sites that this caller may not visit.")
    return kept


@contextmanager
def _reaching_the_engine(run: Run) -> Iterator[None]:
    """Adds the engine to the grant's sites. A system grant gets the system's engine, so that it cannot be widened."""
    scope, policy = run.scope, run.policy
    permit, own = scope.permit, scope.permit.terms[0]
    terms = [_with_engine(own, policy.config.search)]
    terms += [_with_engine(each, policy.bounds.search) for each in permit.terms[1:] if policy.bounds]
    scope.permit = replace(permit, terms=tuple(terms))
    try:
        yield
    finally:
        scope.permit = permit
        # It is no site of the grant's, and must not be suggested as one.
        scope.reached.clear()


def _with_engine(terms: AppliedGrant, settings: SearchSettings) -> AppliedGrant:
    if (endpoint := settings.endpoint) is None:
        return terms
    sites = [SitePattern(endpoint.site.host, port=endpoint.site.port)]
    if endpoint.site.host == "www.bing.com":
        # It sends some countries to a host of their own.
        sites.append(SitePattern("bing.com", subdomains=True))
    return replace(terms, grant=terms.grant.model_copy(update={"domains": (*terms.grant.domains, *sites)}))


def _with_urls(batch: ResultPage) -> Iterator[tuple[Url, SearchResult]]:
    for result in batch.results:
        try:
            url = Url.parse(result.url)
        except GateError:
            continue
        yield url, SearchResult(_line(result.title, _LONGEST_TITLE), url.href, _line(result.snippet, _LONGEST_SNIPPET))


def _may_visit(run: Run, url: Url) -> bool:
    """By any of the caller's grants for searching. In a scope of its own, so that the reply names no such site."""
    try:
        permit = run.policy.admit(run.principal, run.tool, url.site)
    except GateError:
        return False
    named = all(network.judge_unresolved(url.site).allowed for network in permit.networks)
    return named and Scope(permit, find_halt=run.repositories.halts.stopping).judge(url.site).allowed


def _line(text: str, longest: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
