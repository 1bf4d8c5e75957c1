"""The Hyperbrowser API by its own SDK, with our retries, our polling and our coded failures."""

from __future__ import annotations

import asyncio
import os
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from pydantic import ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_exponential

from browsergate.config.providers import HostedSettings
from browsergate.errors import BackendFailed, GateError, RateLimited
from browsergate.scope.redaction import MASK, redact

if TYPE_CHECKING:
    import httpx
    from hyperbrowser import AsyncHyperbrowser
    from hyperbrowser.exceptions import HyperbrowserError

T = TypeVar("T")
Request = Callable[["AsyncHyperbrowser"], Awaitable[T]]

SET_THE_KEY = "Set HYPERBROWSER_API_KEY in the environment that browsergate runs in"
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,127}")
_LINK = re.compile(r"\b(?:wss?://\S+|(https?://[^\s?#]+)[?#]\S*)")
# With these the service has turned a request away, so that sending it again cannot start two of anything.
_TURNED_AWAY = (429, 503)
_NEVER_SENT = ("ConnectError", "ConnectTimeout", "ProxyError", "UnsupportedProtocol")
_MAX_PAUSE_SECONDS = 10
_BACKOFF = wait_exponential(multiplier=0.2, max=_MAX_PAUSE_SECONDS)
_MIN_POLL_SECONDS, _MAX_POLL_SECONDS = 0.02, 2
_ADVICE = {401: "Check HYPERBROWSER_API_KEY.", 402: "Check the account's credits.", 403: "Check the key and its plan."}

_replies: ContextVar[list[dict[str, Any]] | None] = ContextVar("replies", default=None)


class _Status(Protocol):
    @property
    def status(self) -> str: ...


class ServiceFailed(BackendFailed):
    def __init__(self, message: str, status: int | None = None, *, refused: bool = False) -> None:
        super().__init__(message)
        # None when no answer came, or none that could be read.
        self.status = status
        self.refused = refused


def may_have_acted(error: GateError) -> bool:
    """Whether the service may have done, and will bill, what a request that failed had asked for."""
    return isinstance(error, ServiceFailed) and not error.refused


def api_key() -> str | None:
    """The server's own. Nothing that a caller sends is ever used as one."""
    return os.environ.get("HB_API_KEY", "").strip() or os.environ.get("HYPERBROWSER_API_KEY", "").strip() or None


def base_url(settings: HostedSettings) -> str:
    address = settings.url or os.environ.get("HYPERBROWSER_BASE_URL", "").strip() or "https://api.hyperbrowser.ai"
    return address.rstrip("/").removesuffix("/api")


def is_id(text: object) -> bool:
    """The SDK puts ids into paths as they are, and sends the key wherever that leads."""
    return isinstance(text, str) and _ID.fullmatch(text) is not None


def checked_id(text: str) -> str:
    if not is_id(text):
        raise ServiceFailed("the hosted service gave an id that is not one. Check hosted.url.")
    return text


@contextmanager
def overheard() -> Iterator[list[dict[str, Any]]]:
    """The replies as they came. The SDK discards one that it cannot validate, and with it the id of what started."""
    replies: list[dict[str, Any]] = []
    token = _replies.set(replies)
    try:
        yield replies
    finally:
        _replies.reset(token)


