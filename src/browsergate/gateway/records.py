"""What is stored of a call: its intent before anything leaves, and its outcome after."""

import time
from typing import Any

from sqlalchemy import Connection, bindparam

from browsergate.errors import GateError
from browsergate.policy.decision import Refused
from browsergate.policy.grants import LOCAL, Principal
from browsergate.runs import meters, results
from browsergate.runs.ledger import Ledger
from browsergate.runs.redaction import Redactor
from browsergate.runs.reply import Reply
from browsergate.runs.run import Run
from browsergate.store.tables import runs

_INSERT = runs.insert()
_UPDATE = runs.update().where(runs.c.id == bindparam("which"))


def _row(id: str, ledger: Ledger, principal: Principal, tool: str, host: str | None) -> dict[str, Any]:
    who = {"owner": principal.name, "tenant": principal.tenant, "writer": ledger.presence.id}
    return {"id": id, **who, "tool": tool, "host": host, "started": time.time()}


def _who(principal: Principal, tool: str) -> dict[str, str]:
    return {"principal": principal.name, "tenant": principal.tenant, "tool": tool}


async def record_refusal(
    ledger: Ledger, id: str, principal: Principal, tool: str, arguments: object, host: str | None, error: GateError
) -> None:
    redactor = Redactor()
    tool = redactor.redact(tool[:100].encode(errors="replace").decode().replace("\0", ""))
    rule = error.decision.rule if isinstance(error, Refused) else error.code
    facts = {"arguments": arguments, "decision": "denied", "rule": rule, "outcome": error.code, "error": error.text}
    row = _row(id, ledger, principal, tool, host) | {"outcome": error.code, "ended": time.time()}
    entry = _who(principal, tool) | redactor.redact(facts)
    await ledger.audit.append("refusal", id, entry, lambda connection: connection.execute(_INSERT, row))


async def record_intent(run: Run, arguments: object) -> None:
    """Raises `RateLimited`, and then stores nothing."""
    principal, permit = run.principal, run.permit
    per_minute = permit.budget.calls_per_minute
    if per_minute is None and principal != LOCAL:
        per_minute = run.policy.config.limits.calls_per_minute
    row = _row(run.id, run.ledger, principal, run.tool, permit.site.host if permit.site else None)

    def start(connection: Connection) -> None:
        if per_minute:
            meters.take_call(connection, f"{principal.tenant}/{principal.name}", per_minute)
        connection.execute(_INSERT, row | {"outcome": "running"})

    facts = {"arguments": run.scope.redactor.redact(arguments), "decision": "allowed", "rule": permit.rule}
    await run.ledger.audit.append("intent", run.id, _who(principal, run.tool) | facts, start)


async def record_outcome(run: Run, outcome: str, reply: Reply, *, keep_reply: bool) -> None:
    trail, scope, used = run.trail, run.scope, run.spend.used
    blocked, reached, scope.blocked, scope.reached = scope.blocked, scope.reached, {}, {}
    facts = {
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
    }
    entry = (
        _who(run.principal, run.tool) | scope.redactor.redact(facts) | {"output_sha256": trail.output_hash.hexdigest()}
    )
    parts = run.output.remaining_rows(scope.signed_in)
    if keep_reply or reply.more:
        parts.append(run.output.row(1, reply, scope.signed_in))
    ending = {"outcome": outcome, "step": trail.rung, "session": trail.session, "ended": time.time()}

    def end(connection: Connection) -> None:
        connection.execute(_UPDATE, {"which": run.id, "pages": int(used["pages"]), "usd": used["usd"], **ending})
        results.save(connection, parts)

    await run.ledger.audit.append("outcome", run.id, entry, end)
