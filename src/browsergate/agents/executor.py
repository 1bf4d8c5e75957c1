"""Executes a model's tool calls in the browser session, and builds the view of the page that it gets back."""

from collections.abc import Callable, Sequence

from browsergate.agents.conversation import PageView, ToolCall, ToolCallResult
from browsergate.agents.history import AgentStep, ContextWindow
from browsergate.browser.actions import Action
from browsergate.browser.session.registry import Session
from browsergate.errors import ActionFailed, FetchFailed, InvalidInput, NotFound, RenderFailed, TooLarge
from browsergate.runs.run import Run

# A model can put these right by doing something else. A refusal, a denial or a limit ends its task instead.
_RECOVERABLE = (ActionFailed, InvalidInput, NotFound, TooLarge, FetchFailed, RenderFailed)
# Otherwise one step of the budget could stand for any amount of clicking.
_MAX_ACTIONS = 20
_SKIPPED = "Not executed: an earlier action in this turn failed."


class Executor:
    def __init__(
        self, run: Run, session: Session, window: ContextWindow, redact: Callable[[str], str], *, screenshots: bool
    ) -> None:
        """`redact` removes secrets from text before it is sent to a model."""
        self._run, self._session, self._window, self._redact, self._screenshots = (
            run,
            session,
            window,
            redact,
            screenshots,
        )
        # What was last cut, and whether the model is reading its way through it.
        self._rest, self._paging = "", False
        self._visited = {"about:blank", self._document_url}

    @property
    def url(self) -> str:
        return self._session.driver.url

    @property
    def _document_url(self) -> str:
        return self.url.partition("#")[0]

    async def whole_page(self) -> PageView:
        if self._screenshots:
            return await self._screenshot_view()
        report = await self._session.act(self._run, [Action(action="snapshot")])
        if report.failure:
            raise report.failure
        rest, view = self._rest, PageView(self._truncate(report.outcomes[0].text, 1))
        if self._paging:
            self._rest = rest
        return view

    async def execute(self, calls: Sequence[ToolCall], step: AgentStep) -> tuple[list[ToolCallResult], PageView]:
        """Executes calls in order. After one fails the rest are skipped, since they assumed its success."""
        results: list[ToolCallResult] = []
        for call in calls:
            if any(result.failed for result in results):
                results.append(ToolCallResult(call.id, _SKIPPED, failed=True))
                continue
            text, failed = await self._answer(call, step)
            results.append(ToolCallResult(call.id, self._truncate(text, len(calls)), failed))
        return results, await self._screenshot_view() if self._screenshots else PageView("")

    async def _answer(self, call: ToolCall, step: AgentStep) -> tuple[str, bool]:
        self._paging = call.more
        if call.more:
            text, self._rest = self._rest, ""
            return text or "There is no more.", False
        if len(step.actions) + len(call.actions) > _MAX_ACTIONS:
            return f"Not executed: a turn may have at most {_MAX_ACTIONS} actions.", True
        if not call.actions:
            if call.invalid:
                step.add_result(call.reply)
            return call.reply, call.invalid
        step.actions += [action.model_dump(by_alias=True, exclude_defaults=True) for action in call.actions]
        report = await self._session.act(self._run, call.actions)
        texts = [outcome.text for outcome in report.outcomes] + report.problems
        texts += [report.failure.text] if report.failure else []
        for text in texts:
            step.add_result(self._redact(text))
        if step.url != self.url:
            step.url, self._rest = self.url, ""
        if report.failure and (self._session.closed or not isinstance(report.failure, _RECOVERABLE)):
            raise report.failure
        if self._document_url not in self._visited:
            self._visited.add(self._document_url)
            self._run.spend.take("pages")
        return "\n".join(texts if self._screenshots else [*texts, report.changes]), report.failure is not None

    async def _screenshot_view(self) -> PageView:
        return PageView(self._redact(f"The address is {self.url[:500]}"), await self._session.driver.screenshot())

    def _truncate(self, text: str, among: int) -> str:
        # Redacted first, since a cut could leave half of a secret.
        shown, rest = self._window.cut(self._redact(text), among)
        if not rest:
            return shown
        self._rest = rest
        return (
            f"{shown}\n[{len(rest):,} more characters were cut{'' if self._screenshots else ': call more for them'}.]"
        )
