"""A call's output, cut into parts of the size asked for. All but the first part waits in the store."""

import time
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from browsergate.runs.blocks import BYTES_A_TOKEN, Block
from browsergate.runs.reply import Reply
from browsergate.store import bodies
from browsergate.store.database import AnyRow, Store
from browsergate.store.queries import results
from browsergate.store.queries.encrypted_columns import result_label

_SPILL_BYTES = 1_000_000
# A command's reply is one part, however long it is, and a part is one row of the store.
_MAX_KEPT_BYTES = 100_000_000
_REPLY = TypeAdapter(Reply)


class Output:
    def __init__(self, store: Store, run: str, max_tokens: int | None) -> None:
        self._store, self._run = store, run
        self._size = None if max_tokens is None else int(max_tokens * BYTES_A_TOKEN)
        self._parts: dict[int, list[Block]] = {1: []}
        self._last, self._used, self._waiting = 1, 0, 0
        self._searchable = False
        self._unsent: list[Block] = []
        self._unsent_parts = 0

    @property
    def is_kept(self) -> bool:
        """Whether the first part is stored even if it is the only one."""
        return self._searchable and self._used < _MAX_KEPT_BYTES

    def keep_for_search(self) -> None:
        self._searchable = True

    @property
    def parts(self) -> int:
        return self._last

    @property
    def first(self) -> tuple[Block, ...]:
        return tuple(self._parts[1])

    def add(self, block: Block) -> None:
        if self._size is None or self._used + block.size <= self._size:
            self._append(block)
            return
        room = self._size - self._used
        if self._used and (block.size <= self._size // 2 or room < self._size // 4 or block.is_picture):
            self._turn()
            room = self._size
        for index, piece in enumerate(block.cut(room, self._size)):
            if index:
                self._turn()
            self._append(piece)

    def add_unsent(self, block: Block) -> None:
        """Keeps what went to a file in place of the reply, for `load_all`. No cursor leads to it."""
        self._unsent.append(block)
        self._waiting += len(block.text)

    async def spill(self, sealed: bool) -> None:
        """Keeps a long crawl's memory flat."""
        if self._waiting > _SPILL_BYTES:
            self._waiting = 0
            rows = self._rows(sealed, self._last - 1)
            await self._store.write(results.save_parts, rows)

    def remaining_rows(self, sealed: bool) -> list[dict[str, Any]]:
        return self._rows(sealed, self._last)

    def row(self, part: int, reply: Reply, sealed: bool) -> dict[str, Any]:
        columns = bodies.encode(self._store, _REPLY.dump_json(reply), result_label(self._run, part), sealed=sealed)
        return {"run": self._run, "part": part, "created": time.time(), **columns}

    def _rows(self, sealed: bool, up_to: int) -> list[dict[str, Any]]:
        parts = [part for part in self._parts if 1 < part <= up_to]
        replies = {
            part: Reply(tuple(self._parts.pop(part)), more=part + 1 if part < self._last else None) for part in parts
        }
        if self._unsent:
            self._unsent_parts += 1
            replies[-self._unsent_parts], self._unsent = Reply(tuple(self._unsent)), []
        return [self.row(part, reply, sealed) for part, reply in replies.items()]

    def _append(self, block: Block) -> None:
        self._parts[self._last].append(block)
        self._used += block.size
        self._waiting += len(block.text)

    def _turn(self) -> None:
        self._last += 1
        self._parts[self._last], self._used = [], 0


async def load(store: Store, run: str, part: int) -> Reply | None:
    row = await store.read(results.part, run, part)
    if row is None:
        return None
    reply = _decode(store, row)
    return replace(reply, meta={**reply.meta, "run": run})


async def load_all(store: Store, run: str) -> list[Block]:
    """The whole of a stored result: what went to its file if it has one, and otherwise every part of its reply."""
    rows = await store.read(results.parts, run)
    unsent = [row for row in reversed(rows) if row.part < 0]
    return [block for row in unsent or rows for block in _decode(store, row).blocks]


def _decode(store: Store, row: AnyRow) -> Reply:
    return _REPLY.validate_json(bodies.decode(store, row, result_label(row.run, row.part)))
