"""The messages that pass between the agent loop and a model, whichever API serves the model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import ValidationError

from browsergate.browser.actions import Action
from browsergate.config.schema import describe

# Fewer than prose has, so that an estimate errs on the high side for markup, numbers and other scripts.
BYTES_PER_TOKEN = 2.5


def estimate_tokens(text: str) -> int:
    return round(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


@dataclass(frozen=True)
class TokenUsage:
    # All input tokens, including those read from or written to the cache.
    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True)
class ToolCall:
    """One tool call that a model made."""

    id: str
    actions: tuple[Action, ...] = ()
    # The answer, for a call that needs no browser or makes no sense.
    reply: str = ""
    invalid: bool = False
    # Asks for the next part of the text that was last cut.
    more: bool = False

    @classmethod
    def parse(cls, id: str, actions: Callable[[], Iterable[Mapping[str, Any]]]) -> "ToolCall":
        """Validates a model's arguments. If they are wrong, the call's reply tells the model so."""
        try:
            return cls(id, tuple(Action.model_validate(action) for action in actions()))
        except ValidationError as error:
            return cls(id, reply=f"Invalid arguments: {describe(error)}.", invalid=True)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            return cls(id, reply=f"Invalid arguments: {str(error)[:200]}.", invalid=True)


@dataclass(frozen=True)
class Turn:
    """One reply from a model. If it has no tool calls, its text is the final answer."""

    text: str
    calls: tuple[ToolCall, ...]
    usage: TokenUsage
    # It ran into the limit on output, so its calls may be incomplete.
    cut: bool = False
    # Why the provider declined to go on.
    refusal: str | None = None
    # The provider's safety checks. Answering the calls tells it that a person has accepted them.
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ToolCallResult:
    id: str
    text: str
    failed: bool = False


@dataclass(frozen=True)
class PageView:
    """The page as it is shown to a model: text, and for computer-use models a JPEG screenshot."""

    text: str
    screenshot: bytes | None = None


class Conversation(ABC):
    """The message history with one model.

    It is only appended to or restarted, because providers reject replayed reasoning once an earlier turn is edited.
    """

    uses_screenshots: ClassVar[bool]
    # What the instructions and tool definitions add to every request, in tokens.
    overhead: ClassVar[int]
    # Whether the model reasons before it replies, which counts as output.
    thinks = True

    @abstractmethod
    def begin(self, brief: str, view: PageView) -> None:
        """Starts a new history with the task and the current page."""

    @abstractmethod
    def answer(self, results: Sequence[ToolCallResult], view: PageView, remark: str) -> None:
        """Adds a result for each tool call of the last turn, and an optional remark from the loop."""

    @abstractmethod
    async def reply(self, max_tokens: int) -> Turn:
        """Sends one request to the model. If it raises, the history is unchanged."""
