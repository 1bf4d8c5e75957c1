"""Fetches and caches a site's style sheets and scripts, by which a fetched page is read as a browser would show it."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from browsergate.content import ScriptSummary, StyleSheet
from browsergate.egress.freshness import MAX_CACHE_SECONDS, stated_lifetime
from browsergate.egress.http_client import HttpClient, Response
from browsergate.errors import BackendFailed, GateError, PolicyDenied
from browsergate.policy.destructive import is_destructive_address
from browsergate.policy.urls import Site, Url
from browsergate.runs.run import Run
from browsergate.tasks import run_all

T = TypeVar("T")

MAX_ASSETS = 60
_MAX_ASSET_BYTES = 5_000_000
_MAX_CACHE_BYTES = 64_000_000
_ENTRY_BYTES = 2_000
_FETCH_SECONDS = 5
# As many connections as a browser opens to a host.
_AT_ONCE = 6


@dataclass
class _CachedAsset(Generic[T]):
    # None if it could not be fetched.
    value: T | None = None
    size: int = _ENTRY_BYTES
    # The run that fetched it uses it to its end, and other runs until it expires.
    run: str = ""
    site: Site | None = None
    expires: float = 0
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)


class AssetCache(Generic[T]):
    """Each caller has entries of their own, since an asset may have been fetched with their cookies."""

    def __init__(self, http: HttpClient, accept: str, parse: Callable[[bytes, str], T]) -> None:
        self._http, self._accept, self._parse = http, accept, parse
        self._entries: LRUCache[tuple[object, ...], _CachedAsset[T]] = LRUCache(
            _MAX_CACHE_BYTES, lambda entry: entry.size
        )
        self._judged: WeakKeyDictionary[Run, dict[Site, bool]] = WeakKeyDictionary()

    def has(self, run: Run, address: str) -> bool:
        entry = self._entries.get(_key(run, address))
        return entry is not None and (entry.run == run.id or entry.expires > time.monotonic())

    async def get_all(self, run: Run, addresses: list[str]) -> list[T | None]:
        """None stands for one that could not be fetched, or that the policy refuses."""
        if absent := [address for address in addresses if not self.has(run, address)]:
            slots, deadline = asyncio.Semaphore(_AT_ONCE), asyncio.get_running_loop().time() + _FETCH_SECONDS
            await run_all(self._load(run, address, slots, deadline) for address in absent)
        entries = (self._entries.get(_key(run, address)) for address in addresses)
        return [entry.value if entry and entry.site and self._allows(run, entry.site) else None for entry in entries]

    def _allows(self, run: Run, site: Site) -> bool:
        """What an earlier call fetched is judged again, once, under this call's grant."""
        judged = self._judged.setdefault(run, {})
        if site not in judged:
            judged[site] = run.scope.judge(site, asset=True).allowed
        return judged[site]

    async def _load(self, run: Run, address: str, slots: asyncio.Semaphore, deadline: float) -> None:
        entry = self._entries.setdefault(_key(run, address), _CachedAsset())
        async with entry.loading:
            if self.has(run, address):
                return
            async with slots:
                response = await self._fetch(run, address, deadline)
            loaded: _CachedAsset[T] = _CachedAsset(run=run.id)
            # A browser does without one that does not exist, so that counts as empty.
            if response and response.status in (200, 404, 410):
                body = response.body if response.status == 200 and "html" not in response.content_type else b""
                loaded.value, loaded.size = self._parse(body, response.url.href), _ENTRY_BYTES + len(body)
                loaded.site, loaded.expires = response.url.site, time.monotonic() + _lifetime(response)
            self._entries[_key(run, address)] = loaded

    async def _fetch(self, run: Run, address: str, deadline: float) -> Response | None:
        try:
            url = Url.parse(address)
            await _refuse_actions(url)
            async with asyncio.timeout_at(deadline):
                return await self._http.get(
                    run.scope,
                    url,
                    accept=self._accept,
                    limit=_MAX_ASSET_BYTES,
                    before_redirect=_refuse_actions,
                    asset=True,
                )
        except BackendFailed:
            raise
        except (GateError, TimeoutError):
            return None


class Assets:
    def __init__(self, http: HttpClient) -> None:
        self.sheets = AssetCache(http, "text/css,*/*;q=0.1", StyleSheet.parse)
        self._scripts = AssetCache(http, "*/*", lambda code, _: ScriptSummary.parse(code))

    async def style_sheets(self, run: Run, addresses: Iterable[str]) -> tuple[dict[str, StyleSheet], list[str]]:
        """Returns these sheets and those that they import, and the addresses of any that could not be had."""
        found: dict[str, StyleSheet | None] = {}
        wanted = list(addresses)
        while wanted:
            taken = wanted[: max(0, MAX_ASSETS - len(found))]
            sheets = await self.sheets.get_all(run, taken)
            found |= dict.fromkeys(wanted) | dict(zip(taken, sheets, strict=True))
            imports = (address for sheet in sheets if sheet for address in sheet.imports)
            wanted = [address for address in dict.fromkeys(imports) if address not in found]
        missing = [address for address, sheet in found.items() if sheet is None]
        return {address: sheet for address, sheet in found.items() if sheet}, missing

    async def scripts(self, run: Run, addresses: Iterable[str]) -> list[ScriptSummary | None]:
        wanted = list(addresses)
        return [*await self._scripts.get_all(run, wanted[:MAX_ASSETS]), *(None for _ in wanted[MAX_ASSETS:])]


def _key(run: Run, address: str) -> tuple[object, ...]:
    return run.principal.tenant, run.principal.name, run.scope.signed_in, run.scope.device.mobile, address


async def _refuse_actions(url: Url) -> None:
    if is_destructive_address(url, "signed-in"):
        raise PolicyDenied(f"{url} looks like an action, and not like a style sheet or a script.")


def _lifetime(response: Response) -> float:
    stated = stated_lifetime(response.headers)
    return MAX_CACHE_SECONDS if stated is None else min(MAX_CACHE_SECONDS, stated)