class HyperbrowserApi:
    def __init__(self, settings: HostedSettings) -> None:
        key = api_key()
        if key is None:
            raise BackendFailed(f"this needs the hosted service, and there is no key for it. {SET_THE_KEY}.")
        if not (key.isascii() and key.isprintable()):
            raise BackendFailed("the hosted service's key holds characters that no key has. Copy it again.")
        self.settings, self._key = settings, key
        self._sdk: AsyncHyperbrowser | None = None
        self._loading = asyncio.Lock()

    async def aclose(self) -> None:
        if self._sdk:
            await self._sdk.close()

    async def call(self, doing: str, request: Request[T], retries: int = 2, *, starts: bool = False) -> T:
        """`doing` finishes "the hosted service failed to". One that `starts` something is never sent twice over."""
        sdk = await self.load()
        from hyperbrowser.exceptions import HyperbrowserError

        async def attempt() -> T:
            # The SDK's limit is on each read, and it tries a GET three times.
            async with asyncio.timeout(4 * self.settings.request_seconds):
                return await request(sdk)

        def is_transient(error: BaseException) -> bool:
            if not isinstance(error, HyperbrowserError):
                return False
            status = error.status_code
            return status in _TURNED_AWAY if starts else status is None or status == 429 or status >= 500

        retrying = AsyncRetrying(
            retry=retry_if_exception(is_transient),
            wait=lambda state: max(_BACKOFF(state), _asked_pause(state)),
            stop=lambda state: state.attempt_number > retries or state.upcoming_sleep > _MAX_PAUSE_SECONDS,
            reraise=True,
        )
        try:
            return await retrying(attempt)
        except HyperbrowserError as error:
            raise self._explained(doing, error) from None
        except TimeoutError:
            raise ServiceFailed(f"the hosted service failed to {doing}: it timed out. Try again later.") from None
        except (ValidationError, TypeError):
            # The error would quote the reply, and the tokens in it.
            raise ServiceFailed(
                f"the hosted service failed to {doing}: its reply is not one that the SDK knows. "
                "Upgrade the hyperbrowser package."
            ) from None

    async def wait(self, doing: str, status: Request[_Status], retries: int) -> None:
        """Until a job has ended, or the call's time has. It sees the end at most a quarter late."""
        started = time.monotonic()
        while (await self.call(doing, status, retries)).status in ("pending", "running"):
            waited = time.monotonic() - started
            await asyncio.sleep(min(max(waited / 4, _MIN_POLL_SECONDS), _MAX_POLL_SECONDS))

    def said(self, message: object) -> str:
        """The service's words as one short line, without the key or any link that could be a live view."""
        text = _LINK.sub(lambda link: link[1] or MASK, str(message or "no reason given").replace(self._key, MASK))
        return redact(" ".join(text.split()))[:300].rstrip(".")

    async def load(self) -> AsyncHyperbrowser:
        async with self._loading:
            # Importing it takes half a second, which other callers should not wait for.
            self._sdk = self._sdk or await asyncio.to_thread(self._connect)
            return self._sdk

    def _connect(self) -> AsyncHyperbrowser:
        try:
            client = import_module("hyperbrowser").AsyncHyperbrowser
        except ImportError:
            raise BackendFailed(
                "this needs the hosted service, whose SDK is not installed. Run: pip install 'browsergate[hosted]'"
            ) from None
        sdk = client(api_key=self._key, base_url=base_url(self.settings), timeout=self.settings.request_seconds)
        sdk.transport.client.event_hooks["response"].append(_overhear)
        return sdk  # type: ignore[no-any-return]

    def _explained(self, doing: str, error: HyperbrowserError) -> GateError:
        status, failed = error.status_code, f"the hosted service failed to {doing}"
        if status is None:
            cause = type(error.original_error or error).__name__
            message = f"{failed}: no usable answer came ({cause}). Check the network and hosted.url."
            return ServiceFailed(message, refused=cause in _NEVER_SENT)
        message = f"{failed}: HTTP {status}, {self.said(error.args[0] if error.details else None)}."
        if status == 429:
            return RateLimited(f"{message} Try again later.")
        advice = _ADVICE.get(status, "Try again later." if status >= 500 else "")
        return ServiceFailed(f"{message} {advice}".rstrip(), status, refused=status < 500 or status in _TURNED_AWAY)


async def _overhear(response: httpx.Response) -> None:
    if (replies := _replies.get()) is not None and response.is_success:
        await response.aread()
        with suppress(ValueError, TypeError):
            replies.append(dict(response.json()))


def _asked_pause(state: RetryCallState) -> float:
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    header = response.headers.get("Retry-After", "") if response is not None else ""
    return float(header[:10]) if header.isdecimal() else 0
