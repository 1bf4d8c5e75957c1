"""The tools that follow a run: read_result and cancel_run."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from pydantic import ConfigDict, Field

from browsergate.errors import BY_CODE, InvalidInput, NotFound
from browsergate.runs.blocks import BYTES_A_TOKEN, Block
from browsergate.runs.reply import Reply
from browsergate.tools.formats import UNTRUSTED
from browsergate.tools.tool import DEFAULT_MAX_TOKENS, Arguments, Tool

if TYPE_CHECKING:
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services

_WAIT_SECONDS = 10
_NO_PASSAGE = "No passage of that result bears on the query."


class RunId(Arguments):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    id: str = Field(max_length=64, pattern=r"^[\w-]+$")

    def reply_tokens(self) -> None:
        """Parts were cut to size when they were made."""


class ReadResult(RunId):
    cursor: str = Field("1", max_length=9)
    query: str | None = Field(None, description="Return only the passages that bear on this")


async def read_result(arguments: ReadResult, run: Run, services: Services) -> None:
    from browsergate.runs.run_status import follow

    cursor = arguments.cursor or "1"
    if not cursor.isdecimal():
        raise InvalidInput(f"{cursor!r} is not a cursor. Use the one in the last reply's notes.")
    query = (arguments.query or "").strip()
    if query and int(cursor) != 1:
        raise InvalidInput("a query searches the whole result. Leave out the cursor, or the query.")
    reply = await follow(run.repositories, run.principal, arguments.id, _WAIT_SECONDS, int(cursor))
    if query and "state" not in reply.meta and (reply.blocks or not reply.error):
        reply = await _search(run, reply, query)
    run.trail.meta |= reply.meta
    await run.emit(*reply.blocks)
    # A run's own notes are kept with its first part only.
    if int(cursor) > 1:
        run.note(UNTRUSTED)
    for note in reply.notes:
        run.note(note)
    if reply.error:
        code, _, message = reply.error.partition(": ")
        # It was redacted when it was stored, apart from a person's own words.
        run.scope.redactor.spare(message)
        raise BY_CODE[code](message)


async def _search(run: Run, first: Reply, query: str) -> Reply:
    """Searches the result whose first part this is. The notes on what that result lacks are repeated."""
    from browsergate.runs.output import load_all
    from browsergate.tools.result_search import search_result

    id = first.meta["run"]
    blocks = await load_all(run.repositories.store, id)
    if not blocks:
        raise NotFound(f"{id} has no stored result: its reply was given whole, or is no longer kept. Read it again.")
    found, total = await asyncio.to_thread(search_result, blocks, query)
    shown: list[Block] = []
    room = DEFAULT_MAX_TOKENS * BYTES_A_TOKEN
    for block in found:
        if shown and block.size > room:
            break
        shown.append(next(block.cut(int(room), int(room))))
        room -= block.size
    notes = [f"The best {len(shown)} of {total} passages that bear on the query." if shown else _NO_PASSAGE]
    if room < 0:
        notes.append("That passage is too long for a reply, and was cut.")
    notes += (note for note in first.notes if not note.startswith("There is more"))
    if first.error:
        notes.append(f"The run ended early. {first.error}")
    return Reply(tuple(shown), tuple(notes), meta={"run": id})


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
