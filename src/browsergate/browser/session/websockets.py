"""Decides on a session's WebSockets. Single messages cannot be judged, so a site is approved once for the session."""

import asyncio
from dataclasses import replace
from functools import partial

from browsergate.browser.session.activity import Activity, Interaction
from browsergate.browser.session.pending_writes import PendingWrites
from browsergate.browser.session.quiet_holds import QuietHold, QuietHolds
from browsergate.browser.session.write_preview import WritePreview
from browsergate.browser.tasks import BackgroundTasks
from browsergate.egress.socks_proxy import DataCheck
from browsergate.errors import GateError
from browsergate.policy.request_decision import RequestContext, Trigger, decide
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Site, Url

_CAVEAT = "Messages cannot be judged one by one: this allows all that the page sends there, for the session."
_MASKED_PONG = 0x8A


class WebSocketGate:
    """The filter of the proxy that a session's WebSockets go through."""

    def __init__(self, activity: Activity, writes: PendingWrites, quiet: QuietHolds, tasks: BackgroundTasks) -> None:
        self._activity, self._writes, self._quiet, self._tasks = activity, writes, quiet, tasks
        self._asking: dict[Site, asyncio.Task[bool]] = {}
        # The sites that may be sent to, and whether a person, and not the config, has said so.
        self._open: dict[Site, bool] = {}
        # For the site of a page, the socket that a person has allowed while it was open.
        self._by_page: dict[Site, Url] = {}
        # A page reconnects at once, so a denial stands until the model acts again.
        self._denied_at: dict[Site, Interaction | None] = {}
        # The action whose control a person has agreed to.
        self._confirmed: Interaction | None = None

    def __call__(self, site: Site, scheme: str) -> DataCheck:
        url = Url.parse(f"{scheme}://{site.host}:{site.port}/")
        return partial(self._may_pass, url, self._activity.interaction)

    async def confirm_press(self, interaction: Interaction) -> None:
        """Asks before a destructive control is pressed, if its message would go out on an allowed socket unseen."""
        url = self._by_page.get(interaction.page.site) if interaction.page else None
        if url and interaction.is_destructive:
            await self._writes.confirm(_press(url))
            self._confirmed = interaction

    def on_message(self, _socket: str) -> None:
        """An action's message may be queued behind one that is held quietly."""
        if self._activity.is_interacting:
            self._quiet.ask(lambda hold: hold.preview.request.method == "WEBSOCKET")

    async def _may_pass(self, url: Url, opened_after: Interaction | None, data: bytes) -> bool:
        activity, site = self._activity, url.site
        if not activity.run.scope.judge(site).allowed:
            return False
        interaction = activity.interaction
        loading = interaction is None or (opened_after is interaction and bool(activity.untouched - activity.popups))
        trigger: Trigger = "load" if loading else "action" if activity.has_just_interacted else "idle"
        context = RequestContext(trigger=trigger)
        decision = decide(activity.run.permit, PageRequest("WEBSOCKET", url), context)
        if decision.verdict in ("deny", "drop"):
            activity.note(f"Not connected: the policy denies a WebSocket to {site}.")
            return False
        if decision.verdict == "read" or activity.person or (url.scheme == "http" and _is_pong(data)):
            return True
        unconfirmed = (
            trigger == "action" and interaction and interaction.is_destructive and self._confirmed is not interaction
        )
        if site in self._open and not (self._open[site] and unconfirmed):
            if activity.is_interacting:
                activity.note(f"Sent messages on the WebSocket to {site}, which is allowed for this session.")
            return True
        if site in self._denied_at and self._denied_at[site] is interaction:
            return False
        if site not in self._asking:
            self._asking[site] = self._tasks.spawn(self._ask(url, context, anew=bool(unconfirmed)))
            self._asking[site].add_done_callback(lambda _: self._asking.pop(site))
        return await asyncio.shield(self._asking[site])

    async def _ask(self, url: Url, context: RequestContext, *, anew: bool) -> bool:
        """`anew` is for a destructive control, which no earlier answer covers."""
        activity, caused, interaction = self._activity, self._activity.acting, self._activity.interaction
        preview = replace(_socket(url), covers=None) if anew else _socket(url)
        decision = await self._writes.decide_action(preview, context)
        quiet = decision.verdict == "hold"
        write = await self._quiet.wait(QuietHold(preview, incidental=True)) if quiet else self._writes.add(preview)
        if write is None:
            return False
        with self._writes.holding(write):
            try:
                await self._writes.clear(write, decision)
            except GateError as error:
                self._denied_at[url.site] = activity.interaction
                activity.fail(error, caused=caused or quiet)
                return False
        by_person = decide(activity.run.permit, preview.request, RequestContext()).verdict != "allow"
        self._open[url.site], self._confirmed = by_person, interaction
        if by_person and activity.interaction and activity.interaction.page:
            self._by_page[activity.interaction.page.site] = url
        return True


def _socket(url: Url) -> WritePreview:
    summary = f"WEBSOCKET {url.origin.replace('http', 'ws', 1)}"
    effect = "sends a message on a WebSocket, which may change something"
    return WritePreview(
        PageRequest("WEBSOCKET", url), summary, effect, summary, caveats=(_CAVEAT,), fingerprint=summary
    )


def _press(url: Url) -> WritePreview:
    effect = "may change something, and its message would go out on the open WebSocket, where it cannot be seen"
    return replace(_socket(url), effect=effect, covers=None, caveats=("The control has not been pressed yet.",))


def _is_pong(data: bytes) -> bool:
    """The browser answers a server's ping by itself, and no script can make it send such a frame."""
    return len(data) >= 6 and data[0] == _MASKED_PONG and len(data) == 6 + (data[1] & 0x7F)
