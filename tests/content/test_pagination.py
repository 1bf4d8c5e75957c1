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


@pytest.mark.parametrize(
    "html",
    [
        "<a href='?p=2'><svg></svg><span class=sr-only>Next page</span></a>",
        "<a href='?p=2' title=Next><img src=arrow.gif></a>",
        "<ul><li class=active><a href='?p=1'>1</a><li><a href='?p=2'>2</a><li><a href='?p=3'>3</a></ul>",
    ],
)
def test_a_pager_needs_no_visible_word_and_may_link_to_its_own_page(html):
    assert (read(site(PROSE + html), URL).next_page or "").endswith("?p=2")


@pytest.mark.parametrize(
    ("html", "continues"),
    [
        ("<form><button name=page value=2>Next</button></form>", True),
        ("<button hx-get='/boats?page=2'>More boats</button>", True),
        ("<div class=pager>1 <a href='javascript:go(2)'>2</a> <a href='javascript:go(2)'>Next</a></div>", True),
        ("<div class=pager><button>1</button><button>2</button><button disabled>Next</button></div>", False),
        ("<div class=slides><button>Next</button></div>", False),
        ("<p>Showing 1–20 of 1,230</p>", True),
        ("<p>Page 9 of 9</p>", False),
    ],
)
def test_a_list_that_continues_without_a_link_is_said_to(html, continues):
    assert any("list may be incomplete" in note for note in read(site(PROSE + html), URL).notes) == continues
