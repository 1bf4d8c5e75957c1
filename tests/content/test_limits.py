from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from browsergate.content import read
from browsergate.errors import GateError, TooLarge
from tests.content.pages import APP, URL


@pytest.mark.parametrize(
    "html",
    ["<div>" * 100_000, "<table>" + "<tr><td colspan=1000 rowspan=65534>a<td>b" * 2_000, "<br>" * 1_100_000],
    ids=["deep", "spans", "many"],
)
def test_absurd_structure_is_refused(html: str) -> None:
    with pytest.raises(TooLarge):
        read(html, URL)


def test_a_page_with_unclosed_tags_is_still_read() -> None:
    assert read("<div>line " * 700, URL).markdown.count("line") == 700


TAGS = "table tr td th pre code a sup s math mfrac select option template slot noscript svg main nav h1 li i iframe div"
ATTRIBUTES = [
    *("", "hidden", "role=table", "role=row", "role=cell", "colspan=²", "rowspan=0", "href=//[", "href=#", "id=S:0"),
    *("id=B:0", "class='math katex sig old-price linenos fa-check grid-cols-2 blob-code'", "shadowrootmode=open"),
]
OPENING = st.builds("<{} {}>".format, st.sampled_from(TAGS.split()), st.sampled_from(ATTRIBUTES))
CLOSING = st.sampled_from(TAGS.split()).map("</{}>".format)


@seed(7)
@settings(max_examples=300, deadline=None)
@given(st.lists(OPENING | CLOSING | st.sampled_from(["12", "\\(a\\)", "word " * 400, APP]) | st.text(), max_size=40))
def test_any_markup_gives_a_page_or_a_coded_error(parts: list[str]) -> None:
    with suppress(GateError):
        read("".join(parts), URL, links=True).markdown.encode()


@seed(7)
@settings(max_examples=200, deadline=None)
@given(
    st.sampled_from([b"", b"%PDF-", b"<rss>", b"\xff\xfe", b'a,"b']),
    st.binary(),
    st.sampled_from(["", "text/html", "text/csv", "text/xml", "application/pdf", "text/plain; charset=hex"]),
)
def test_any_bytes_give_a_page_or_a_coded_error(start: bytes, rest: bytes, content_type: str) -> None:
    with suppress(GateError):
        read(start + rest, URL, content_type, links=True).markdown.encode()
