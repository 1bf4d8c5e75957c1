"""Defines the question that a person is asked, and their ruling on it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from browsergate.approvals.recipe_rules import RecipeRule

# "read" is a lasting rule which says that the operation changes nothing. "recipe" lasts until its recipe is edited.
Reach = Literal["once", "session", "always", "read", "recipe"]
LASTING: tuple[Reach, ...] = ("always", "read", "recipe")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Question:
    # One line, such as "POST https://shop.example/orders".
    summary: str
    fields: tuple[tuple[str, str], ...] = ()
    # The action that led to it, such as 'click button "Order"'.
    cause: str = ""
    page: str = ""
    task: str = ""
    # What the approver cannot see or should know.
    caveats: tuple[str, ...] = ()
    # Names the requests that an answer for the session, or for always, would cover. None allows neither.
    covers: str | None = None
    # A hash of the exact request, for the audit log.
    fingerprint: str = ""
    # The SHA-256 of a screenshot kept with the run.
    picture: str | None = None
    # A plain sentence that comes first: which site, which control, and what changes.
    headline: str = ""
    # `covers` is an operation. In a rule stored by an earlier release it is a method and a path.
    by_operation: bool = False
    # The person is offered to call the operation a read.
    may_be_read: bool = False
    # It comes from a signed-in session, so its values are only for the owner and for approvers.
    private: bool = False
    # What an answer for the recipe would cover, if a recipe is running.
    recipe: RecipeRule | None = None

    @property
    def extent(self) -> str:
        """How much a lasting rule made from this question covers."""
        wide = not self.by_operation and "://" in (self.covers or "") and not self.summary.startswith(("DOWN", "WEB"))
        return f"{self.covers}, and every operation at that path" if wide else self.covers or ""

    def without_values(self) -> "Question":
        """The question for someone who may know that it was asked, but not what it sends."""
        fields = tuple((name, "(hidden)") for name, _ in self.fields)
        caveats = ("Its values are shown only to the caller and to approvers.",)
        summary, page = (text.partition("?")[0] for text in (self.summary, self.page))
        return replace(self, summary=summary, page=page, fields=fields, caveats=caveats, headline="", cause="")

    def __str__(self) -> str:
        lines = [self.headline, self.summary] if self.headline else [self.summary]
        lines += [f"  {name} = {value}" for name, value in self.fields]
        labelled = ("Caused by", self.cause), ("On page", self.page), ("Task", self.task)
        lines += [f"{label}: {text}" for label, text in labelled if text]
        lines += [f"Note: {caveat}" for caveat in self.caveats]
        return "\n".join(map(one_line, lines))


@dataclass(frozen=True)
class Ruling:
    state: Literal["approved", "denied", "expired", "withdrawn"]
    by: str | None = None
    reason: str | None = None
    reach: Reach = "once"

    @property
    def approved(self) -> bool:
        return self.state == "approved"

    def __str__(self) -> str:
        return f"{self.state}{f' by {self.by}' if self.by else ''}{f': {self.reason}' if self.reason else ''}"


def one_line(text: str) -> str:
    """Escapes control characters, so that text from a page cannot start a line or drive a terminal."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)
