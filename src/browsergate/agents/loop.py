"""The agent loop: ask the model, execute its tool calls, and show it the page."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from browsergate.agents.conversation import Conversation, PageView, ToolCallResult, Turn
from browsergate.agents.executor import Executor
from browsergate.agents.history import AgentStep, ContextWindow
from browsergate.agents.loop_detection import LoopDetector
from browsergate.agents.metering import ModelMeter
from browsergate.approvals.questions import Question, one_line
from browsergate.browser.session.registry import Session
from browsergate.errors import AgentFailed, BudgetExceeded
from browsergate.policy.grants import EVERY_SITE
from browsergate.policy.urls import Url
from browsergate.runs.run import Run

_LAST_STEP = "This is your last step. Answer now with what you have found, and say what is not done."
_TAKE_NOTES = "After this step, earlier pages drop out of the conversation. As you act, say all that you must remember."
_UNUSABLE = "Your last reply was empty or too long. Reply briefly."


@dataclass(frozen=True)
class AgentTask:
    text: str
    max_steps: int
    start: Url | None = None
    accept_cookies: bool = False
    # Called before each step. True ends the task without another request to the model.
    is_done: Callable[[Session], Awaitable[bool]] | None = None


class AgentLoop:
    def __init__(
        self,
        run: Run,
        task: AgentTask,
        conversation: Conversation,
        meter: ModelMeter,
        session: Session,
        steps: list[AgentStep],
    ) -> None:
        """Each step is added to `steps` as it begins, so a task that is cut short can still be reported."""
        self._run, self._task, self._conversation, self._meter = run, task, conversation, meter
        self._session, self._steps = session, steps
        self._window = ContextWindow(meter.endpoint.settings, conversation.overhead)
        self._executor = Executor(run, session, self._window, meter.redact, screenshots=conversation.uses_screenshots)
        self._loop_detector = LoopDetector()
        # The model has been told that its next step is the last of this conversation.
        self._restart_next = False

    async def run(self) -> str:
        await self._begin()
        while not (self._task.is_done and await self._task.is_done(self._session)):
            turn, step = await self._ask()
            if turn.text.strip() and not turn.calls:
                if turn.cut:
                    self._run.note("The answer was cut short at model.max_output_tokens.")
                return turn.text
            if turn.cut or not turn.calls:
                self._loop_detector.check((), (), PageView(""))
                await self._begin(_UNUSABLE)
                continue
            await self._confirm(turn)
            results, view = await self._executor.execute(turn.calls, step)
            await self._show(results, view, self._loop_detector.check(turn.calls, results, view))
        return ""

    @property
    def _steps_left(self) -> float:
        return min(self._task.max_steps - len(self._steps), self._run.spend.left("steps"))

    async def _ask(self) -> tuple[Turn, AgentStep]:
        run, number = self._run, len(self._steps) + 1
        if number > self._task.max_steps:
            raise BudgetExceeded(f"the agent reached maxSteps = {self._task.max_steps}. Raise it, or ask for less.")
        run.spend.take("steps")
        turn = await self._meter.ask(self._conversation.reply, self._window.tokens, thinks=self._conversation.thinks)
        self._window.count(turn)
        self._steps.append(step := AgentStep(number, turn.text, url=self._executor.url))
        # The model's words stay out of the audit log: they may repeat a page that was read with a profile.
        names = [action.action for call in turn.calls for action in call.actions]
        run.record("step", number=number, url=step.url, actions=names[:50])
        run.report(number, self._task.max_steps, f"{', '.join(names[:5]) or 'looking'} at {step.url}")
        if turn.refusal:
            raise AgentFailed(f"the model's provider would not go on: {one_line(turn.refusal[:300])}")
        return turn, step

    async def _confirm(self, turn: Turn) -> None:
        if not turn.warnings:
            return
        question = Question(
            "Going on past a safety check of the model's provider",
            cause=", ".join(action.action for call in turn.calls for action in call.actions)[:300],
            page=self._executor.url,
            task=self._task.text[:500],
            caveats=tuple(warning[:500] for warning in turn.warnings),
            picture=await self._run.keep(await self._session.driver.screenshot(), "image/jpeg"),
        )
        await self._run.confirm(question)

    async def _show(self, results: list[ToolCallResult], view: PageView, warning: str) -> None:
        texts = [result.text for result in results]
        if self._restart_next:
            # The page is about to be shown whole, but what the last calls gave back would be lost.
            return await self._begin("\n".join(["Your last step gave:", "<page>", *texts, "</page>", warning]))
        self._window.add(*texts, view.text, screenshot=view.screenshot is not None)
        self._restart_next = self._window.is_full
        self._conversation.answer(results, view, self._remark(warning, _TAKE_NOTES if self._restart_next else ""))
        return None

    async def _begin(self, remark: str = "") -> None:
        view, recap = await self._executor.whole_page(), self._window.recap(self._steps)
        parts = [f"The task: {self._task.text}", self._sites(), recap and f"Your steps so far:\n{recap}"]
        brief = self._meter.redact("\n\n".join(filter(None, [*parts, self._remark(remark)])))
        self._window.clear()
        self._window.add(brief, view.text, screenshot=view.screenshot is not None)
        self._conversation.begin(brief, view)
        self._restart_next = False

    def _remark(self, *remarks: str) -> str:
        return "\n".join(filter(None, [*remarks, _LAST_STEP if self._steps and self._steps_left == 1 else ""]))

    def _sites(self) -> str:
        """Tells the model beforehand which sites it may open, because a refusal ends the task."""
        terms = self._run.permit.terms[0]
        granted = () if terms.grant.domains == EVERY_SITE else (*terms.grant.domains, *terms.opened.sites)
        sites = next(iter(self._run.scope.confinements.values()), granted)
        return f"You may open only these sites: {', '.join(map(str, sites[:50]))}" if sites else ""
