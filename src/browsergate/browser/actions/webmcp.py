"""The tools that a page offers through WebMCP. The browser checks nothing about their input, so we do."""

import json
from collections.abc import Iterator
from typing import Any

from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.host import ActionStep
from browsergate.browser.actions.page_text import Quoter
from browsergate.browser.actions.schema import Action
from browsergate.browser.actions.tab import Tab
from browsergate.browser.actions.waits import Interrupted
from browsergate.browser.page import Json
from browsergate.browser.page.page_tools import ToolFailed
from browsergate.errors import ActionFailed, InvalidInput

_MAX_SCHEMA_SIZE = 20_000
_MAX_REFERENCES = 2000


def tool_lines(tab: Tab, quoter: Quoter) -> list[str]:
    return [
        f"webmcp {quoter.quote(name, 128)} {quoter.quote(tool.description, 300)} "
        f"input={quoter.line(json.dumps(tool.input_schema, separators=(',', ':'), ensure_ascii=False), 1500)}"
        for name, tool in tab.page.tools.by_name.items()
    ]


async def call(context: ActionContext, action: Action) -> str:
    tab, quote = context.tab, context.quoter.quote
    if not (tool := tab.page.tools.by_name.get(action.tool or "")):
        offered = ", ".join(quote(name, 128) for name in tab.page.tools.by_name) or "none"
        raise ActionFailed(f"The page has no tool {quote(action.tool or '', 128)}. It offers: {offered}.")
    await _validate(context, tool.input_schema, action.input or {})
    name = context.quoter.line(tool.name, 128)
    await context.announce(ActionStep(action, f"call the page's tool {quote(name)}", "tool", name, frame_url=tab.url))
    await (await context.top()).call("arm")
    calling = context.waits.spawn(tab.page.tools.call(tool, action.input or {}))
    await context.waits.until(lambda: calling.done() or context.tabs.dialogs, context.limits.event)
    if not calling.done():
        if context.waits.held.is_set() or context.tabs.dialogs:
            raise Interrupted
        calling.cancel()
        raise ActionFailed(f"The tool {quote(name)} did not answer in {context.limits.event:g} s. Take a snapshot.")
    try:
        output = json.dumps(calling.result(), ensure_ascii=False)
    except ToolFailed as error:
        raise ActionFailed(f"The tool {quote(name)} failed: {quote(error.message, 500)}. Check its input.") from None
    await context.settle()
    return f"The tool {quote(name)} returned {context.quoter.line(output, 20_000)}"


async def _validate(context: ActionContext, schema: Any, given: Json) -> None:
    """Validates against the page's schema, with no network, limited references, and patterns run in the page."""
    from jsonschema import Draft202012Validator, ValidationError, validators
    from referencing import Registry

    verdicts: dict[tuple[str, str], bool] = {}
    followed = 0

    def pattern(_: Any, expression: str, instance: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(instance, str) and not verdicts.setdefault((expression, instance), True):
            yield ValidationError(f"{instance!r} does not match {expression!r}")

    def reference(validator: Any, target: str, instance: Any, parent: Any) -> Iterator[ValidationError]:
        nonlocal followed
        followed += 1
        if followed > _MAX_REFERENCES:
            raise RecursionError
        yield from Draft202012Validator.VALIDATORS["$ref"](validator, target, instance, parent)

    def problems() -> list[ValidationError]:
        keywords = {"pattern": pattern, "$ref": reference, "$dynamicRef": reference}
        checker = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
        try:
            if len(json.dumps(schema)) > _MAX_SCHEMA_SIZE:
                raise RecursionError
            return list(checker(_without_unsafe_keywords(schema), registry=Registry()).iter_errors(given))
        except Exception as error:  # A malformed schema can raise anything.
            raise ActionFailed("The tool's input schema is unusable. Use the page's own controls instead.") from error

    found = problems()
    if pairs := list(verdicts):
        verdicts.update(zip(pairs, await (await context.top()).call("matchPatterns", pairs), strict=True))
        found = problems()
    if found:
        listed = "; ".join(f"{problem.json_path}: {problem.message}" for problem in found[:3])
        raise InvalidInput(f"`input` does not fit the tool's schema: {context.quoter.line(listed, 500)}. Correct it.")


def _without_unsafe_keywords(schema: Any) -> Any:
    """Removes the keywords that would run the page's patterns here, or bring back the stock validator."""
    if isinstance(schema, list):
        return [_without_unsafe_keywords(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    dropped = {"$schema", "unevaluatedProperties", "unevaluatedItems"}
    if "patternProperties" in schema:
        dropped |= {"patternProperties", "additionalProperties"}
    return {key: _without_unsafe_keywords(value) for key, value in schema.items() if key not in dropped}
