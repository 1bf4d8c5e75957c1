"""Delivers extracted data: to the reply, or to the file that `saveAs` names."""

import asyncio
from collections.abc import Mapping
from typing import Any

from browsergate.runs.blocks import Block
from browsergate.runs.run import Run
from browsergate.tools.rows import Row, rows_of, with_fields
from browsergate.tools.saved_file import DATA_FORMATS, format_of, saving


class DataOutput:
    def __init__(self, run: Run, file_name: str, files_url: str | None, *, per_site: bool) -> None:
        """Checks the file's name, if there is one, before any page is read."""
        self._run, self._name, self._files_url, self._per_site = run, file_name, files_url, per_site
        self._format = format_of(file_name, DATA_FORMATS) if file_name else None

    async def deliver(self, data: Any, proof: Mapping[str, object]) -> None:
        """A JSON file holds the data as it is. The other formats hold a row for each item of its lists."""
        run = self._run
        if self._format is None:
            await run.emit(Block.json(data), Block.json(proof, pretty=False))
            return
        rows = await asyncio.to_thread(_site_rows if self._per_site else rows_of, data)
        async with saving(run, self._name, self._format, self._files_url) as file:
            if file.format == "json":
                file.add_json(data, len(rows))
            else:
                file.add_rows(rows)
            await run.emit(Block.json(data, pretty=False), send=False)
        await run.emit(Block.json({key: part for key, part in proof.items() if key != "evidence"}, pretty=False))
        run.note("Each value's evidence is kept with the run, and the console shows it.")


def _site_rows(sites: list[Row]) -> list[Row]:
    """A site that failed or gave nothing still has a row."""
    rows = []
    for site in sites:
        fields = {"site": site["url"]} | ({"error": site["error"]} if "error" in site else {})
        rows += with_fields(rows_of(site.get("data")) or [{}], fields)
    return rows
