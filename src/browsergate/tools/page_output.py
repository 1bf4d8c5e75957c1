"""Delivers the pages of a scrape or a crawl: to the reply, or to the file that `saveAs` names."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from browsergate.errors import InvalidInput
from browsergate.runs.run import Run
from browsergate.scraping.page_read import PageRead
from browsergate.tools.formats import Formatted
from browsergate.tools.rows import Row
from browsergate.tools.saved_file import DATA_FORMATS, PICTURE_FORMATS, Format, SavedFile, format_of, saving


class PageOutput:
    def __init__(self, arguments: Formatted, run: Run, file: SavedFile | None, *, many: bool) -> None:
        self.arguments = arguments
        self._run, self._file, self._many = run, file, many

    async def add(self, reading: PageRead, markdown: str) -> None:
        """`markdown` is the page's, or the part of it that a query chose."""
        source = reading.page.url if self._many else None
        headed = f"Source: {source}\n\n{markdown}" if source else markdown
        blocks = list(self.arguments.blocks(reading, headed, source))
        file = self._file
        if file is None:
            await self._run.emit(*blocks)
            return
        texts = [block for block in blocks if not block.is_picture]
        file.unit = "page"
        if file.format in PICTURE_FORMATS:
            if not reading.picture:
                raise InvalidInput(f"{reading.page.url} is neither a web page nor a picture. Save it as .md.")
            file.add_picture(reading.picture.data)
        elif file.format == "html":
            if not reading.page.html:
                raise InvalidInput(f"{reading.page.url} is not HTML. Save it as .md.")
            file.add_text(reading.page.html)
        elif file.format == "md":
            file.add_text("\n\n".join(block.text for block in texts))
        elif file.format == "json" and not self._many:
            file.add_json(self._row(reading, markdown), 1)
        elif file.format == "csv" and not self._many and (rows := self._table(reading, markdown)):
            file.unit = "row"
            file.add_rows(rows)
        else:
            file.add_rows([self._row(reading, markdown)])
        await self._run.emit(*texts, send=False)
        if file.format not in PICTURE_FORMATS:
            await self._run.emit(*(block for block in blocks if block.is_picture))

    def _row(self, reading: PageRead, markdown: str) -> Row:
        page = reading.page
        fields = {"markdown": markdown, "html": page.html, "links": [link.url for link in page.links]}
        wanted = {name: value for name, value in fields.items() if name in self.arguments.output_format}
        return {"url": page.url, "title": page.title} | wanted

    def _table(self, reading: PageRead, markdown: str) -> list[Row]:
        """What a single page has that is worth a spreadsheet: its links if only they are wanted, or its table."""
        formats = set(self.arguments.output_format) - {"screenshot"}
        if formats == {"links"}:
            return [{"url": link.url, "text": link.text} for link in reading.page.links]
        from browsergate.tools.markdown_tables import markdown_tables

        tables = list(markdown_tables(markdown, has_markup=bool(reading.page.html))) if formats == {"markdown"} else []
        if not any(tables):
            self._run.note("The file has the page as one row. extract_structured_data turns a list into rows.")
            return []
        which = "table" if len(tables) == 1 else f"longest table of {len(tables)}"
        self._run.note(f"The file holds the page's {which}, and not the rest of the page.")
        return max(tables, key=len)


@asynccontextmanager
async def page_output(
    arguments: Formatted, run: Run, files_url: str | None, *, many: bool
) -> AsyncIterator[PageOutput]:
    """The output's own `arguments` ask for whatever its file needs, such as a screenshot for a .png."""
    if arguments.escalate_to == "agent":
        run.note("Only extract_structured_data has an agent rung, so render was the highest here.")
    if not arguments.file_name:
        yield PageOutput(arguments, run, None, many=many)
        return
    offered: tuple[Format, ...] = DATA_FORMATS if many else (*DATA_FORMATS, "html", *PICTURE_FORMATS)
    format = format_of(arguments.file_name, offered)
    if format not in DATA_FORMATS:
        needed = "html" if format == "html" else "screenshot"
        if "output_format" in arguments.model_fields_set and set(arguments.output_format) != {needed}:
            run.note(f"A .{format} file holds the page's {needed} alone, so outputFormat was not used.")
        arguments = arguments.model_copy(update={"output_format": [needed]})
    elif set(arguments.output_format) == {"screenshot"}:
        raise InvalidInput(f"a .{format} file cannot hold a screenshot. scrape_webpage saves one as .png or .jpg.")
    async with saving(run, arguments.file_name, format, files_url) as file:
        yield PageOutput(arguments, run, file, many=many)
