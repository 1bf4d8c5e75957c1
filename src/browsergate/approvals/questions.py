"""What a person is asked, and what they answer."""

import re
from dataclasses import dataclass
from typing import Literal

Reach = Literal["once", "session", "always"]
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
    # Of the exact request, for the audit log.
    fingerprint: str = ""
    # The SHA-256 of a picture kept with the run.
    picture: str | None = None

    def __str__(self) -> str:
        lines = [self.summary, *(f"  {name} = {value}" for name, value in self.fields)]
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
    """Text from a page, made unable to start a line of its own or to drive a terminal."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)
