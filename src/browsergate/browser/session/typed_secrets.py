"""Works out what to keep from the model after a person has typed during a take-over."""

import re

from browsergate.browser.actions import Action
from browsergate.browser.actions.form_fields import FormReader, TypedField

_GROUPED_DIGITS = re.compile(r"\d[\d -]{10,}\d")


class TypedSecrets:
    """Goes by the values that the fields end up with, since a person corrects typos and a page reformats."""

    def __init__(self, forms: FormReader) -> None:
        self._forms = forms
        # Each field that was typed into, as last seen.
        self._fields: dict[str, TypedField] = {}
        # The keys since the last other action, and the field that got them, if it could be told.
        self._keys, self._focus = "", ""
        self._found: dict[str, None] = {}

    @property
    def secrets(self) -> list[str]:
        return list(self._found)

    async def before(self, action: Action) -> None:
        typing = action.action == "type" or (action.action == "press" and action.key not in ("Enter", "Tab", "Escape"))
        focus = await self._look(typing=typing)
        if action.action != "scroll" and (not typing or focus != self._focus):
            self.settle()
        self._focus = focus
        if action.action == "type":
            self._keys += action.text or ""
        elif action.key == "Backspace":
            self._keys = self._keys[:-1]

    async def after_key(self) -> None:
        """A page may submit its form, or replace the field, as soon as the last character is in."""
        await self._look(typing=False)

    def settle(self) -> None:
        """Takes the fields' present values as final. The keys count too, since a field may hold only bullets."""
        focused = self._fields.get(self._focus)
        texts = [each.value for each in self._fields.values() if not each.identity]
        texts += [] if focused and focused.identity else [self._keys]
        self._found |= dict.fromkeys(spelling for text in texts if text.strip() for spelling in _spellings(text))
        self._keys = ""

    async def _look(self, *, typing: bool) -> str:
        focus, fields = await self._forms.typed_fields(typing=typing)
        # A field that the page has emptied, as after a submission, keeps the value that it had.
        self._fields |= {each.key: each for each in fields if each.value or each.key not in self._fields}
        return focus or ""


def _spellings(text: str) -> list[str]:
    """A card or account number is shown with or without its spaces."""
    if not _GROUPED_DIGITS.fullmatch(text.strip()):
        return [text]
    digits = re.sub(r"\D", "", text)
    return [text, digits, *(separator.join(re.findall(r"\d{1,4}", digits)) for separator in " -")]
