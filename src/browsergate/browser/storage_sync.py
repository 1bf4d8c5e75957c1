"""A scope's cookies and storage, into a browser context and back."""

from collections.abc import Callable, Hashable
from typing import Any

from browsergate.browser.page import BrowserContext
from browsergate.browser.page.storage import read_storage, write_storage
from browsergate.scope.scope import Scope

Json = dict[str, Any]


class StorageSync:
    """Writes back only what the context changed, since other pages of the scope may be loading beside it."""

    def __init__(self, context: BrowserContext, scope: Scope) -> None:
        self._context, self._scope = context, scope
        self._cookies = [_acceptable(cookie) for cookie in scope.cookies.export()]
        self._storage = list(scope.storage)

    async def seed_cookies(self) -> None:
        if not self._cookies:
            return
        await self._context.add_cookies(self._cookies)
        self._cookies = await self._present_cookies()

    async def seed_storage(self) -> None:
        await write_storage(self._context, self._storage)

    async def save_cookies(self) -> None:
        before, self._cookies = self._cookies, await self._present_cookies()
        if before != self._cookies:
            self._scope.cookies.replace(_merged(self._scope.cookies.export(), before, self._cookies, _cookie_key))

    async def save_storage(self) -> None:
        origins = await read_storage(self._context)
        before, self._storage = self._storage, origins
        self._scope.storage = _merged(self._scope.storage, before, origins, _origin_key)

    def save_local_storage(self, origin: str, items: list[Json]) -> None:
        """For one origin whose items are already at hand."""
        before = [each for each in self._storage if each["origin"] == origin]
        after = [{"origin": origin, "localStorage": items}] if items else []
        self._scope.storage = _merged(self._scope.storage, before, after, _origin_key)

    async def _present_cookies(self) -> list[Json]:
        # The scope's jar has no partitions, and would hand a partitioned cookie to every embedder.
        return await self._context.cookies(partitioned=False)


def _merged(shared: list[Json], before: list[Json], after: list[Json], key: Callable[[Json], Hashable]) -> list[Json]:
    old, new = {key(each): each for each in before}, {key(each): each for each in after}
    kept = {key(each): each for each in shared if key(each) in new or key(each) not in old}
    return list((kept | {name: each for name, each in new.items() if old.get(name) != each}).values())


def _acceptable(cookie: Json) -> Json:
    """Chromium silently drops a cookie that is for every site but not secure."""
    return cookie | {"sameSite": "Lax"} if cookie["sameSite"] == "None" and not cookie["secure"] else cookie


def _cookie_key(cookie: Json) -> Hashable:
    return cookie["name"], cookie["domain"], cookie["path"]


def _origin_key(origin: Json) -> Hashable:
    return str(origin["origin"])
