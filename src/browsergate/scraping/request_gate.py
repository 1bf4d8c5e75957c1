"""Carries out the request decision for an address that a read tool is about to open."""

from browsergate.approvals.questions import Question
from browsergate.egress.http_client import HttpClient
from browsergate.errors import ApprovalDenied, PolicyDenied
from browsergate.policy.request_decision import RequestContext
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Url
from browsergate.runs.request_checks import decide_request, record_write
from browsergate.runs.run import Run


async def clear_address(http: HttpClient, run: Run, url: Url, *, crawling: bool) -> bool:
    """Raises unless it may be opened. True if it has been cleared as a write, which must be sent only once."""

    async def is_public(url: Url) -> bool:
        return run.scope.judge(url.site).allowed and await http.guard.is_public(run.scope, url.site, url.scheme)

    request, summary, approval = PageRequest("GET", url, "Document"), f"GET {url.href[:2000]}", None
    decision = await decide_request(run, request, RequestContext("crawl" if crawling else "fetch", "idle"), is_public)
    if decision.verdict == "read":
        return False
    run.scope.check(url.site)
    if decision.verdict in ("drop", "deny"):
        remedy = " If it is meant, scrape_webpage asks a person." if decision.verdict == "drop" else ""
        raise PolicyDenied(f"{summary} may change something, and was not sent ({decision.rule}).{remedy}")
    if decision.verdict == "ask":
        headline = f"On {url.site}, {run.tool} is about to open an address that may change something."
        caveat = "It is a GET, but its address says that it changes something, or a person has lately refused it."
        held = await run.hold(Question(summary, caveats=(caveat,), headline=headline))
        if not (ruling := await run.ask(held)).approved:
            raise ApprovalDenied(f"{summary} was {ruling}. Nothing was sent; do not try it again unasked.")
        approval = held.approval.id
    await record_write(run, summary, method="GET", url=url.href, cause=run.tool, rule=decision.rule, approval=approval)
    return True
