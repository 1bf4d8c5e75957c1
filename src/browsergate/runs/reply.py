"""What a door gets back from the gateway."""

from dataclasses import dataclass, field
from typing import Any

from browsergate.runs.blocks import Block


@dataclass(frozen=True)
class Reply:
    blocks: tuple[Block, ...] = ()
    notes: tuple[str, ...] = ()
    # "code: cause and next step"
    error: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    # The cursor of the next part.
    more: int | None = None
