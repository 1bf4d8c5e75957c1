"""What every action works with, and the two things that each does: announce itself, and wait for its effects."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from browsergate.browser.actions.element_description import DescribedTarget
from browsergate.browser.actions.host import ActionHost, ActionStep
from browsergate.browser.actions.isolated_worlds import World
from browsergate.browser.actions.network_log import NetworkLog
from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.actions.snapshot import Refs, lines_of
from browsergate.browser.actions.tab import Tab
from browsergate.browser.actions.tabs import Tabs
from browsergate.browser.actions.waits import ActionLimits, DocumentGone, Interrupted, Waits
from browsergate.browser.page import BrowserContext
from browsergate.errors import ActionFailed

_ROUNDS = 12
_LOAD_SECONDS = 1
_DOWNLOAD_SECONDS = 0.2


@dataclass
class ActionNotes:
    """What the action under way has learnt for the recording."""

    # By ref, or by "point", "drop" or "focus". None for an element that has neither a role nor words.
    targets: dict[str, DescribedTarget | None] = field(default_factory=dict)
    typed_password: bool = False
    chosen: tuple[str, ...] = ()


class ActionContext:
    def __init__(self, context: BrowserContext, host: ActionHost, limits: ActionLimits) -> None:
        self.host = host
        self.limits = limits
        self.waits = Waits(host.navigation_held, limits)
        self.quoter = Quoter()
        self.refs = Refs()
        self.tabs = Tabs(context, self.waits, self.quoter)
        self.traffic = NetworkLog(context, self.waits, self.quoter)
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
            await self._loaded(self.tab)
        raise ActionFailed("The page keeps reloading. Wait a little, or navigate somewhere else.")

    async def announce(self, step: ActionStep) -> None:
        await self.host.before(step)
        self.step = step
        self.tabs.popup = None
        self.tab.popup_due = False
        self.traffic.watch()

    async def settle(self, world: World | None = None, *, frames: int = 0, debounced: bool = False) -> bool:
        """Waits for navigation, requests and drawing in turn until all rest. False if the press was swallowed."""
        deadline = time.monotonic() + 2 * self.limits.requests
        for _ in range(_ROUNDS):
            await self._follow_popup()
            await self.tabs.repair()
            tab, traffic = self.tab, self.traffic
            if await self._loaded(tab):
                deadline = max(deadline, tab.committed_at + self.limits.requests)
            while (patience := min(traffic.patience, deadline - time.monotonic())) > 0 and not self._diverted():
                await self._traffic_moves(patience)
                frames = 1
            if self.tabs.dialogs or tab.blocked or self.tabs.storm:
                break
            if tab.navigating:
                continue
            finished, commits = traffic.finished, tab.commits
            try:
                where = world if world and world.alive and world.tab is tab else await self.top()
                if await self._drawn(where, frames, debounced):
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
            if not (moved or traffic.patience or traffic.finished != finished or tab.page.is_closed()):
                break
            frames, debounced = 1, False
        return True

    def _diverted(self) -> bool:
        return bool(self.tab.navigating or self.tabs.dialogs or self.waits.held.is_set())

    async def _traffic_moves(self, seconds: float) -> None:
        traffic, end = self.traffic, time.monotonic() + seconds
        await self.waits.until(lambda: self._diverted() or traffic.patience < end - time.monotonic() - 0.01, seconds)

    async def _drawn(self, world: World, frames: int, debounced: bool) -> bool:
        """The page cannot see a request or navigation begin, so those end its wait from here."""
        tab, traffic = world.tab, self.traffic
        task = self.waits.spawn(world.call("settle", frames, debounced))
        idle = not traffic.patience
        await self.waits.until(
            lambda: task.done() or tab.navigating or tab.popup_due or self.tabs.chooser or (idle and traffic.patience),
            self.limits.script + self.limits.navigation,
        )
        return task.done() and bool(task.result())

    async def _loaded(self, tab: Tab) -> bool:
        """Whether there was a navigation to wait for."""
        if not (tab.navigating or tab.loading):
            return False
        commits = tab.commits
        if tab.navigating:
            await tab.await_commit()
            if tab.commits == commits and self.traffic.finished and not tab.navigating:
                # A navigation that ends without a document may be a download, which is told of a moment later.
                await self.waits.until(lambda: self.tabs.downloads or self._diverted(), _DOWNLOAD_SECONDS)
        await self.waits.until(lambda: not tab.parsing or self._diverted(), self.limits.script)
        await self.waits.until(lambda: not tab.loading or self._diverted(), _LOAD_SECONDS)
        if not self._diverted():
            tab.parsing = tab.loading = False
        return True

    async def _follow_popup(self) -> None:
        tabs, opener = self.tabs, self.tab
        if opener.popup_due:
            arrived = await self.waits.until(
                lambda: tabs.popup or tabs.downloads or tabs.dialogs or tabs.storm or opener.navigating,
                self.limits.requests,
            )
            if arrived or not self.waits.held.is_set():
                opener.popup_due = False
        popup, tabs.popup = tabs.popup, None
        if popup and not popup.page.is_closed() and not tabs.storm:
            tabs.switch(popup)
            parsed = self.waits.spawn(popup.page.parsed.wait())
            await self.waits.until(lambda: parsed.done() or tabs.dialogs, self.limits.script)
