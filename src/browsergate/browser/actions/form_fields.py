"""Reads the page's form fields for the session, which names them in its questions and masks what a person types."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from browsergate.browser.actions.action_context import ActionContext
from browsergate.browser.actions.waits import DocumentGone, Interrupted
from browsergate.errors import ActionFailed


@dataclass(frozen=True)
class FormField:
    # Identifies the element, for as long as its document lasts.
    key: str
    # Its `name` attribute.
    name: str
    label: str
    kind: Literal["text", "hidden", "select", "checkbox", "radio"]
    # What the form would send. Empty for a box that is not ticked.
    value: str
    # What the page shows for that value, where it shows something else.
    text: str | None
    secret: bool

    @property
    def shown(self) -> str:
        return self.value if self.text is None else self.text


@dataclass(frozen=True)
class TypedField:
    """A field that a person has typed into."""

    key: str
    value: str
    # It takes a user name, an e-mail address or a search term.
    identity: bool


class FormReader:
    """Nothing here fails: a frame that does not answer only leaves its fields out."""

    def __init__(self, context: ActionContext) -> None:
        self._context = context

    async def fields(self, frame_url: str) -> list[FormField]:
        """Those of the top frame, and of the other frames too if `frame_url` is one of theirs."""
        in_frames, at_aim = frame_url != self._context.tab.url, self._context.notes.form_fields
        found = [at_aim] if at_aim and not in_frames else await self._call("formFields", in_frames=in_frames)
        return [FormField(**each) for fields in found for each in json.loads(fields)]

    async def typed_fields(self, *, typing: bool) -> tuple[str | None, list[TypedField]]:
        """The key of the field that has the focus, if a person is `typing`, and all that they have typed into."""
        found = await self._call("typedFields", typing)
        focus = next((each["focus"] for each in found if each["focus"]), None)
        return focus, [TypedField(**field) for each in found for field in each["fields"]]

    async def conceal_typed(self, values: Sequence[str]) -> None:
        """Hides the fields that a person has typed into, and any other that holds one of these values."""
        for world_values in ([], list(values)):
            # The values go only to the top frame, since another site's frame must not learn them.
            await self._call("concealTyped", world_values, in_frames=not world_values)

    async def _call(self, name: str, *arguments: object, in_frames: bool = True) -> list[Any]:
        answers = []
        with suppress(ActionFailed, Interrupted, DocumentGone):
            for world in await self._context.worlds() if in_frames else [await self._context.top()]:
                with suppress(DocumentGone):
                    answers.append(await world.call(name, *arguments))
        return answers
