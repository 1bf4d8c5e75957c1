import pickle

import pytest

from browsergate.content import Link, read
from browsergate.errors import FetchFailed
from tests.content.pages import PROSE, URL, site


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("<p>café €5".encode("cp1252"), "text/html; charset=iso-8859-1"),
        ("<meta charset=windows-1252><p>café €5".encode("cp1252"), "text/html"),
        ("<p>café €5".encode("cp1252"), "text/html"),
        ("<p>café €5".encode(), "text/html"),
        ("<p>café €5".encode("utf-16"), "text/html"),
        ("<!DOCTYPE html><p>café €5".encode(), ""),
    ],
)
def test_bytes_are_decoded_as_a_browser_would(body: bytes, content_type: str) -> None:
    assert read(body, URL, content_type).markdown == "café €5"


@pytest.mark.parametrize(
    ("text", "content_type"),
    [("# Set-up\n\n    pair <serial> *now*\n", "text/markdown"), ('{"fee": 1.10, "a": "<b>"}', "application/ld+json")],
)
def test_text_and_json_come_back_unchanged(text: str, content_type: str) -> None:
    assert read(text.encode(), URL, content_type).markdown == text


def test_a_links_query_is_in_the_pages_encoding_and_its_path_in_utf_8() -> None:
    body = "<p><a href='/я?q=я&#9731;'>find</a>".encode("cp1251")
    found = read(body, URL, "text/html; charset=windows-1251", links=True)
    target = "https://harbour.example/%D1%8F?q=%FF%26%239731%3B"
    assert found.links == (Link(target, "find"),) and "?q=%FF%26%239731%3B" in found.markdown


def test_links_include_the_controls_that_only_go_somewhere() -> None:
    html = """<noscript><a href=/a>A</a></noscript><svg><a xlink:href=/b><text>B</text></a></svg>
        <div onclick="window.location.href='/c'">C</div><a href="javascript:open('/d')">D</a><p data-href=/e>E</p>
        <select onchange="location=this.value"><option value=/f>F</select><a name=top>Top</a>
        <b onclick="if (confirm('Sure?')) location='/drop'">X</b><b onclick="location='/item/' + id">Y</b>"""
    assert sorted(read(html, URL, links=True).links) == [(f"https://harbour.example/{c}", c.upper()) for c in "abcdef"]


@pytest.mark.parametrize(
    ("body", "content_type", "shown"),
    [
        (b"Boat,Fee\r\nKetch,37", "application/vnd.ms-excel", "| Ketch | 37 |"),
        (b"<html><h1>Fees</h1>", "application/msword", "# Fees"),
        (b"Fees", "application/force-download", "Fees"),
        (b'<html><head><title/><script src="a.js"/></head><h1>Fees</h1></html>', "application/xhtml+xml", "# Fees"),
    ],
)
def test_text_is_read_whatever_its_label(body, content_type, shown) -> None:
    assert read(body, URL, content_type).markdown.endswith(shown)


def test_markdown_has_a_title_and_links() -> None:
    found = read("# Guide\n\n[Fees](fees.md), or https://tides.example/now.", URL, "text/plain", links=True)
    assert found.title == "Guide"
    assert found.links == (Link("https://harbour.example/guide/fees.md", "Fees"), Link("https://tides.example/now", ""))


@pytest.mark.parametrize("text", ['boat,note\nKetch,"a|b,\nc"\n', 'boat;note\r\nKetch;"a|b, c"\r\n'])
def test_csv_becomes_a_table(text: str) -> None:
    assert read(text, URL, "text/csv").markdown == "| boat | note |\n| --- | --- |\n| Ketch | a\\|b, c |"


def test_a_title_above_a_csv_header_is_not_the_header() -> None:
    found = read("sep=;\nFees, 2031\n\nboat;fee\nKetch;37,5\n;\n", URL, "text/csv")
    assert found.markdown == "Fees, 2031\n\n| boat | fee |\n| --- | --- |\n| Ketch | 37,5 |"


@pytest.mark.parametrize(
    "feed",
    [
        "<?xml version='1.0'?><rss version='2.0'>"
        "<channel><title>News</title><item><title>Dredging</title><link>/d</link>"
        "<description><![CDATA[<p>Starts <b>Monday</b></p>]]></description></item></channel></rss>",
        "<feed xmlns='http://www.w3.org/2005/Atom'><title>News</title><entry><title>Dredging</title><link href='/d'/>"
        "<summary type='html'>Starts &lt;b>Monday&lt;/b></summary></entry></feed>",
    ],
)
def test_a_feed_lists_its_entries(feed: str) -> None:
    found = read(feed, URL, "application/xml", links=True)
    assert found.markdown == "# News\n\n## [Dredging](https://harbour.example/d)\n\nStarts **Monday**"
    assert found.links == (Link("https://harbour.example/d", "Dredging"),)


def test_other_xml_is_returned_with_no_entity_expanded() -> None:
    text = '<!DOCTYPE a [<!ENTITY e "boom">]><a>&e;</a>'
    assert read(text, URL, "text/xml").markdown == f"```xml\n{text}\n```"


@pytest.mark.parametrize(
    ("body", "content_type", "named"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "image/png", "image is damaged"),
        (b"\0\0\0 ftypisom\0\0\0\1", "video/mp4", "video/mp4"),
        (b"\x7fELF\2\1\1\0\0\0", "text/html", "binary data labelled text/html"),
        (b"%PDF-1.4 cut", "application/pdf", "damaged"),
    ],
)
def test_what_cannot_be_read_is_named(body: bytes, content_type: str, named: str) -> None:
    with pytest.raises(FetchFailed, match=named):
        read(body, URL, content_type)


def test_a_page_can_cross_to_another_process() -> None:
    found = read(site(PROSE), URL, links=True)
    assert pickle.loads(pickle.dumps(found)) == found
