"""read_result and cancel_run"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import ConfigDict, Field

from browsergate.errors import BY_CODE, InvalidInput
from browsergate.runs.blocks import Block
from browsergate.tools.formats import UNTRUSTED
from browsergate.tools.tool import Arguments, Tool

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services

_WAIT_SECONDS = 10


class RunId(Arguments):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    id: str = Field(max_length=64, pattern=r"^[\w-]+$")

    def reply_tokens(self) -> None:
        """Parts were cut to size when they were made."""


class ReadResult(RunId):
    cursor: str = Field("1", max_length=9)


async def read_result(arguments: ReadResult, run: Run, services: Services) -> None:
    from browsergate.runs.run_status import follow

    cursor = arguments.cursor or "1"
    if not cursor.isdecimal():
        raise InvalidInput(f"{cursor!r} is not a cursor. Use the one in the last reply's notes.")
    reply = await follow(run.repositories, run.principal, arguments.id, _WAIT_SECONDS, int(cursor))
    run.trail.meta |= reply.meta
    await run.emit(*reply.blocks)
    # A run's own notes are kept with its first part only.
    if int(cursor) > 1:
        run.note(UNTRUSTED)
    for note in reply.notes:
        run.note(note)
    if reply.error:
        code, _, message = reply.error.partition(": ")
        raise BY_CODE[code](message)


async def cancel_run(arguments: RunId, run: Run, services: Services) -> None:
    from browsergate.runs.run_status import cancel

    await run.emit(Block("text", await cancel(run.repositories, run.principal, arguments.id)))


READ_RESULT = Tool(
    "read_result",
    "The next part of a long result, or the state or result of a running job or pending approval.",
    ReadResult,
    read_result,
    read_only=True,
    follows=("*",),
)
CANCEL_RUN = Tool("cancel_run", "Stop a running job.", RunId, cancel_run, follows=("*",))
