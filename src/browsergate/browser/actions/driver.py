"""Drives the tabs of one browser context."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from browsergate.browser.actions import (
    editing,
    files,
    keyboard,
    navigation,
    pointer,
    reading,
    scripting,
    targets,
    webmcp,
)
from browsergate.browser.actions.action_context import ActionContext, ActionNotes
from browsergate.browser.actions.describing import elements_named
from browsergate.browser.actions.diff import difference
from browsergate.browser.actions.element_description import ElementDescription
from browsergate.browser.actions.form_fields import FormReader
from browsergate.browser.actions.host import ActionHost, ActionOutcome, ActionStep, Rect
from browsergate.browser.actions.network_log import NetworkLog
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.waits import ActionLimits, DocumentGone, Interrupted
from browsergate.browser.page import BrowserContext, BrowserPage, CdpError
from browsergate.errors import ActionFailed

# A handler returns its own text, or None to have its step's description stand for it.
_HANDLERS: dict[str, Callable[[ActionContext, Action], Awaitable[str | None]]] = {
    "navigate": navigation.navigate,
    "back": navigation.back_or_forward,
    "forward": navigation.back_or_forward,
    "reload": navigation.reload,
    "tabs": navigation.tabs,
    "dialog": navigation.dialog,
    "resize": navigation.resize,
    "wait": navigation.wait,
    "click": pointer.click,
    "check": pointer.check,
    "hover": pointer.hover,
    "drag": pointer.drag,
    "scroll": pointer.scroll,
    "fill": editing.fill,
    "replace": editing.replace,
    "type": keyboard.type_,
    "press": keyboard.press,
    "select": keyboard.select,
    "upload": files.upload,
    "download": files.download,
    "find": reading.find,
    "read": reading.read,
    "extract": reading.read,
    "evaluate": scripting.evaluate,
    "webmcp": webmcp.call,
}
_NEED_NO_PAGE = frozenset({"snapshot", "screenshot", "console", "network", "tabs", "dialog", "wait", "send"})
_LEAVE_THE_PAGE = frozenset({"navigate", "back", "forward", "reload"})
_DIALOG_KEYS = {"enter": "accept", "return": "accept", "escape": "dismiss", "esc": "dismiss"}


class Driver:
    def __init__(self, browser_context: BrowserContext, host: ActionHost, limits: ActionLimits | None = None) -> None:
        self._context = ActionContext(browser_context, host, limits or ActionLimits())
        self.forms = FormReader(self._context)
        self._document: tuple[int, int] | None = None
        self._head: list[str] = []
        self._body: list[str] = []

    @property
    def page(self) -> BrowserPage:
        return self._context.tab.page

    @property
    def url(self) -> str:
        return self._context.tab.url

    @property
    def network(self) -> NetworkLog:
        return self._context.network

    @property
    def lines(self) -> list[str]:
        """The page as it was last looked at, without the lines on its title, tabs and tools."""
        return self._body

    @property
    def title_line(self) -> str:
        return f"page {self._context.quoter.quote(self._context.tab.title, 200)} {self._context.quoter.url(self.url)}"

    def conceal(self, text: str) -> None:
        """Keeps `text` out of snapshots and screenshots from now on, as a typed secret is."""
        self._context.quoter.learn("", text)

    def hide_tokens(self, tokens: Iterable[str]) -> None:
        """Sets the cookies and tokens to mask in all text and screenshots."""
        self._context.quoter.tokens = sorted(tokens, key=len, reverse=True)

    async def start(self) -> None:
        """Attaches to the context's first page, or opens one."""
        self._context.network.start()
        await self._context.tabs.start()

    async def close(self) -> None:
        """Cancels the driver's tasks. It does not close the browser context."""
        self._context.tabs.stop()
        self._context.network.stop()
        await self._context.waits.close()

    async def perform(self, action: Action) -> ActionOutcome:
        """Runs one action and waits for what it set off."""
        context, tabs = self._context, self._context.tabs
        if tabs.dialogs and action.action == "press" and (op := _DIALOG_KEYS.get((action.key or "").lower())):
            action = Action.model_validate({"action": "dialog", "op": op})
        if not tabs.dialogs:
            tabs.dialogs_in_a_row = 0
        context.step, context.notes = None, ActionNotes()
        try:
            await tabs.repair()
            outcome = await self._run(action)
        except Interrupted:
            if not context.step:
                raise self._blocked_error() from None
            outcome = ActionOutcome(context.step.description, cut_short=not tabs.dialogs)
        except DocumentGone:
            if not context.step:
                raise ActionFailed("The page changed under the action. Take a snapshot and try again.") from None
            await self.settle()
            outcome = ActionOutcome(f"{context.step.description}: the page changed meanwhile")
        except CdpError as error:
            raise self._browser_error(error) from error
        finally:
            context.network.unwatch()
        if overflow_error := tabs.overflow_error:
            tabs.overflow_error = None
            raise ActionFailed(overflow_error)
        notes = context.notes
        to = notes.targets.pop(action.to_ref or "drop", None)
        return replace(
            outcome,
            text="\n".join([outcome.text, *await self._remarks(action)]),
            target=next(iter(notes.targets.values()), None),
            to=to,
            typed_password=notes.typed_password,
            chosen=notes.chosen,
        )

    async def settle(self) -> None:
        """Waits for what the last action set off. `perform` does so itself; call it again once a hold has ended."""
        self._context.network.resume()
        try:
            await self._context.settle(frames=1)
        finally:
            self._context.network.unwatch()

    async def save_downloads(self) -> list[str]:
        """Hands the host the downloads that have begun. `perform` does so itself; one may also follow a hold."""
        lines = []
        while self._context.tabs.downloads:
            lines.append(await self._context.host.save_download(self._context.tabs.downloads.popleft()))
        return lines

    async def snapshot(self) -> str:
        await self._refresh(thorough=True)
        return "\n".join([*self._head, *self._body, *self._blocker_lines()])

    async def changes(self) -> str:
        """Returns a diff against the last snapshot, or a whole one if that is shorter or the document is new."""
        document, head, body = self._document, self._head, self._body
        await self._refresh(thorough=False)
        lines = self._head + self._body
        if self._document == document:
            changed = [line for line in self._head if line not in head]
            changed += [f"- {line}" for line in head if _is_withdrawn(line, self._head)]
            changed += difference(body, self._body) if body != self._body else []
            if len(changed) < 12 or sum(map(len, changed)) < sum(map(len, lines)):
                lines = changed
        return "\n".join([*lines, *self._blocker_lines()]) or "Nothing changed."

    async def elements(self, role: str, has_name: Callable[[str], bool]) -> list[ElementDescription]:
        """Looks at the page, and describes the elements that have a role and an accepted name."""
        await self._refresh(thorough=True)
        try:
            return await elements_named(self._context, role, has_name)
        except Interrupted:
            return []

    async def screenshot(self, mark: str | Rect | None = None) -> bytes:
        """Returns a JPEG of the viewport, with an outline around `mark`, which is a ref or a box."""
        from browsergate.browser.actions.screenshot import capture

        try:
            await self._context.tabs.repair()
            box = await self._box_of(mark) if isinstance(mark, str) else mark
            return await capture(self._context, mark=box)
        except CdpError as error:
            raise self._browser_error(error) from error

    async def _run(self, action: Action) -> ActionOutcome:
        context, name = self._context, action.action
        if context.tab.blocked and name not in _NEED_NO_PAGE and not (context.tabs.dialogs and name in _LEAVE_THE_PAGE):
            raise Interrupted
        if handler := _HANDLERS.get(name):
            text = await handler(context, action)
            return ActionOutcome(text or (context.step.description if context.step else name))
        await context.announce(ActionStep(action, name, frame_url=self.url))
        if name == "send":
            # The host does it, when the step is announced.
            return ActionOutcome(name)
        if name == "screenshot":
            return await self._take_screenshot(action)
        if name == "snapshot":
            return ActionOutcome(await self.snapshot())
        if name == "console":
            return ActionOutcome(context.network.console.listing(action.text))
        return ActionOutcome(await context.network.listing(action.text))

    async def _take_screenshot(self, action: Action) -> ActionOutcome:
        from browsergate.browser.actions.screenshot import MAX_HEIGHT, capture

        crop = None
        if action.ref and not self._context.tab.blocked:
            await targets.brought_into_view(self._context, action.ref, None)
            crop = (await targets.by_ref(self._context, action.ref)).box
        image = await capture(self._context, crop=crop, full_page=action.full_page and not crop)
        if action.full_page and not crop and not self._context.tab.blocked:
            height = (await (await self._context.top()).call("viewport"))["pageHeight"]
            if height > MAX_HEIGHT:
                return ActionOutcome(
                    f"screenshot: the first {MAX_HEIGHT:,} of {height:,} px. Scroll for the rest.", image
                )
        return ActionOutcome("screenshot", image)

    async def _box_of(self, ref: str) -> Rect | None:
        with suppress(Interrupted):
            return (await targets.by_ref(self._context, ref)).box
        step = self._context.step
        return step.box if step and step.action.ref == ref else None

    async def _refresh(self, *, thorough: bool) -> None:
        context = self._context
        try:
            await context.tabs.repair()
            self._body = await context.lines(thorough=thorough)
            self._document = context.tab.number, context.tab.commits
        except Interrupted:
            if self._document != (context.tab.number, context.tab.commits):
                self._document, self._body = None, []
        except CdpError as error:
            raise self._browser_error(error) from error
        tab, quoter = context.tab, context.quoter
        self._head = [
            self.title_line,
            *(context.tabs.listing() if len(context.tabs.open) > 1 else []),
            *(f"pdf {quoter.url(url)} (use read)" for url in context.network.framed_pdfs(tab.page)),
            *webmcp.tool_lines(tab, quoter),
        ]

    def _blocker_lines(self) -> list[str]:
        if self._context.tabs.dialogs:
            return [f"{self._context.tabs.describe_dialog()} is open: answer it with the dialog action"]
        if prompt := self._context.host.login_prompt:
            quoter = self._context.quoter
            return [
                f"{prompt.origin} {'refused the login, and ' * prompt.refused}asks for a user name and password "
                f"({quoter.line(prompt.scheme, 20)} authentication, realm {quoter.quote(prompt.realm, 80)}). "
                'Sign in with {"action":"dialog","values":["USER","{{secret:NAME}}"]}'
            ]
        return ["The page stands still until its held request is decided."] if self._context.tab.blocked else []

    async def _remarks(self, action: Action) -> list[str]:
        context = self._context
        notes = await self.save_downloads()
        if context.tabs.chooser and action.action in ("click", "press"):
            notes.append("A file picker is open: answer it with the upload action.")
        if context.network.unanswered and not (context.waits.held.is_set() or context.tabs.dialogs or notes):
            notes.append("The page is still waiting for the site: use wait if what you need is missing.")
        return notes

    def _blocked_error(self) -> ActionFailed:
        if self._context.tabs.dialogs:
            return ActionFailed(
                f"{self._context.tabs.describe_dialog()} is open. Answer it with the dialog action first."
            )
        return ActionFailed(
            "The page stands still while its request waits for approval. Act again once that is decided."
        )

    def _browser_error(self, error: CdpError) -> ActionFailed:
        reason = self._context.quoter.line(error.message.partition("\n")[0], 200)
        return ActionFailed(f"The browser could not do that ({reason}). Take a snapshot and try again.")


def _is_withdrawn(line: str, head: list[str]) -> bool:
    """Whether the tab or tool of a line is gone, and has not merely changed."""
    subject = line.split(" ", 2)[:2]
    return subject[0] != "page" and all(other.split(" ", 2)[:2] != subject for other in head)
