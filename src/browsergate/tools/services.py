"""What tools work with. Each part is imported and started on first need."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

from browsergate.backends.routing import Backends
from browsergate.config.schema import LoadedPolicy
from browsergate.egress.address_guard import AddressGuard
from browsergate.egress.http_client import HttpClient
from browsergate.runs.repositories import Repositories
from browsergate.scraping.ladder import Ladder

if TYPE_CHECKING:
    from browsergate.browser.browsers import Browsers
    from browsergate.browser.session.registry import SessionRegistry
    from browsergate.vault import Vault


class _Closable(Protocol):
    async def aclose(self) -> None: ...


C = TypeVar("C", bound=_Closable)


class Services:
    def __init__(self, repositories: Repositories, policy: Callable[[], LoadedPolicy], guard: AddressGuard) -> None:
        self.repositories, self.policy, self.guard = repositories, policy, guard
        # Where callers download their files; None unless this process serves HTTP.
        self.files_url: str | None = None
        self._started = AsyncExitStack()
        self.backends = self._own(Backends(guard))
        self.http = self._own(HttpClient(guard, self.backends.relay))
        self.ladder = Ladder(self.http, self.backends, lambda: self.browsers)

    @cached_property
    def browsers(self) -> Browsers:
        from browsergate.browser.browsers import Browsers

        settings = self.policy().config.browser
        if os.environ.get("BROWSERGATE_HEADED") == "1":
            settings = settings.model_copy(update={"headed": True})
        return self._own(Browsers(settings, self.guard, self.backends.endpoint))

    @cached_property
    def vault(self) -> Vault:
        from browsergate.vault import Vault

        return Vault(self.repositories)

    @cached_property
    def sessions(self) -> SessionRegistry:
        from browsergate.browser.session.registry import SessionRegistry

        return self._own(SessionRegistry(self.browsers, self.vault, self.repositories))

    async def aclose(self) -> None:
        await self._started.aclose()

    def _own(self, part: C) -> C:
        self._started.push_async_callback(part.aclose)
        return part
