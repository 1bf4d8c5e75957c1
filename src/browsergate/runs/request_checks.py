"""Gathers what the pure request decisions need to know of a run, and asks where they say so."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from browsergate.approvals.questions import Question
from browsergate.errors import Halted, PolicyDenied
from browsergate.policy.operations import operation_of
from browsergate.policy.provenance import Provenance, decide_disclosure
from browsergate.policy.request_decision import TELEMETRY, RequestContext, RequestDecision, decide
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Site, Url

if TYPE_CHECKING:
    from browsergate.runs.run import Run

IsPublic = Callable[[Url], Awaitable[bool]]


async def decide_request(
    run: Run, request: PageRequest, context: RequestContext, is_public: IsPublic
) -> RequestDecision:
    """Fills in the context's audience and earlier answers. They cost a lookup, so only a request that stops has one."""
    context = replace(context, audience="private" if run.scope.is_anonymous else "signed-in")
    if request.method == "GET" and (await run.marks()).denies(request.url):
        context = replace(context, earlier="denied")
    decision = decide(run.permit, request, context)
    if decision.verdict == "read" or decision.rule == TELEMETRY:
        return decision
    if run.scope.is_anonymous and await is_public(request.url):
        context = replace(context, audience="public")
    if context.earlier is None:
        earlier = await run.repositories.approvals.lasting_answer(run.principal, operation_of(request), request.url)
        context = replace(context, earlier=earlier)
    return decide(run.permit, request, context)


async def record_write(run: Run, summary: str, **facts: object) -> None:
    """The last step before a write is sent. Raises if a halt or a revoked token has come in its way meanwhile."""
    if halt := run.scope.halted():
        raise Halted(f"{halt}. {summary} was not sent.")
    if await run.repositories.approvals.is_revoked(run.principal):
        raise PolicyDenied(f"the caller's token has been revoked or has expired. {summary} was not sent.")
    await run.audit("write", session=run.trail.session, **facts)


def listed(requests: Sequence[str]) -> str:
    """The first few requests, for a note in the reply."""
    return ", ".join(requests[:3]) + (f" and {len(requests) - 3} more" if len(requests) > 3 else "")


def note_addresses(run: Run, text: str, supplied: str = "") -> None:
    """Remembers the addresses in a page's text. `supplied` is the page's own address, or the search query."""
    run.repositories.history.seen.add(run.principal, text, supplied)


async def confirm_address(run: Run, url: Url) -> None:
    """For an address that the caller gave. Raises `ApprovalDenied` if a person was asked and did not agree."""
    await _confirm_disclosure(run, url.site, url, "open an address that it composed", f"GET {url.href[:2000]}")


async def confirm_text(run: Run, site: Site, what: str, text: str) -> None:
    """For text that the caller wrote for a site. `what` says what it is, as in "search for"."""
    await _confirm_disclosure(run, site, None, f"{what} its own text", f"TEXT to {site}", ("text", text[:1000]))


async def _confirm_disclosure(
    run: Run, site: Site, url: Url | None, what: str, summary: str, *fields: tuple[str, str]
) -> None:
    history, marks = run.repositories.history, await run.marks()
    seen = bool(marks.read) and url is not None and history.seen.has(run.principal, url)
    decision = decide_disclosure(run.permit, site, url, Provenance(marks.read, marks.cleared, seen))
    if decision.sends:
        return
    if url:
        # Nobody is asked about an address that would be refused whatever they said.
        run.scope.check(site)
    question = Question(
        summary,
        fields,
        headline=f"On {site}, the model wants to {what}, and {decision.reason}.",
        caveats=(f"Approving lets it send addresses and text of its own to {site} without asking again.",),
        private=True,
    )
    await run.confirm(question)
    await history.note_cleared(run.principal, site)
    marks.cleared.update((await history.marks(run.principal)).cleared)
