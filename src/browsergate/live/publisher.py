"""Publishes this process's browser sessions to consoles, and applies what people ask for there."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from browsergate.errors import GateError
from browsergate.runs.repositories import Repositories
from browsergate.store.queries import live_sessions
from browsergate.tasks import repeat
from browsergate.tools.services import Services

if TYPE_CHECKING:
    from browsergate.browser.session.registry import Session
    from browsergate.live.screencast import Screencast

_SECONDS = 0.2
# Far longer than any pause of a living server.
_ORPHANED_SECONDS = 600


async def publish_sessions(repositories: Repositories, services: Services) -> None:
    screencasts: dict[str, Screencast] = {}

    async def once() -> None:
        live = services.sessions.live if "sessions" in vars(services) else []
        if live or screencasts:
            await _exchange(repositories, live, screencasts)

    try:
        await repeat("Publishing live sessions", once, _SECONDS)
    finally:
        for screencast in screencasts.values():
            with suppress(GateError):
                await screencast.end()


async def _exchange(repositories: Repositories, live: list[Session], screencasts: dict[str, Screencast]) -> None:
    from browsergate.live.screencast import Screencast
    from browsergate.live.session_directory import SessionDirectory

    if repositories.heartbeat.due:
        await repositories.heartbeat.beat()
    if not screencasts:
        await repositories.store.write(live_sessions.delete_orphans, time.time() - _ORPHANED_SECONDS)
    for session in live:
        if session.id not in screencasts:
            screencast = Screencast(repositories, session)
            await screencast.announce()
            screencasts[session.id] = screencast
    for id in [id for id, screencast in screencasts.items() if screencast.session.closed]:
        await screencasts[id].end()
        del screencasts[id]
    for requested in await SessionDirectory(repositories).with_ids(list(screencasts)):
        await screencasts[requested.id].apply(requested)
