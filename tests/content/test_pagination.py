import pytest

from browsergate.content import read
from tests.content.pages import PROSE, site

URL = "https://harbour.example/boats/"


@pytest.mark.parametrize(
    ("pager", "target"),
    [
        ("<nav><a href='?page=2' rel=next>More</a></nav>", "?page=2"),
        ("<nav><a href=page-2.html>next</a></nav>", "page-2.html"),
        ("<nav><a href=2/>Nächste Seite »</a></nav>", "2/"),
        ("<nav><a href='?after=Zx9' aria-label='Next page'><svg></svg></a></nav>", "?after=Zx9"),
        ("<nav class=pagination><a href=a>1</a> <b>2</b> <a href=c>3</a> <a href=d>4</a></nav>", "c"),
        ("<nav class=pager><a href=a aria-current=page>1</a><a href=b>2</a></nav>", "b"),
    ],
)
def test_a_listing_keeps_the_link_to_its_next_page(pager, target):
    found = read(site(PROSE + pager), URL)
    assert found.next_page == URL + target
    assert found.markdown.endswith(f"[Next page]({URL}{target})")


def test_a_link_that_is_already_in_the_text_is_not_repeated():
    assert read(site(f"{PROSE}<a href='?page=2'>Next</a>"), URL).markdown.count("page=2") == 1


@pytest.mark.parametrize(
    "pager",
    [
        "<nav class=pagination><a href=/a-later-post rel=next>Next</a></nav>",
        "<nav class=pagination><a href='?page=1'>1</a> <b>2</b></nav>",
        "<a href='comment-page-2'>Next</a>",
        "<a href='https://other.example/?page=2'>Next</a>",
    ],
)
def test_other_links_are_no_next_page(pager):
    assert read(site(PROSE + pager), URL).next_page is None
