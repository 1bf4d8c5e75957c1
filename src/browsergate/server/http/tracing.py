"""Exports OpenTelemetry traces: one span for each call, under the caller's span if it names one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from importlib.metadata import version

from mcp.server.context import CallNext, HandlerResult
from opentelemetry.context import Context as TraceContext
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from browsergate.gateway.call import FinishedCall
from browsergate.server.elicitation import Context

_EXPORT_SECONDS = 3
_parent: ContextVar[TraceContext | None] = ContextVar("parent", default=None)


class Tracing:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer

    async def __call__(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """MCP middleware. The call's task inherits the parent, and `observe` runs in a copy of its context."""
        named = dict(ctx.meta or {}).get("traceparent") or (ctx.request and ctx.request.headers.get("traceparent"))
        _parent.set(TraceContextTextMapPropagator().extract({"traceparent": named}) if isinstance(named, str) else None)
        return await call_next(ctx)

    def observe(self, call: FinishedCall) -> None:
        attributes = {
            "mcp.method.name": "tools/call",
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.tool,
            "enduser.id": call.principal.name,
            "error.type": None if call.outcome == "ok" else call.outcome,
            "browsergate.tenant": call.principal.tenant,
            "browsergate.run": call.run,
            "browsergate.host": call.host,
            "browsergate.step": call.step,
            "browsergate.pages": call.pages,
            "browsergate.usd": call.usd,
        }
        span = self._tracer.start_span(
            f"tools/call {call.tool}",
            _parent.get(),
            SpanKind.SERVER,
            {name: value for name, value in attributes.items() if value is not None},
            start_time=int(call.started * 1e9),
        )
        if call.outcome != "ok":
            span.set_status(StatusCode.ERROR)
        span.end(int((call.started + call.seconds) * 1e9))


@asynccontextmanager
async def open_tracing() -> AsyncIterator[Tracing]:
    own = Resource.create({"service.name": "browsergate", "service.version": version("browsergate")})
    # Not made the global provider, through which libraries would export URLs and prompts unredacted.
    provider = TracerProvider(resource=own.merge(OTELResourceDetector().detect()), shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=_EXPORT_SECONDS)))
    try:
        yield Tracing(provider.get_tracer("browsergate"))
    finally:
        await asyncio.to_thread(provider.shutdown)
