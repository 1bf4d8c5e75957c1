"""The state that all actions share. Each action announces itself to the host, then waits for its effects."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from browsergate.browser.actions.element_description import DescribedTarget
from browsergate.browser.actions.host import ActionHost, ActionStep
from browsergate.browser.actions.network_log import NetworkLog
from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.actions.snapshot import Refs, lines_of
from browsergate.browser.actions.tab import Tab
from browsergate.browser.actions.tabs import Tabs
from browsergate.browser.actions.waits import ActionLimits, DocumentGone, Interrupted, Waits
from browsergate.browser.actions.worlds import World
from browsergate.browser.page import BrowserContext
from browsergate.errors import ActionFailed

_MAX_SETTLE_ROUNDS = 12
_LOAD_SECONDS = 1
_DOWNLOAD_SECONDS = 0.2


@dataclass
class ActionNotes:
    """What the action under way has learnt for the session."""

    # By ref, or by "point", "drop" or "focus". None for an element that has neither a role nor words.
    targets: dict[str, DescribedTarget | None] = field(default_factory=dict)
    typed_password: bool = False
    chosen: tuple[str, ...] = ()
    # The top frame's form fields as JSON, if they came with the target.
    form_fields: str | None = None


class ActionContext:
    def __init__(self, browser_context: BrowserContext, host: ActionHost, limits: ActionLimits) -> None:
        self.host = host
        self.limits = limits
        self.waits = Waits(host.navigation_held, limits)
        self.quoter = Quoter()
        self.refs = Refs()
        self.tabs = Tabs(browser_context, self.waits, self.quoter)
        self.network = NetworkLog(browser_context, self.waits, self.quoter)
        self.step: ActionStep | None = None
        self.notes = ActionNotes()
        self.pointer = (0.0, 0.0)

    @property
    def tab(self) -> Tab:
        return self.tabs.current

    async def top(self) -> World:
        for _ in range(4):
            with suppress(DocumentGone):
                return await self.tabs.worlds.top()
            await self.tabs.repair()
        raise ActionFailed("The page keeps reloading, or the browser has closed. Navigate somewhere else.")

    async def worlds(self) -> list[World]:
        """The top frame's, then those of the frames that a snapshot has entered."""
        worlds = [await self.top()]
        for world in worlds:
            worlds += [child for child in world.children.values() if child.alive]
        return worlds

    async def lines(self, *, thorough: bool = False, whole: bool = False) -> list[str]:
        self.refs.prune()
        for _ in range(4):
            with suppress(DocumentGone):
                return await lines_of(await self.top(), self.refs, self.quoter, thorough=thorough, whole=whole)
            await self._await_load(self.tab)
        raise ActionFailed("The page keeps reloading. Wait a little, or navigate somewhere else.")

    async def announce(self, step: ActionStep) -> None:
        await self.host.before(step)
        self.step = step
        self.tabs.popup = None
        self.tab.popup_due = False
        self.network.watch()

    async def settle(self, world: World | None = None, *, frames: int = 0, debounced: bool = False) -> bool:
        """Waits until navigation, requests and drawing have stopped. Returns False if the click was intercepted."""
        deadline = time.monotonic() + 2 * self.limits.requests
        for _ in range(_MAX_SETTLE_ROUNDS):
            await self._follow_popup()
            await self.tabs.repair()
            tab, network = self.tab, self.network
            if await self._await_load(tab):
                deadline = max(deadline, tab.committed_at + self.limits.requests)
            while (wait_left := min(network.wait_left, deadline - time.monotonic())) > 0 and not self._is_interrupted():
                await self._await_requests(wait_left)
                frames = 1
            if self.tabs.dialogs or tab.blocked or self.tabs.overflow_error:
                break
            if tab.navigating:
                continue
            finished, commits = network.finished, tab.commits
            try:
                where = world if world and world.alive and world.tab is tab else await self.top()
                if await self._await_drawing(where, frames, debounced):
                    return False
                if world and world.owner:
                    world = None
                    continue
            except DocumentGone:
                continue
            except Interrupted:
                break
            if self.waits.held.is_set() or time.monotonic() > deadline:
                break
            moved = tab.navigating or tab.commits != commits or tab.popup_due or self.tabs.popup
            if not (moved or network.wait_left or network.finished != finished or tab.page.is_closed()):
                break
            frames, debounced = 1, False
        return True

    def _is_interrupted(self) -> bool:
        return bool(self.tab.navigating or self.tabs.dialogs or self.waits.held.is_set())

    async def _await_requests(self, seconds: float) -> None:
        network, end = self.network, time.monotonic() + seconds
        await self.waits.until(
            lambda: self._is_interrupted() or network.wait_left < end - time.monotonic() - 0.01, seconds
        )

    async def _await_drawing(self, world: World, frames: int, debounced: bool) -> bool:
        """Waits for the page to stop changing, or for a request or navigation, which its script cannot see."""
        tab, network = world.tab, self.network
        task = self.waits.spawn(world.call("settle", frames, debounced))
        idle = not network.wait_left
        await self.waits.until(
            lambda: task.done() or tab.navigating or tab.popup_due or self.tabs.chooser or (idle and network.wait_left),
            self.limits.script + self.limits.navigation,
        )
        return task.done() and bool(task.result())

    async def _await_load(self, tab: Tab) -> bool:
        """Waits for a navigation under way, and returns whether there was one."""
        if not (tab.navigating or tab.loading):
            return False
        commits = tab.commits
        if tab.navigating:
            await tab.await_commit()
            if tab.commits == commits and self.network.finished and not tab.navigating:
                # A navigation that ends without a document may be a download, which is told of a moment later.
                await self.waits.until(lambda: self.tabs.downloads or self._is_interrupted(), _DOWNLOAD_SECONDS)
        await self.waits.until(lambda: not tab.parsing or self._is_interrupted(), self.limits.script)
        await self.waits.until(lambda: not tab.loading or self._is_interrupted(), _LOAD_SECONDS)
        if not self._is_interrupted():
            tab.parsing = tab.loading = False
        return True

    async def _follow_popup(self) -> None:
        tabs, opener = self.tabs, self.tab
        if opener.popup_due:
            arrived = await self.waits.until(
                lambda: tabs.popup or tabs.downloads or tabs.dialogs or tabs.overflow_error or opener.navigating,
                self.limits.requests,
            )
            if arrived or not self.waits.held.is_set():
                opener.popup_due = False
        popup, tabs.popup = tabs.popup, None
        if popup and not popup.page.is_closed() and not tabs.overflow_error:
            tabs.switch(popup)
            parsed = self.waits.spawn(popup.page.parsed.wait())
            await self.waits.until(lambda: parsed.done() or tabs.dialogs, self.limits.script)
