"""Whether a list goes on beyond its page."""

import re
from dataclasses import replace
from urllib.parse import urljoin

from browsergate.content.pagination import share_shown
from browsergate.extract.candidates import Items
from browsergate.extract.language import words
from browsergate.extract.lists.records import Group
from browsergate.extract.page import ParsedPage

_MORE = re.compile(
    r"(?:load|show|view|see) more(?: (?:results|products|items|posts|jobs|events|\w+s))?|mehr laden|next(?: page)?",
    re.I,
)
_COUNT = re.compile(
    r"(?:about |found |showing (?:all )?|total:? )?(\d[\d,]{0,11})\+? (?:total |search |matching )?"
    r"(?:results|matches|products|items|entries|records|listings|jobs|ergebnisse|treffer|résultats|resultados)"
    r"(?: found| in total| total)?(?: for .*)?[.:]?",
    re.I,
)
_RANGE = re.compile(r"\d+ ?(?:[-–]|to) ?\d")
_NEXT_KEYS = ({"next"}, {"next", "page"}, {"next", "url"}, {"next", "link"}, {"next", "page", "url"})
_MORE_KEYS = ({"has", "more"}, {"has", "next"}, {"has", "next", "page"}, {"next", "cursor"}, {"next", "page", "token"})


def with_paging(page: ParsedPage, items: Items, group: Group | None = None) -> Items:
    """The list with its next page, or with another sign that it goes on. `group` has its records, if they are known."""
    lines = page.outline.lines if page.json is None else []
    near = [*lines[max(group.start - 40, 0) : group.start], *lines[group.end : group.end + 6]] if group else lines
    counts = (_COUNT.fullmatch(line.live) for line in near if not (line.style.control or line.style.chrome))
    # Several counts are those of filters or categories.
    totals = {int(match[1].replace(",", "")) for match in counts if match}
    if len(totals) == 1 and max(totals) > len(group.records if group else items.items):
        items = replace(items, total=max(totals))
    link, sign = _json_paging(page.json) if page.json is not None else (page.page.next_page or "", "")
    if link.startswith(("http://", "https://", "/")):
        return replace(
            items, next_page=urljoin(page.source.url, link), more="the list has a next page, which was not read"
        )
    if not sign and page.json is None:
        sign = _shown_sign(page, group.end if group else 0)
    return replace(items, more=f"the list seems to go on: the page says {sign!r}") if sign else items


def _shown_sign(page: ParsedPage, end: int) -> str:
    lines = page.outline.lines
    for line in lines[end : end + 6] if end else ():
        if line.style.control and not line.style.disabled and _MORE.fullmatch(line.live.strip(" +›»→.…")):
            return line.live
    # A line that opens with a range, as "1-18 of 413 people" does, needs no verb.
    short = (line.live for line in lines if len(line.live) < 80 and " of " in line.live)
    return next((text for text in short if share_shown(f"Showing {text}" if _RANGE.match(text) else text)), "")


def _json_paging(value: object, depth: int = 0) -> tuple[str, str]:
    """The address of a JSON page's next page, and any member that says that there is one."""
    sign = ""
    for key, part in value.items() if isinstance(value, dict) and depth < 3 else ():
        said = set(words(key))
        link, inner = _json_paging(part, depth + 1)
        if link or (said in _NEXT_KEYS and isinstance(part, str) and part.startswith(("http", "/"))):
            return link or part, ""
        sign = sign or inner or (key if part and said in (*_NEXT_KEYS, *_MORE_KEYS) else "")
    return "", sign
