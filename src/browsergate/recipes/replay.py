"""Does a recipe's steps in an open session. It stops at the first that it cannot be sure of."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

from browsergate import content
from browsergate.approvals.recipe_rules import RunningRecipe
from browsergate.browser.actions import Action, ActionLimits, ActionOutcome
from browsergate.browser.actions.snapshot import texts_of
from browsergate.browser.actions.waits import TargetNotReady
from browsergate.browser.session.session import Session
from browsergate.errors import ActionFailed, GateError
from browsergate.recipes.locator import ElementMatcher, Locator, TargetNotFound
from browsergate.recipes.parameters import fill, names_in
from browsergate.recipes.recipe import Recipe, RecipeStep, strings
from browsergate.runs.blocks import Block
from browsergate.runs.run import Run

_READING = ("read", "extract", "evaluate", "webmcp")
_POLL_SECONDS = 0.2
_REST_SECONDS = 3
_MAX_ENDING = 200
_LOADING = re.compile(r'\s*(?:progressbar|(?:status )?"(?:loading|please wait)\b.{0,20}")', re.IGNORECASE)


class Replay:
    def __init__(self, run: Run, session: Session, recipe: Recipe, running: RunningRecipe) -> None:
        self._run, self._session, self._recipe = run, session, recipe
        self._values, self._aliases = running.values, running.aliases
        # What the steps read, apart from anything that is only said for the caller's information.
        self.results: list[Block] = []
        self._writes_seen = 0
        self._texts_before: set[str] = set()

    async def perform(self) -> None:
        """A failure keeps its code, and says which step it ended."""
        steps, done = self._recipe.steps, 0
        while done < len(steps):
            step = steps[done]
            self._run.report(done, len(steps), step.action)
            try:
                if step.optional and (needless := await self._count_needless(steps[done:])):
                    self._run.note(f"Skipped, since the page was past it: {self._shown(step)}.")
                    done += needless
                    continue
                self._run.spend.take("steps")
                await self._do(step)
            except GateError as error:
                error.args = (f"the recipe stopped at step {done + 1} of {len(steps)}, {self._shown(step)}: {error}",)
                raise
            done += 1
        if not self.results:
            await self._report_ending()

    async def _count_needless(self, steps: Sequence[RecipeStep]) -> int:
        """How many optional steps to skip, if the page lacks the first one's target and has that of a later step."""
        deadline = self._run.clock.elapsed + ActionLimits.event
        while steps[0].target and self._run.clock.elapsed < deadline:
            await self._await_rest()
            for count, step in enumerate(steps):
                if await self._has_target(step) if step.target else not step.optional:
                    # A sign-in form is filled in whole or not at all.
                    only_clicks = all(each.action == "click" for each in steps[:count])
                    return count if only_clicks or not (step.optional or self._asks_for_password()) else 0
                if not step.optional:
                    break
        return 0

    async def _has_target(self, step: RecipeStep) -> bool:
        try:
            return bool(step.target and await self._find(step.target))
        except TargetNotFound:
            return False

    def _asks_for_password(self) -> bool:
        return any("[type=password]" in line for line in self._session.driver.lines)

    async def _do(self, step: RecipeStep) -> None:
        if step.action in _READING:
            await self._readable_page()
        elif step.action != "wait":
            self._texts_before = set(texts_of(self._session.driver.lines))
        path = urlsplit(self._session.driver.url).path
        outcome = await self._act_when_ready(step)
        if step.action == "extract":
            await self._add_extraction(json.JSONDecoder().raw_decode(outcome.text)[0])
        elif step.action in _READING:
            await self._add_result(Block("markdown" if step.action == "read" else "text", outcome.text))
        else:
            for line in outcome.text.splitlines():
                if line.startswith("Saved "):
                    await self._run.emit(Block("text", line))
        varying = [name for text in strings(step.fields) for name in names_in(text, self._values)]
        if len(varying) == len(outcome.chosen) == 1:
            self._aliases[outcome.chosen[0]] = varying[0]
        if step.writes:
            await self._check_write(step, path)

    async def _act_when_ready(self, step: RecipeStep) -> ActionOutcome:
        """A model's thinking gave the page time that a replay does not, so a missing target is waited for."""
        deadline = self._run.clock.elapsed + ActionLimits.event
        while True:
            try:
                ref = await self._find(step.target) if step.target else None
                to_ref = await self._find(step.to) if step.to else None
                return await self._act(step.to_action(self._values, ref, to_ref))
            except (TargetNotFound, TargetNotReady) as problem:
                if self._run.clock.elapsed > deadline:
                    reason = str(problem).rstrip(".")
                    raise ActionFailed(f"{reason}. That step was not done, and those before it were.") from None
            await self._session.pause(self._run, _POLL_SECONDS)

    async def _find(self, locator: Locator) -> str:
        matcher = ElementMatcher(locator, self._values)
        named = await self._session.elements(self._run, locator.role, matcher.has_name)
        element = matcher.choose(named, texts_of(self._session.driver.lines))
        varying = {name for text in locator.texts for name in names_in(text, self._values)}
        if element.value and len(varying) == 1:
            self._aliases[element.value] = varying.pop()
        return element.ref

    async def _act(self, action: Action) -> ActionOutcome:
        report = await self._session.act(self._run, [action])
        for failure in report.failed_requests:
            self._run.note(failure)
        if report.failure:
            raise report.failure
        return report.outcomes[0]

    async def _check_write(self, step: RecipeStep, path_before: str) -> None:
        session, driver = self._session, self._session.driver
        if not await self._eventually(lambda: session.writes_sent > self._writes_seen, ActionLimits.event):
            raise ActionFailed("the page sent nothing, where it had sent a write. It may show what it did not accept.")
        self._writes_seen = session.writes_sent
        if not await self._eventually(lambda: not driver.network.awaits_write, ActionLimits.navigation):
            self._run.note(f"The site had not answered a write after {ActionLimits.navigation:g} s.")
        if refused := driver.network.refused_writes:
            raise ActionFailed(f"{refused[0]}.")
        if step.navigates and not await self._eventually(
            lambda: urlsplit(driver.url).path != path_before, ActionLimits.event
        ):
            raise ActionFailed("the write was sent, but the page stayed where it had gone on. It may show an error.")

    async def _eventually(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = self._run.clock.elapsed + seconds
        while not condition() and self._run.clock.elapsed < deadline:
            await self._session.pause(self._run, _POLL_SECONDS)
        return condition()

    async def _await_rest(self) -> None:
        """Waits until the page has stopped changing, and for longer while it says that it is loading."""
        driver, started = self._session.driver, self._run.clock.elapsed
        seen = None
        while self._run.clock.elapsed - started < (ActionLimits.event if self._is_loading() else _REST_SECONDS):
            if seen == driver.lines and not driver.network.unanswered and not self._is_loading():
                return
            seen = driver.lines
            await self._session.pause(self._run, _POLL_SECONDS)

    def _is_loading(self) -> bool:
        return any(_LOADING.fullmatch(line) for line in self._session.driver.lines)

    async def _readable_page(self) -> content.Page:
        """An error page or a login form must not pass for the data, nor for a change in it."""
        driver = self._session.driver
        await self._await_rest()
        if (status := driver.network.page_status(driver.url)) >= 400:
            raise ActionFailed(f"the site answered {status} for {driver.url}, so there is nothing to read.")
        page = await self._session.page()
        if page.wall:
            raise ActionFailed(f"{driver.url} shows a {page.wall.kind} wall in place of its content.")
        if self._is_loading():
            self._run.note("The page still said that it was loading when it was read.")
        return page

    async def _report_ending(self) -> None:
        """For a recipe with no reading step: the page that it leads to, or what its last step brought up."""
        if any(event["event"] == "download" for event in self._run.trail.events):
            return
        if not any(step.writes and not step.optional for step in self._recipe.steps):
            await self._add_result(Block("markdown", (await self._readable_page()).markdown or "The page is empty."))
            return
        await self._await_rest()
        driver = self._session.driver
        text_lines = [line for line in driver.lines if "[ref=" not in line]
        messages = [line for line in text_lines if line.lstrip().startswith(("alert", "status"))]
        texts = [text for text in texts_of([*messages, *text_lines]) if text not in self._texts_before]
        # A text that names a value of this run is the likeliest to be the confirmation.
        texts.sort(key=lambda text: not any(value in text for value in self._values.values()))
        new = " | ".join(dict.fromkeys(texts))
        await self._run.emit(
            Block("text", f"{driver.title_line}\n{new[:_MAX_ENDING]}{'…' * (len(new) > _MAX_ENDING)}".strip())
        )

    async def _add_extraction(self, extraction: dict[str, Any]) -> None:
        """The evidence stays in the run's record."""
        await self._add_result(Block.json(extraction["data"], pretty=False))
        if missing := [each["pointer"] or "the answer" for each in extraction["missing"]]:
            self._run.note(f"Not found: {', '.join(missing[:10])}.")

    async def _add_result(self, block: Block) -> None:
        self.results.append(Block(block.kind, self._run.scope.redactor.scrub(block.text)))
        await self._run.emit(block)

    def _shown(self, step: RecipeStep) -> str:
        return fill(str(step), {name: self._values[name] for name, kept in self._recipe.parameters.items() if kept})
