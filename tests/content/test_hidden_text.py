import pytest

from browsergate.content import read
from tests.content.pages import PROSE, URL, markdown, site


@pytest.mark.parametrize(
    "html",
    [
        "<p hidden>SECRET",
        "<p style='DISPLAY : none'>SECRET",
        "<p style='visibility:hidden'>SECRET",
        "<p style='font-size:0'>SECRET",
        "<div style='font-size:0'><p>SECRET</div>",
        "<p style='opacity:0'>SECRET",
        "<div style='opacity:0'><p>SECRET</div>",
        "<p style='position:absolute;left:-9999px'>SECRET",
        "<p style='height:0;overflow:hidden'>SECRET",
        "<p style='position:absolute;clip:rect(0,0,0,0)'>SECRET",
        "<p style='color:#fff;background:white'>SECRET",
        "<style>/* } */ .off, .other {display:none}</style><p class=off>SECRET",
        "<style>main > p#x {display:none}</style><p id=x>SECRET",
        "<style>.tiny {font-size:0}</style><p class=tiny>SECRET",
        "<style>.ghost {opacity:0}</style><p class=ghost>SECRET",
        "<p style='color: White'>SECRET",
        "<p><font color=White>SECRET</font>",
        "<div popover>SECRET</div>",
        "<canvas>SECRET</canvas>",
        "<p class=d-none>SECRET",
        "<p class=sr-only>SECRET",
        "<template>SECRET</template>",
        "<!-- SECRET -->",
        "<p>Why wait?</p><p hidden>SECRET",
        "<button>Buy</button><p hidden>SECRET",
        "<dialog>SECRET</dialog>",
        "<button aria-controls=m>Open</button><div id=m role=dialog hidden>SECRET</div>",
        "<div hidden><h1>SECRET</h1></div>",
        "<details><summary>More</summary><p>Shown</p><p style='display:none'>SECRET</p></details>",
    ],
)
def test_text_that_nobody_sees_is_left_out(html: str) -> None:
    for whole in (False, True):
        assert "SECRET" not in read(site(PROSE + html), URL, whole=whole).markdown


def test_invisible_characters_cannot_smuggle_text() -> None:
    smuggled = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    assert markdown(f"<p>Fees{smuggled} are d\u00adu\u200be") == "Fees are due"


@pytest.mark.parametrize(
    "html",
    [
        "<details><summary>Dogs?</summary><p>ANSWER</details>",
        "<button aria-controls=a>Dogs?</button><div id=a style='display:none'>ANSWER</div>",
        "<div role=tabpanel hidden>ANSWER</div>",
        "<a href='#t'>Tab</a><div id=t hidden>ANSWER</div>",
        "<div class=faq-item><div>Dogs?</div><div class=hidden>ANSWER</div></div>",
        "<button onclick=\"show('more')\">More</button><p id=more hidden>ANSWER",
        "<p class=yearly hidden>ANSWER $90 a year",
        "<div><div>Are dogs allowed?</div><div style='visibility:hidden'>ANSWER</div></div>",
        "<button>View product details</button><div hidden>ANSWER</div>",
        "<div hidden=until-found>ANSWER</div>",
        "<p class='hidden md:block'>ANSWER",
        "<style>@media (max-width:600px){.wide{display:none}}</style><p class=wide>ANSWER",
        "<style>.wide{display:none}@media (min-width:600px){.wide{display:block}}</style><p class=wide>ANSWER",
        "<style media=print>.screen{display:none}</style><p class=screen>ANSWER",
        "<div style='opacity:0;transform:translateY(9px)'>ANSWER</div><script src=/app.js></script>",
        "<div style='font-size:0'><p style='font-size:14px'>ANSWER</div>",
        "<style>.fade{opacity:0}.fade.in{opacity:1}</style><p class=fade>ANSWER",
        "<div style='background:navy'><p style='color:#fff'>ANSWER</div>",
        "<link rel=stylesheet href=a.css><p style='color:#fff'>ANSWER",
        "<p aria-hidden=true>ANSWER",
    ],
)
def test_text_that_a_control_or_a_wide_screen_shows_is_kept(html: str) -> None:
    assert "ANSWER" in markdown(PROSE + html)


def test_after_a_render_only_the_browser_says_what_is_hidden() -> None:
    html = site(
        "<p class=hidden>Shown</p><p hidden>Gone</p><details><summary>Q</summary><p hidden>Folded</p></details>"
    )
    assert read(html, URL, rendered=True).markdown == "Shown\n\nQ\n\nFolded"


def test_the_copy_for_readers_without_scripts_stands_in_for_an_empty_page() -> None:
    assert "two hundred berths" in read(f"<body><div id=app></div><noscript>{PROSE * 5}</noscript>", URL).markdown
    assert "JavaScript" not in markdown(f"{PROSE}<noscript>Turn on JavaScript</noscript>")


def test_a_note_says_when_much_text_was_hidden() -> None:
    prose = "".join(PROSE.replace("harbour", f"harbour {number}") for number in range(20))
    [note] = read(site(f"{PROSE}<div hidden>{prose}</div>"), URL).notes
    assert "hidden text were left out" in note
    assert read(site(f"{PROSE}<div hidden>{PROSE}</div>"), URL).notes == ()
