"""Pages from which the scorer learns lists of places. The corpus has only two, so most are real pages without one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.extraction.labelled_pages import LabelledPage, by_id, index, labelled, written
from tests.extract import layouts

# Model-labelled: these pages name places where a service is offered, so neither a list nor none would be wrong.
ARGUABLE = {"0148", "0194", "0242", "0247", "0266", "0302", "0710", "1056", "2111", "2849", "4913", "4926", "4931"}
ARGUABLE |= {"4933", "4937", "4941", "4947", "4948", "4950", "4965", "appknox", "foxglove", "pcrdp", "plausible"}
SCHEMA = {"properties": {"regions": {"items": {"type": "string"}}}}
# The corpus's way to say that any item is wrong.
NONE = {"regions": [{"name": ["no such region"], "optional": True}]}


def pages_without_regions(corpus: Path) -> list[LabelledPage]:
    """The corpus's pricing, service and documentation pages, which are full of lists of other things."""
    pages = [page for page in labelled(corpus, "pricing") if "plans" in page.expected and page.site not in ARGUABLE]
    pages = [replace(page, schema=SCHEMA, expected=NONE) for page in pages]
    for page_id, row in index(corpus).items():
        if row["type"] in ("service", "documentation") and page_id not in ARGUABLE:
            file = corpus / f"pages/{page_id}.html.gz"
            pages.append(LabelledPage(*by_id(corpus, page_id), SCHEMA, NONE, file=file))
    return pages


def pages_with_regions(hosts: list[LabelledPage]) -> Iterator[LabelledPage]:
    """Real pages with a written list of regions put in before their last section."""
    lists = [(html, layouts.REGIONS) for html in layouts.REGION_LAYOUTS.values()]
    lists += [(html, names) for html, names in layouts.REGION_SECTIONS.values() for _ in range(4)]
    hosts = [page for page in hosts if page.file and page.file.stat().st_size < 30_000 and "<h2" in page.html]
    for at, ((section, names), host) in enumerate(zip(lists, hosts, strict=False)):
        before, heading, after = host.html.rpartition("<h2")
        page = written(f"{before}<section>{section}</section>{heading}{after}", "/regions" if at % 2 else "/")
        # A section that lands in a menu or a hidden panel is not on the page.
        if any(names[0].split("|")[0] in line.live and not line.style.chrome for line in page.outline.lines):
            yield replace(host, page=page, expected={"regions": [{"name": name.split("|")} for name in names]})
