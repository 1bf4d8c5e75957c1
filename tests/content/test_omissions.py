import pytest

from browsergate.content import read
from tests.content.pages import PROSE, URL, markdown, page


@pytest.mark.parametrize(
    ("main", "said"),
    [
        ("<iframe src=https://charts.example/1></iframe>", "https://charts.example/1"),
        ("<video><source src=tour.mp4></video>", "https://harbour.example/guide/tour.mp4"),
        ("<canvas width=600></canvas>", "canvas"),
        ("<button>Load more</button>", "may be incomplete"),
        ('<script type=application/ld+json>{"isAccessibleForFree": false}</script>', "paid content"),
    ],
)
def test_what_the_text_lacks_is_noted(main, said):
    (note,) = page(PROSE + main).notes
    assert said in note


def test_a_whole_page_has_no_notes():
    assert page(f"{PROSE}<div class=advert><iframe src=https://a.example/></iframe></div>").notes == ()


def test_bytes_that_do_not_decode_are_noted():
    (note,) = read(b"<p>caf\xe9 noir", URL, "text/html; charset=utf-8").notes
    assert "not valid" in note


@pytest.mark.parametrize(
    ("main", "text"),
    [
        ("<select>" + "".join(f"<option>C{n}" for n in range(90)) + "</select>", "C0 / C1 / C2 / (87 more options)"),
        ("<p>Key: <input readonly value=k-41>", "Key: k-41"),
        ("<textarea>ssh harbour</textarea>", "```\nssh harbour\n```"),
        ("<svg><title>x</title><text>Tide</text><text>4 m</text></svg>", "Tide 4 m"),
    ],
)
def test_text_in_controls_and_drawings_is_kept(main, text):
    assert markdown(main) == text
