"""Announcing pending approvals, signed as Standard Webhooks describes."""

import asyncio
import base64
import hmac
import json
import logging
import os
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime

import aiohttp
import truststore
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt, stop_before_delay, wait_exponential

from browsergate.approvals.approvals import Approval
from browsergate.approvals.questions import one_line
from browsergate.config.server import Webhook
from browsergate.errors import InvalidInput
from browsergate.server.http.logs import fields
from browsergate.server.http.metrics import Metrics
from browsergate.tasks import in_background, last_result

log = logging.getLogger(__name__)

_MAX_TRIES = 4
_TRY_SECONDS = 10
_SENDERS = 8
_MAX_WAITING = 1000
_MIN_KEY_LENGTH = 24


class WebhookSender:
    def __init__(self, settings: Webhook, service_url: str, http: aiohttp.ClientSession, metrics: Metrics) -> None:
        self._url, self._key = settings.url, _key(settings.secret_env)
        self._service_url, self._http, self._metrics = service_url, http, metrics
        self._waiting: asyncio.Queue[Approval] = asyncio.Queue(_MAX_WAITING)

    def announce(self, approval: Approval) -> None:
        try:
            self._waiting.put_nowait(approval)
        except asyncio.QueueFull:
            self._give_up(approval, "too many are waiting")

    async def work(self) -> None:
        while True:
            approval = await self._waiting.get()
            if fault := await self._deliver(approval):
                self._give_up(approval, fault)
            else:
                self._metrics.webhooks.labels("delivered").inc()

    async def _deliver(self, approval: Approval) -> str | None:
        """Returns why the announcement failed, if it did."""
        if time.time() > approval.expires:
            return "it expired first"
        retrying = AsyncRetrying(
            retry=retry_if_result(bool),
            wait=wait_exponential(exp_base=5),
            stop=stop_after_attempt(_MAX_TRIES) | stop_before_delay(approval.expires - time.time()),
            retry_error_callback=last_result,
        )
        return await retrying(self._post, approval.id, self._body(approval))

    async def _post(self, id: str, body: str) -> str | None:
        headers = self._signed(id, body)
        try:
            async with self._http.post(self._url, data=body, headers=headers, allow_redirects=False) as response:
                return None if response.status < 300 else f"it answered {response.status}"
        except (aiohttp.ClientError, TimeoutError) as error:
            # The error's text may hold the URL, whose path is often the receiver's secret.
            return type(error).__name__

    def _body(self, approval: Approval) -> str:
        """The request's fields stay out: they are for a signed-in approver, not for a chat channel."""
        data = {
            "id": approval.id,
            "run": approval.run,
            "principal": approval.owner,
            "tenant": approval.tenant,
            "approvers": approval.approvers,
            "summary": one_line(approval.question.summary),
            "expires": _moment(approval.expires),
            "url": f"{self._service_url}/console/approvals/{approval.id}",
        }
        return json.dumps({"type": "approval.pending", "timestamp": _moment(approval.created), "data": data})

    def _signed(self, id: str, body: str) -> dict[str, str]:
        now = str(int(time.time()))
        signature = base64.b64encode(hmac.digest(self._key, f"{id}.{now}.{body}".encode(), "sha256")).decode()
        signed = {"webhook-id": id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
        return {"Content-Type": "application/json", **signed}

    def _give_up(self, approval: Approval, why: str) -> None:
        self._metrics.webhooks.labels("failed").inc()
        log.warning("The webhook was not told of an approval: %s.", why, extra=fields(approval=approval.id))


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _key(variable: str) -> bytes:
    try:
        key = base64.b64decode(os.environ.get(variable, "").strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < _MIN_KEY_LENGTH:
        raise InvalidInput(
            f"the webhook needs a secret of at least {_MIN_KEY_LENGTH} bytes, in base64, in {variable}. "
            "To make one: openssl rand -base64 32"
        )
    return key


@asynccontextmanager
async def open_webhook(settings: Webhook, service_url: str, metrics: Metrics) -> AsyncIterator[WebhookSender]:
    async with AsyncExitStack() as stack:
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)),
            timeout=aiohttp.ClientTimeout(_TRY_SECONDS),
            trust_env=settings.url.startswith("https:"),
        )
        announcer = WebhookSender(settings, service_url, await stack.enter_async_context(session), metrics)
        for _ in range(_SENDERS):
            await stack.enter_async_context(in_background(announcer.work()))
        yield announcer
