"""The reply that the gateway returns to a transport."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from browsergate.runs.blocks import Block

# Takes how much is done, of how much, and a message.
Progress = Callable[[float, float | None, str], Awaitable[None]]


@dataclass(frozen=True)
class Reply:
    blocks: tuple[Block, ...] = ()
    notes: tuple[str, ...] = ()
    # "code: cause and next step"
    error: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    # The cursor of the next part.
    more: int | None = None
