"""Records an agent's steps, and keeps the conversation within the model's context window."""

from dataclasses import dataclass, field

from browsergate.agents.conversation import BYTES_PER_TOKEN, Turn, estimate_tokens
from browsergate.config.models import ModelSettings
from browsergate.runs.blocks import Block

_MAX_SCREENSHOTS = 8
# A desktop viewport comes to about 1,400.
_SCREENSHOT_TOKENS = 2000
_MAX_THOUGHT_CHARS = 2000
_MAX_RESULT_CHARS = 300


@dataclass
class AgentStep:
    """One reply from the model, and the result of its actions."""

    number: int
    thought: str
    actions: list[dict[str, object]] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    url: str = ""

    def add_result(self, text: str) -> None:
        self.results.append(text.partition("\n")[0][:_MAX_RESULT_CHARS])

    def __str__(self) -> str:
        words = f"{self.thought[:_MAX_THOUGHT_CHARS]} " if self.thought else ""
        return f"{self.number}. {words}[{'; '.join(self.results) or 'no action'}; then at {self.url[:200]}]"


class ContextWindow:
    """Keeps a conversation within `model.context_tokens`."""

    def __init__(self, settings: ModelSettings, overhead: int) -> None:
        self._overhead = overhead
        # The most that one step's page text, or a recap, may take.
        self._share = settings.context_tokens // 6
        self._limit = settings.context_tokens - self._share - settings.max_output_tokens
        # An upper estimate of the next request.
        self.tokens = overhead
        self._screenshots = 0

    @property
    def is_full(self) -> bool:
        return self.tokens > self._limit or self._screenshots >= _MAX_SCREENSHOTS

    def clear(self) -> None:
        self.tokens, self._screenshots = self._overhead, 0

    def add(self, *texts: str, screenshot: bool) -> None:
        self.tokens += sum(map(estimate_tokens, texts)) + screenshot * _SCREENSHOT_TOKENS
        self._screenshots += screenshot

    def count(self, turn: Turn) -> None:
        """Replaces the estimate with the provider's own count, if it gave one."""
        if turn.usage.input:
            self.tokens = turn.usage.input + turn.usage.output
        else:
            self.tokens += estimate_tokens(turn.text + repr(turn.calls))

    def cut(self, text: str, among: int = 1) -> tuple[str, str]:
        """Splits a text into what fits and the rest, when `among` texts share one step's room."""
        room = int(self._share * BYTES_PER_TOKEN / among)
        head = next(Block("text", text).cut(room, room), None)
        return (head.text, text[len(head.text) :]) if head else ("", "")

    def recap(self, steps: list[AgentStep]) -> str:
        """Returns the latest steps that fit, a line each."""
        lines: list[str] = []
        room = self._share
        for line in map(str, reversed(steps)):
            room -= estimate_tokens(line)
            if room < 0:
                break
            lines.append(line)
        return "\n".join(reversed(lines))
