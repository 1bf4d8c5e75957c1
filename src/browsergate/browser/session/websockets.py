"""WebSockets, approved once for each site and session: single messages cannot be judged."""

import asyncio

from browsergate.browser.actions import ActionStep
from browsergate.browser.session.activity import Activity
from browsergate.browser.session.pending_writes import PendingWrites
from browsergate.browser.session.write_preview import WritePreview
from browsergate.browser.tasks import BackgroundTasks
from browsergate.errors import GateError
from browsergate.policy.urls import Site, Url


class Sockets:
    """The valve of the proxy that a session's WebSockets go through."""

    def __init__(self, activity: Activity, holds: PendingWrites, tasks: BackgroundTasks) -> None:
        self._activity, self._holds, self._tasks = activity, holds, tasks
        self._answers: dict[Site, asyncio.Task[bool]] = {}
        # A page reconnects at once, so a denial stands until the model acts again.
        self._denied_at: dict[Site, ActionStep | None] = {}

    async def __call__(self, site: Site, scheme: str) -> bool:
        activity, url = self._activity, Url.parse(f"{scheme}://{site.host}:{site.port}/")
        scope = activity.run.scope
        if not scope.judge(site).allowed:
            return False
        if scope.permit.write("WEBSOCKET", url)[0] == "deny":
            activity.note(f"Not connected: the policy denies a WebSocket to {site}.")
            return False
        if not activity.touched or activity.person:
            return True
        if site in self._denied_at and self._denied_at[site] is not activity.step:
            del self._denied_at[site], self._answers[site]
        if site not in self._answers:
            self._answers[site] = self._tasks.spawn(self._ask(site, url))
        return await asyncio.shield(self._answers[site])

    async def _ask(self, site: Site, url: Url) -> bool:
        caused = self._activity.acting
        caveat = "Messages cannot be judged one by one: this allows all that the page sends there, for the session."
        summary = f"WEBSOCKET {url.origin.replace('http', 'ws', 1)}"
        write = WritePreview("WEBSOCKET", url, summary, summary, caveats=(caveat,))
        with self._holds.holding(write) as hold:
            try:
                await self._holds.clear(hold)
            except GateError as error:
                self._denied_at[site] = self._activity.step
                self._activity.fail(error, caused=caused)
                return False
        return True
