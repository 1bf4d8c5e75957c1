"""Writes a call's audit entries: its intent before any request leaves, and its outcome afterwards."""

import time
from contextlib import suppress
from typing import Any

from browsergate.errors import BackendFailed, GateError, NotFound
from browsergate.gateway.admission import CallRequest
from browsergate.gateway.rate_limits import reserve
from browsergate.policy.decision import Refused
from browsergate.policy.grants import Principal
from browsergate.runs import output
from browsergate.runs.reply import Reply
from browsergate.runs.repositories import Repositories
from browsergate.runs.run import Run
from browsergate.scope.redaction import Redactor
from browsergate.store.artifacts import NOTES_MEDIA_TYPE
from browsergate.store.database import Connection
from browsergate.store.queries import results, runs
from browsergate.tools.catalog import TOOLS


def _row(repositories: Repositories, id: str, principal: Principal, tool: str) -> dict[str, Any]:
    who = {"owner": principal.name, "tenant": principal.tenant, "writer": repositories.heartbeat.id}
    return {"id": id, **who, "tool": tool, "started": time.time()}


def _who(principal: Principal, tool: str) -> dict[str, str]:
    return {"principal": principal.name, "tenant": principal.tenant, "tool": tool}


async def record_refusal(repositories: Repositories, request: CallRequest, error: GateError) -> None:
    tool = request.name if request.name in TOOLS else "unknown"
    rule = error.decision.rule if isinstance(error, Refused) else error.code
    facts = {
        "arguments": request.audited,
        "decision": "denied",
        "rule": rule,
        "outcome": error.code,
        "error": error.text,
    }
    row = _row(repositories, request.id, request.principal, tool) | {"outcome": error.code, "ended": time.time()}
    entry = _who(request.principal, tool) | Redactor().redact(facts)
    await repositories.audit.append(
        "refusal", request.id, entry, lambda db: runs.insert(db, row, request.site_if_valid)
    )


async def record_intent(run: Run, arguments: object) -> None:
    """Checks halts and rate limits and stores the intent, in one transaction. A refusal stores nothing."""
    permit = run.permit
    row = _row(run.repositories, run.id, run.principal, run.tool)

    def start(connection: Connection) -> None:
        reserve(connection, run)
        runs.insert(connection, row | {"outcome": "running", "durable": run.durable}, run.first_site)

    facts = {"arguments": run.scope.redactor.redact(arguments), "decision": "allowed", "rule": permit.rule}
    await run.repositories.audit.append("intent", run.id, _who(run.principal, run.tool) | facts, start)


async def take_over(repositories: Repositories, id: str, earlier_tries: int) -> bool:
    """Assigns a durable run to this process and clears its output. Returns False if the run has ended."""

    def take(connection: Connection) -> None:
        if not runs.update_running(connection, id, writer=repositories.heartbeat.id):
            raise NotFound(id)
        results.delete_parts(connection, id)

    with suppress(NotFound):
        await repositories.audit.append(
            "job", id, {"earlier_tries": earlier_tries, "writer": repositories.heartbeat.id}, take
        )
        return True
    return False


async def record_unperformed(repositories: Repositories, request: CallRequest, error: GateError) -> None:
    """Stores the outcome of a run that could not be started, if its intent was stored."""
    text = Redactor().redact(error.text)
    part = output.Output(repositories.store, request.id, None).row(1, Reply(error=text), sealed=False)

    def end(connection: Connection) -> None:
        if not runs.update_running(connection, request.id, outcome=error.code, ended=time.time()):
            raise NotFound(request.id)
        results.save_parts(connection, [part])

    facts = _who(request.principal, request.name) | {"outcome": error.code, "error": text}
    with suppress(NotFound):
        await repositories.audit.append("outcome", request.id, facts, end)


async def record_outcome(run: Run, outcome: str, reply: Reply, *, keep_reply: bool) -> None:
    trail, scope, used = run.trail, run.scope, run.spend.used
    blocked, reached = dict(scope.blocked), dict(scope.reached)
    facts: dict[str, object] = {
        "outcome": outcome,
        "error": reply.error,
        "step": trail.rung,
        "session": trail.session,
        "sources": list(dict.fromkeys(e["url"] for e in trail.events if e["event"] == "page" and "error" not in e)),
        "events": trail.events,
        "sites": [{"site": site, "asset": asset, "reported": each.reported} for (site, asset), each in reached.items()],
        "blocked": [{"site": site, "rule": each.rule, "reason": each.reason} for site, each in blocked.items()],
        "spend": {
            "pages": used["pages"],
            "steps": used["steps"],
            "usd": used["usd"],
            "seconds": round(run.clock.elapsed, 3),
        },
        "cleanup": trail.cleanup or "ok",
        "stopped_early": run.spend.limit_reached,
    }
    if reply.notes and scope.signed_in:
        # Notes can quote the page, and what was read signed in is stored only encrypted.
        facts["notes_sha256"] = await run.keep("\n".join(reply.notes).encode(errors="replace"), NOTES_MEDIA_TYPE)
    elif reply.notes:
        facts["notes"] = reply.notes
    entry = (
        _who(run.principal, run.tool) | scope.redactor.redact(facts) | {"output_sha256": trail.output_hash.hexdigest()}
    )
    parts = run.output.remaining_rows(scope.signed_in)
    if keep_reply or reply.more or run.output.is_kept:
        parts.append(run.output.row(1, reply, scope.signed_in))
    ending: dict[str, object] = {"outcome": outcome, "step": trail.rung, "session": trail.session, "ended": time.time()}
    ending["stopped_early"] = run.spend.limit_reached
    sites = {site for site, asset in reached if not asset}
    if trail.session_site:
        sites.add(str(trail.session_site))
        ending["host"] = trail.session_site.host

    def end(connection: Connection) -> None:
        writer, pages = run.repositories.heartbeat.id, int(used["pages"])
        if not runs.update_own(connection, run.id, writer, pages=pages, usd=used["usd"], **ending):
            raise BackendFailed("another replica has taken the run over.")
        runs.add_sites(connection, run.id, sites - {str(run.first_site)})
        if run.durable:
            results.delete_checkpoints(connection, run.id)
        results.save_parts(connection, parts)

    await run.repositories.audit.append("outcome", run.id, entry, end)
    # A session's scope goes on to the next call, whose entry should list only what is new.
    scope.blocked = {site: each for site, each in scope.blocked.items() if site not in blocked}
    scope.reached = {key: each for key, each in scope.reached.items() if key not in reached}


async def record_late_outcome(run: Run, reply: Reply) -> None:
    """Stores the outcome of a call that ended while the store was down, unless the first try landed after all."""
    if await run.repositories.store.read(runs.is_running, run.id):
        await record_outcome(run, BackendFailed.code, reply, keep_reply=True)
