"""One search: pages through an engine until there are enough results, and turns to another source if it must."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from browsergate.config.providers import SearchSettings
from browsergate.errors import BlockedBySite, FetchFailed, GateError
from browsergate.policy.patterns import SitePattern
from browsergate.policy.permit import AppliedGrant
from browsergate.policy.urls import Site, Url
from browsergate.runs.request_checks import confirm_text, note_addresses
from browsergate.runs.run import Run
from browsergate.scope.scope import Scope
from browsergate.scraping.ladder import Ladder
from browsergate.scraping.search.engines import Engines, ResultSource
from browsergate.scraping.search.results import ResultPage, SearchResult
from browsergate.scraping.throttle import RetryLater

_MAX_PAGES = 10
# Read beyond those that the number asked for takes, to make up for short pages and results that are left out.
_SPARE_PAGES = 3
_MAX_TITLE_LENGTH, _MAX_SNIPPET_LENGTH = 300, 1000
_HOSTED_SEARCH = Site("the hosted search", 443)
_ENGINE_FAULTS = (BlockedBySite, FetchFailed)


@dataclass
class _Attempt:
    """What one source gave."""

    source: ResultSource
    # By address.
    results: dict[str, SearchResult] = field(default_factory=dict)
    left_out: set[str] = field(default_factory=set)
    is_unrelated: bool = False
    failure: GateError | None = None
    # Why it stopped before the number asked for, and whether another source may have more.
    ending: str = "was not asked for more pages"
    is_cut_short: bool = False

    @property
    def account(self) -> str:
        if self.is_unrelated:
            return f"{self.source.name} gave results that have little of the query in them."
        if self.failure:
            return f"{self.source.name}: {'Stopped early. ' if self.results else ''}{self.failure.text}"
        return f"{self.source.name} {self.ending}."


async def search(ladder: Ladder, run: Run, query: str, wanted: int) -> list[SearchResult]:
    """The notes say which sources answered, and why there are fewer results than `wanted`, if there are."""
    run.climb("fetch")
    endpoint = run.policy.config.search.endpoint
    await confirm_text(run, endpoint.site if endpoint else _HOSTED_SEARCH, "search for", query)
    attempts: list[_Attempt] = []
    kept: dict[str, SearchResult] = {}
    for source in Engines(ladder, run, query).sources():
        if source.in_browser and isinstance(attempts[-1].failure, RetryLater):
            continue
        attempts.append(attempt := await _ask(run, source, query, wanted))
        if not attempt.is_unrelated:
            kept |= {url: result for url, result in attempt.results.items() if url not in kept}
        if len(kept) >= wanted or not (attempt.is_cut_short or attempt.is_unrelated):
            break
    used = [attempt for attempt in attempts if attempt.results and not attempt.is_unrelated]
    if not kept and (used := [attempt for attempt in attempts if attempt.results][:1]):
        kept = used[0].results
        run.note("These results may be unrelated to the query, as engines at times answer robots. Check them.")
        run.trail.meta["doubtful"] = True
    if not kept and attempts[0].failure and all(attempt.failure for attempt in attempts):
        for attempt in attempts[1:]:
            run.note(attempt.account)
        raise attempts[0].failure
    results = list(kept.values())[:wanted]
    note_addresses(run, " ".join(result.url for result in results))
    _report(run, attempts, used or attempts[:1], len(results), wanted)
    return results


async def _ask(run: Run, source: ResultSource, query: str, wanted: int) -> _Attempt:
    attempt, seen = _Attempt(source), 0
    for page in range(1, min(_MAX_PAGES, -(-wanted // 10) + _SPARE_PAGES) + 1):
        try:
            run.spend.take("pages")
            with _reaching_the_engine(run):
                batch = await source.ask(page, seen)
        except GateError as error:
            # What the policy or the budget stops is not tried another way.
            attempt.failure, attempt.is_cut_short = error, source.in_browser or isinstance(error, _ENGINE_FAULTS)
            break
        run.record("search", engine=source.name, page=page, results=len(batch.results))
        if source.is_scraped and not attempt.is_unrelated and not batch.is_related_to(query):
            if page > 1:
                attempt.ending, attempt.is_cut_short = "went on with unrelated results, which were dropped", True
                break
            attempt.is_unrelated = True
        seen += len(batch.results)
        has_new = _add(run, attempt, batch, wanted)
        if not seen:
            attempt.ending, attempt.is_cut_short = "says that it found nothing", source.is_scraped
        elif not batch.more or not batch.results:
            attempt.ending = "has no more"
        elif not has_new:
            attempt.ending, attempt.is_cut_short = "sent the same page again", True
        elif len(attempt.results) < wanted:
            continue
        break
    return attempt


def _add(run: Run, attempt: _Attempt, batch: ResultPage, wanted: int) -> bool:
    """Returns whether the page had anything new."""
    known = len(attempt.results) + len(attempt.left_out)
    for url, result in _with_urls(batch):
        if len(attempt.results) < wanted and url.href not in attempt.results:
            if _may_visit(run, url):
                attempt.results[url.href] = result
            else:
                attempt.left_out.add(url.href)
    return len(attempt.results) + len(attempt.left_out) > known


def _report(run: Run, attempts: list[_Attempt], used: list[_Attempt], count: int, wanted: int) -> None:
    short = f", fewer than the {wanted} asked for" if count < wanted else ""
    run.note(f"Results from {' and '.join(attempt.source.name for attempt in used)}: {count}{short}.")
    for attempt in attempts if short or attempts[-1].is_unrelated else attempts[:-1]:
        run.note(attempt.account)
    if left_out := set().union(*(attempt.left_out for attempt in attempts)):
        run.note(f"{len(left_out)} left out, on sites that this caller may not visit.")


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
    sites = [
        SitePattern(each.site.host, port=each.site.port) for each in (endpoint, settings.fallback_endpoint) if each
    ]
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
        yield (
            url,
            SearchResult(_line(result.title, _MAX_TITLE_LENGTH), url.href, _line(result.snippet, _MAX_SNIPPET_LENGTH)),
        )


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
