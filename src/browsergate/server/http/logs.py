"""Formats logs as redacted JSON, one object a line."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from starlette.types import Scope

from browsergate.gateway.call import FinishedCall
from browsergate.scope.redaction import Redactor

log = logging.getLogger(__name__)


def fields(**values: object) -> dict[str, Any]:
    """Builds the `extra` argument of a log call."""
    return {"fields": values}


def peer(scope: Scope) -> str | None:
    return scope["client"][0] if scope.get("client") else None


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        said = {"message": record.getMessage(), **getattr(record, "fields", {})}
        if record.exc_info:
            said["exception"] = self.formatException(record.exc_info)
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        # Each value is redacted before it is quoted, since a mask put into JSON text could swallow a quote.
        redacted = dict(zip(said, Redactor().redact(list(said.values())), strict=True))
        return json.dumps({"time": time, "level": record.levelname.lower(), "logger": record.name, **redacted})


def log_call(call: FinishedCall) -> None:
    who = {"principal": call.principal.name, "tenant": call.principal.tenant}
    what = {"tool": call.tool, "host": call.host, "outcome": call.outcome, "seconds": round(call.seconds, 3)}
    log.info("%s by %s: %s", call.tool, call.principal.name, call.outcome, extra=fields(run=call.run, **who, **what))
