"""Finds the line that names a page's subject."""

from browsergate.extract.page.outline import PageOutline, TextLine


def title_line(page: PageOutline, page_title: str) -> TextLine | None:
    """The line that names the subject: of several, the one that the page's title repeats."""
    lines = [line for line in page.lines if line.live and not line.style.chrome]
    first_rank = [line for line in lines if line.style.heading == 1]
    title = page_title.lower()
    echoed = [line for line in first_rank if line.live.lower() in title]
    if not first_rank:
        echoed = [line for line in lines if 4 * len(line.live) > len(title) > 0 and line.live.lower() in title]
        echoed = [line for line in echoed if line.style.heading] or echoed
    return max(echoed, key=lambda line: len(line.live)) if echoed else next(iter(first_rank), None)
