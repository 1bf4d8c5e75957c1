"""Prometheus metrics. Every label has a fixed set of values: no caller, tenant or site is one."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from starlette.requests import Request
from starlette.responses import Response

from browsergate.gateway.call import FinishedCall
from browsergate.gateway.gateway import Gateway

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self, gateway: Gateway) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "browsergate", registry=registry)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(name, meaning, (), "browsergate", registry=registry)

        self._calls = counter("calls", "Calls that ended, refused ones too.", "tool", "outcome")
        self._pages = counter("pages", "Pages read, by the highest rung of their call.", "step")
        self._usd = counter("spend_usd", "Money spent on models and hosted services.")
        self._seconds = Histogram(
            "call_seconds", "How long calls took.", ["tool"], "browsergate", registry=registry, buckets=_SECONDS
        )
        self.failed_authentications = counter("failed_authentications", "Requests without a good token.", "reason")
        self.forwarded = counter("forwarded_calls", "Calls passed to the replica with their session.", "result")
        self.webhooks = counter("webhooks", "Announcements of approvals.", "result")
        gauge("running_calls", "Calls at work on this replica.").set_function(lambda: len(gateway.calls))
        gauge("queued_calls", "Calls that wait for their turn.").set_function(lambda: gateway.scheduler.waiting)
        held = gauge("pending_approvals", "Requests that this replica holds for a person.")
        held.set_function(lambda: len(gateway.repositories.approvals.held))
        faulty = gauge("config_fault", "1 while the config file is bad and the last good one is in force.")
        faulty.set_function(lambda: gateway.files.fault is not None)

    def observe(self, call: FinishedCall) -> None:
        self._calls.labels(call.tool, call.outcome).inc()
        self._seconds.labels(call.tool).observe(call.seconds)
        if call.pages:
            self._pages.labels(call.step or "none").inc(call.pages)
        if call.usd > 0:
            self._usd.inc(call.usd)

    async def page(self, _request: Request) -> Response:
        return Response(generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})
