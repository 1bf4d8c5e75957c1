"""A browser session. Its calls run one at a time, and each ends only when the writes that it caused are decided."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from browsergate import content
from browsergate.browser import consent
from browsergate.browser.actions import Action, ActionLimits, ActionOutcome
from browsergate.browser.actions.driver import Driver
from browsergate.browser.actions.element_description import ElementDescription
from browsergate.browser.navigation_errors import navigation_error
from browsergate.browser.page import BrowserContext, CdpError, ContextOptions
from browsergate.browser.session.activity import Activity
from browsergate.browser.session.gate import NavigationDenied, SessionGate
from browsergate.browser.session.host import LOOKING, SessionHost
from browsergate.browser.session.page_content import content_of
from browsergate.browser.session.pending_writes import PendingWrites
from browsergate.browser.session.quiet_holds import QuietHolds
from browsergate.browser.session.recording import RecordedStep, Recording
from browsergate.browser.session.takeover import Takeover
from browsergate.browser.session.websockets import WebSocketGate
from browsergate.browser.session_browser import SessionBrowser
from browsergate.browser.storage_sync import StorageSync
from browsergate.browser.tasks import BackgroundTasks
from browsergate.errors import ActionFailed, ApprovalDenied, GateError, NotFound
from browsergate.policy.urls import Url
from browsergate.runs.files import Files, files_folder
from browsergate.runs.run import Run
from browsergate.vault.credentials import learn_credentials
from browsergate.vault.vault import Vault

log = logging.getLogger(__name__)

_LOCK_POLL_SECONDS = 0.05
_SCREENSHOT_SECONDS = 3
_STATE_SECONDS = 10
# A screenshot takes the browser longer than a click, so it waits for a pause between calls.
_PAUSE_SECONDS = 0.1
_CONSENT_REQUESTS = 3


@dataclass
class SessionReport:
    """`outcomes` has one entry for each action that was done. After a `failure` the rest were not tried."""

    outcomes: list[ActionOutcome] = field(default_factory=list)
    # How the page differs from what the caller last saw.
    changes: str = ""
    # Lines on what has gone wrong in the page since the last report.
    failed_requests: list[str] = field(default_factory=list)
    console_errors: list[str] = field(default_factory=list)
    failure: GateError | None = None

    @property
    def problems(self) -> list[str]:
        return self.failed_requests + self.console_errors


class Session:
    def __init__(self, id: str, run: Run, vault: Vault) -> None:
        self.id, self.principal, self.scope = id, run.principal, run.scope
        self.opened = self.used = time.time()
        self.driver: Driver
        # Closed in reverse when the session ends.
        self.resources = AsyncExitStack()
        self._recording = Recording(run.permit.tool, dict(run.trail.session_arguments))
        self._vault = vault
        self._activity = Activity(run)
        self._waiting = asyncio.Event()
        self._writes = PendingWrites(self._activity, self._waiting, self._capture_page)
        self._quiet = QuietHolds(self._activity, self._writes)
        self._tasks = BackgroundTasks()
        self._lock = asyncio.Lock()
        self.takeover = Takeover(self._activity, self._writes, self._lock)
        self._calls = self._writes_recorded = 0
        self._screenshot_due = True
        self._closing: asyncio.Task[None] | None = None
        self.end_reason = ""
        self._browser: SessionBrowser
        self._gate: SessionGate
        self._state: StorageSync

    @property
    def busy(self) -> bool:
        return self._lock.locked()

    @property
    def closed(self) -> bool:
        return self._closing is not None

    @property
    def writes_sent(self) -> int:
        return self._activity.writes_sent

    async def start(self, browser: SessionBrowser) -> None:
        run, scope = self._activity.run, self.scope
        self._browser = browser
        context = await browser.browser.new_context(ContextOptions(scope.device, interactive=True))
        self.resources.push_async_callback(_close_context, context)
        self._state = StorageSync(context, scope)
        await self._state.seed_storage()
        await self._state.seed_cookies()
        files = Files(files_folder(run.repositories.store.home, run.principal))
        self._gate = SessionGate(browser, context, self._activity, self._writes, self._quiet, files, self._tasks)
        sockets = WebSocketGate(self._activity, self._writes, self._quiet, self._tasks)
        context.on("socketsent", sockets.on_message)
        host = SessionHost(self._activity, self._writes, self._quiet, sockets, self._waiting, files, self._vault)
        self.driver = Driver(context, host)
        host.forms, self._gate.set_held = self.driver.forms, self.driver.network.set_held
        browser.interception.authenticate = host.http_auth.answer
        self.resources.push_async_callback(self._shut_down, context)
        await self.driver.start()
        browser.interception.gate = self._gate
        if browser.proxy and browser.socket_proxy:
            browser.proxy.bind(scope)
            browser.socket_proxy.bind(scope, sockets)

    async def load(self, run: Run, url: Url, *, accept_cookies: bool) -> None:
        """Opens the first page and answers its cookie notice."""
        self._recording.arguments["url"] = url.href
        async with self._call(run):
            try:
                await self._perform(run, Action(action="navigate", url=url.href))
            except ActionFailed as error:
                cause = str(error).partition("(net::")[2].partition(")")[0]
                raise navigation_error(url, f"net::{cause}", self._browser.proxy) if cause else error from None
            if self.scope.is_anonymous or accept_cookies:
                await self._answer_cookie_notice(run, accept_cookies)

    async def act(self, run: Run, actions: Sequence[Action]) -> SessionReport:
        report = SessionReport()
        async with self._call(run) as stale:
            try:
                for action in actions:
                    if stale and action.action not in LOOKING:
                        raise ActionFailed("A person used the page meanwhile, so this was not done. Look again.")
                    await self._perform_recorded(run, action, report.outcomes)
            except GateError as error:
                report.failure = error
            try:
                # A second look would take in changes that a caller who reads only the snapshot never sees.
                if report.failure or actions[-1].action != "snapshot":
                    report.changes = await self.driver.changes()
            except GateError as error:
                report.failure = report.failure or error
            report.failed_requests = self.driver.network.take_failures()
            report.console_errors = self.driver.network.console.take_errors()
        self._screenshot_due |= any(action.action not in LOOKING for action in actions)
        if self._screenshot_due and not self.closed:
            self._tasks.spawn(self._keep_screenshot_and_storage(run))
        return report

    async def elements(self, run: Run, role: str, has_name: Callable[[str], bool]) -> list[ElementDescription]:
        async with self._call(run):
            return await self.driver.elements(role, has_name)

    async def pause(self, run: Run, seconds: float) -> None:
        """Gives the page some time, asks about any write that it has begun, and looks at it again."""
        await asyncio.sleep(seconds)
        async with self._call(run):
            await self.driver.changes()

    def current_recording(self) -> Recording:
        self._record_writes()
        self._recording.taken_over = self.takeover.times_handed_back > 0
        return self._recording

    async def save_recording(self) -> None:
        """Keeps what the session did for save_recipe. A recipe's own run has nothing new to keep."""
        if self._activity.run.trail.recipe is None:
            store = self._activity.run.repositories.store
            try:
                await self.current_recording().save(store, self.principal, self.id, signed_in=self.scope.signed_in)
            except GateError as error:
                log.warning("The recording of session %s was not kept: %s", self.id, error)

    async def page(self, *, keep_tree: content.SourceHook | None = None) -> content.Page:
        """Converts the current tab's content, as a scrape would."""
        return await content_of(self._activity.run, self.driver.page, keep_tree=keep_tree)

    async def finish(self, run: Run) -> None:
        """Closes the session at its caller's request, after asking about any write that has not been put to anyone."""
        await self.takeover.keep_out(run)
        if not self.busy:
            async with self._lock:
                self._activity.run = run
                await self._writes.put_to(run, only_new=True)
                if self._waiting.is_set() and not self._writes.open:
                    with suppress(GateError):
                        await self._await_rulings(run)
                self._activity.report()
        for unsent in (*(write.preview.summary for write in self._writes.open), *self._quiet.needed):
            run.note(f"Not sent: {unsent}")
        await self.close()

    async def close(self) -> None:
        """Closes the session and drops the writes that still wait. Cancelling the caller does not stop it."""
        await asyncio.shield(self.begin_closing())

    def begin_closing(self, reason: str = "") -> asyncio.Task[None]:
        """`reason` finishes the sentence "the session has ended", for a caller who did not close it."""
        if not self._closing:
            self.end_reason = reason
        self._closing = self._closing or asyncio.create_task(self.resources.aclose())
        return self._closing

    @asynccontextmanager
    async def _call(self, run: Run) -> AsyncIterator[bool]:
        """Yields whether a person used the page while the call waited for its turn."""
        handed_back = self.takeover.times_handed_back
        await self._acquire_lock(run)
        try:
            if self.closed:
                raise ended(self.id, self.end_reason)
            self._activity.run, self._calls = run, self._calls + 1
            run.climb("browser")
            await self._vault.checkpoint(self.scope)
            await self._await_rulings(run)
            await self._learn_tokens()
            yield self.takeover.times_handed_back != handed_back
            await self._vault.checkpoint(self.scope)
        except asyncio.CancelledError:
            await self._writes.withdraw_all("the call was cancelled")
            raise
        finally:
            self._activity.end_action()
            self._activity.report()
            self._quiet.report()
            self.used = time.time()
            self._lock.release()

    async def _acquire_lock(self, run: Run) -> None:
        """While an earlier call waits for a person, this one asks the same question, and shares a denial."""
        while self._lock.locked():
            if await self.takeover.keep_out(run):
                continue
            earlier = self._activity.run
            held = next((each for each in earlier.trail.waiting_for if not each.ruling.done()), None)
            if held is None:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOCK_POLL_SECONDS):
                        await self._lock.acquire()
                    return
            elif (ruling := await run.ask(held)).state in ("denied", "expired"):
                summary = held.approval.question.summary
                raise ApprovalDenied(f"{summary} was {ruling}. Nothing was sent, and this call's actions were not run.")
        await self._lock.acquire()

    async def _perform_recorded(self, run: Run, action: Action, outcomes: list[ActionOutcome]) -> None:
        path, first = urlsplit(self.driver.url).path, len(outcomes)
        self._record_writes()
        try:
            await self._perform(run, action, outcomes)
        except GateError:
            # The step is dropped, and its writes are not those of the step before it.
            self._writes_recorded = self.writes_sent
            raise
        outcome, step = outcomes[min(first, len(outcomes) - 1)], self._activity.step
        recorded = RecordedStep(
            action,
            step.description if step and step.action is action else action.action,
            outcome.target,
            outcome.to,
            outcome.typed_password,
            navigated=urlsplit(self.driver.url).path != path,
        )
        self._recording.add(recorded)
        self._record_writes()

    def _record_writes(self) -> None:
        """Puts new writes down to the last step, also those that a page sends some time after it."""
        if self.writes_sent > self._writes_recorded:
            self._writes_recorded = self.writes_sent
            self._recording.mark_write(rejected=bool(self.driver.network.refused_writes))

    async def _perform(self, run: Run, action: Action, outcomes: list[ActionOutcome] | None = None) -> None:
        activity, outcomes = self._activity, [] if outcomes is None else outcomes
        profile = self._vault.attached(self.scope)
        if profile and not profile.sites and action.action == "navigate":
            await self._vault.widen(run, Url.parse(action.url or "").site)
        activity.acting, activity.failure = True, None
        try:
            try:
                outcome = await self._perform_across_holds(run, action)
            except ActionFailed:
                await self._await_rulings(run)
                if not activity.failure:
                    raise
            else:
                saved = await self._await_rulings(run)
                outcomes.append(replace(outcome, text="\n".join([outcome.text, *saved])))
        finally:
            activity.end_action()
        await self._learn_tokens()
        if self.closed:
            raise ActionFailed("The session was closed meanwhile. Nothing that was waiting has been sent.")
        failure = activity.failure
        if isinstance(failure, NavigationDenied) and await self._add_site_to_profile(run, failure):
            await self._perform(run, Action(action="navigate", url=failure.url.href), outcomes)
        elif failure:
            raise failure

    async def _perform_across_holds(self, run: Run, action: Action) -> ActionOutcome:
        """A wait for text goes on once a write that interrupted it has been decided."""
        deadline = run.clock.elapsed + (ActionLimits.event if action.seconds is None else action.seconds)
        outcome = await self.driver.perform(action)
        while outcome.cut_short and action.action == "wait" and run.clock.elapsed < deadline:
            await self._await_rulings(run, save=False)
            if self._activity.failure or self.closed:
                break
            left = round(max(deadline - run.clock.elapsed, 0.1), 1)
            outcome = await self.driver.perform(action.model_copy(update={"seconds": left}))
        return outcome

    async def _add_site_to_profile(self, run: Run, refusal: NavigationDenied) -> bool:
        """A site may send its visitor to a sign-in provider, which a person can add to the profile."""
        url = refusal.url
        if refusal.decision.rule != "confinement" or url.href != self.scope.redactor.scrub(url.href):
            return False
        await self._vault.widen(run, url.site)
        self.scope.blocked.pop(str(url.site), None)
        return self.scope.judge(url.site).allowed

    async def _await_rulings(self, run: Run, *, save: bool = True) -> list[str]:
        """Puts every waiting write to a person, and lets the page go on. Returns lines for files that it then saved."""
        saved: list[str] = []
        while not self.closed:
            await self._gate.caught_up()
            self._quiet.ask_if_only_write()
            await self._writes.put_to(run)
            if not self._waiting.is_set() or self.closed:
                break
            self._waiting.clear()
            await self.driver.settle()
            saved += await self.driver.save_downloads() if save else []
            # A page that answers each denial with another write must not keep the call.
            if self._activity.failure or not self._activity.acting:
                break
        return saved

    async def _answer_cookie_notice(self, run: Run, accept: bool) -> None:
        frame = await consent.asking_frame(self.driver.page)
        if frame is None:
            return
        self._activity.consent_requests = _CONSENT_REQUESTS if self.scope.is_anonymous else 0
        try:
            given = await consent.answer(frame, accept=accept)
            await self.driver.settle()
            await self._await_rulings(run)
        finally:
            self._activity.consent_requests = 0
        if given != "unanswered":
            run.note(f"Its cookie notice was {given}.")

    async def _capture_page(self, *, marked: bool = True) -> tuple[str, str | None]:
        run, step = self._activity.run, self._activity.step
        with suppress(GateError, CdpError, TimeoutError):
            screenshot = await asyncio.wait_for(
                self.driver.screenshot(step.box if step and marked else None), _SCREENSHOT_SECONDS
            )
            return self.driver.url, await run.keep(screenshot, "image/jpeg")
        return self.driver.url, None

    async def _keep_screenshot_and_storage(self, run: Run) -> None:
        calls, step = self._calls, self._activity.step
        await asyncio.sleep(_PAUSE_SECONDS)
        if self._calls != calls or self.closed or self._activity.person:
            return
        self._screenshot_due = False
        page, screenshot = await self._capture_page(marked=step is not None and step.frame_url == self.driver.url)
        if screenshot:
            await run.audit("picture", session=self.id, sha256=screenshot, page=page, after=step and step.description)
        if self.scope.signed_in:
            await asyncio.wait_for(self._state.save_storage(), _STATE_SECONDS)
            await self._vault.checkpoint(self.scope)

    async def _learn_tokens(self) -> None:
        """Takes up the cookies that the site has set, before anything that the page shows is looked at."""
        if self.scope.signed_in and not self.closed:
            with suppress(CdpError, TimeoutError):
                await asyncio.wait_for(self._state.save_cookies(), _STATE_SECONDS)
            self.driver.hide_tokens(learn_credentials(self.scope))

    async def _shut_down(self, context: BrowserContext) -> None:
        self._browser.cut()
        try:
            await self._writes.withdraw_all("the session was closed")
        finally:
            await self._tasks.cancel()
            await self.driver.close()
        if self._vault.attached(self.scope):
            with suppress(CdpError, TimeoutError):
                async with asyncio.timeout(_STATE_SECONDS):
                    await self._state.save_cookies()
                    # A page with a dialog open, or a script that never ends, would not give up its storage.
                    await asyncio.gather(*(page.close() for page in context.pages))
                    await self._state.save_storage()


async def _close_context(context: BrowserContext) -> None:
    with suppress(CdpError, TimeoutError):
        await asyncio.wait_for(context.close(), _STATE_SECONDS)


def ended(id: str, reason: str) -> NotFound:
    return NotFound(f"session {id} has ended{reason or '. Open another with browser_open.'}")
