import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from browsergate.content import StyleSheet, read, style_sheet_urls
from browsergate.content.css import cascade
from tests.content.pages import APP, PROSE, URL, markdown, site

SHEET = "https://harbour.example/site.css"


@pytest.mark.parametrize(
    ("css", "shown"),
    [
        (".a{display:none} @media (max-width:600px){.a{display:block} .b{display:none}}", "B"),
        ("@media screen and (min-width: 48em){.a{display:none}} .b{color:red}", "B"),
        ("@media (width >= 2000px){.a{display:none}} .b{display:none}", "A"),
        ("@media print{.a{display:none}}", "A B"),
        ("@media (min-resolution:2dppx){.a{display:none}}", "A B"),
        (".a{display:none} @media (min-resolution:2dppx), print{.a{display:block}}", "A B"),
        ("@container (width > 1px){@media (min-width:1px){.a{display:none}}} .b{display:none}", "A"),
    ],
)
def test_a_page_is_read_as_a_desktop_screen_shows_it_and_in_doubt_text_is_kept(css, shown):
    page = read(f"<style>{css}</style><main><p class=a>A</p><p class=b>B</p></main>", "http://a.example/")
    assert page.markdown.split() == shown.split()


def styled(css, main, *, after=""):
    html = site(PROSE + main, head="<link rel=stylesheet href=/site.css>", after=after)
    return read(html, URL, style_sheets={SHEET: StyleSheet.parse(css.encode(), SHEET)})


@pytest.mark.parametrize(
    ("css", "html"),
    [
        ("\ufeff.old { DISPLAY : none }", "<p class=old>SECRET"),
        (".a{content:'}'} /* { */ .old{display:none}", "<p class=old>SECRET"),
        ("main > p:nth-of-type(2){display:none}", "<p>SECRET"),
        ("[data-state=off]{display:none}", "<p data-state=off>SECRET"),
        (".price:not(.now){display:none}", "<p class=price>SECRET"),
        (".sale{display:none} .on-sale .sale{display:block}", "<p class=sale>SECRET"),
        (".a{display:block} .b{display:none}", "<p class='a b'>SECRET"),
        ("#x{display:none} .a.b{display:block}", "<p id=x class='a b'>SECRET"),
        (".a{display:none!important}", "<p class=a style='display:block'>SECRET"),
        (".a{display:none} @layer base{#x{display:block}}", "<p id=x class=a>SECRET"),
        (".box{color:red; .old{display:none}}", "<div class=box><p class=old>SECRET"),
        (r".xl\:gone{@media (width>=64rem){display:none}}", "<p class=xl:gone>SECRET"),
        ("@supports (gap:0){.a{visibility:hidden}}", "<div class=a><p class=b>SECRET"),
        (".a{position:absolute} .b{left:-999px}", "<p class='a b'>SECRET"),
        (".a{height:0} .b{overflow:hidden}", "<p class='a b'>SECRET"),
        (".a{width:1px;height:1px;overflow:hidden}", "<p class=a>SECRET"),
        (".a{transform:scale(0)}", "<p class=a>SECRET"),
        (".a{font:0/0 a}", "<p class=a>SECRET"),
        (".a{opacity:0}", "<p class=a>SECRET"),
        (".a{color:#123;background-color:#123}", "<p class=a>SECRET"),
        ("body{background:#fff} .a{color:#FFF}", "<p class=a>SECRET"),
        (":root{--d:none} .a{display:var(--d)}", "<p class=a>SECRET"),
        (".a{display:var(--unset, none)}", "<p class=a>SECRET"),
        (":root{--ink:#123} main{background:var(--ink)} .a{color:rgb(18 34 51)}", "<p class=a>SECRET"),
        (".a{color:hsl(0, 0%, 99%)}", "<div class=a><p class=b>SECRET"),
        (".a{color:#0000}", "<p class=a>SECRET"),
        (".a{-webkit-text-fill-color:transparent}", "<p class=a>SECRET"),
        ("@media (400px < width <= 90em){.a{display:none}}", "<p class=a>SECRET"),
        ("<!-- .a{display:none} -->", "<p class=a>SECRET"),
        (".a{position:fixed;inset:0 auto auto -100vw}", "<p class=a>SECRET"),
        (".a{position:absolute;right:-200%}", "<p class=a>SECRET"),
        (".a{margin-top:-999em}", "<p class=a>SECRET"),
        (".a{text-indent:100%;white-space:nowrap;overflow:hidden}", "<p class=a>SECRET"),
        (".a{scale:0}", "<p class=a>SECRET"),
        (".a{position:absolute;left:9999px}", "<p class=a>SECRET"),
        (".a{transform:translateX(300vw)}", "<p class=a>SECRET"),
        (".a{clip-path:inset(0 100% 0 0)}", "<p class=a>SECRET"),
        (".a{opacity:.02;transition:opacity 1s}", "<div class=a><p class=b>SECRET"),
        ("@scope (.a){:scope > p{display:none}}", "<div class=a><p>SECRET"),
        (".a{display:none}", "<math class=a><mi>SECRET</mi></math>"),
        (".a{transform:rotate(1deg) scaleY(0)}", "<p class=a>SECRET"),
        (".a{filter:opacity(0)}", "<p class=a>SECRET"),
        (".a{opacity:.001}", "<p class=a>SECRET"),
        (".a{font-size:.01em}", "<div class=a><p class=b>SECRET"),
        (".a{clip-path:polygon(0 0, 0 0, 0 0)}", "<p class=a>SECRET"),
        (".a{max-width:0;overflow:clip}", "<p class=a>SECRET"),
        (".a{font-size:0} .a b{font-size:1rem}", "<p class=a>SECRET<b>Shown</b>"),
        (".a{visibility:hidden} b{visibility:visible}", "<div class=a><p>SECRET<b>Shown</b></div>"),
        (".a + div > *{display:none}", "<div><i class=a></i><div><p>SECRET</div></div>"),
    ],
)
def test_text_that_an_external_sheet_hides_is_left_out(css, html):
    assert "SECRET" in markdown(PROSE + html)
    found = styled(css, html).markdown
    assert "SECRET" not in found and "two hundred berths" in found


@pytest.mark.parametrize(
    ("css", "html"),
    [
        (".sale{display:none} .on-sale .sale{display:block}", "<div class=on-sale><p class=sale>ANSWER"),
        (".a{display:none}", "<p class=a style='display:block'>ANSWER"),
        (".a::after,.a:before,.a:hover{display:none}", "<p class=a>ANSWER"),
        ("[v-cloak],.no-js .a{display:none}", "<div class=no-js><p class=a v-cloak>ANSWER"),
        (".a{display:none} :checked~.a{display:block}", "<div><input type=radio><p class=a>ANSWER"),
        (".a{opacity:0} .ready .a{opacity:1}", "<p class=a>ANSWER"),
        (".a{opacity:0} p{transition:opacity 1s}", f"<p class=a>ANSWER{APP}"),
        (".a{visibility:hidden}", "<p class=a data-animation=up>ANSWER"),
        ("@keyframes k{from{opacity:0} p{display:none}}", "<p>ANSWER"),
        (".hero{background:navy} .a{color:#fff}", "<div class=hero><p class=a>ANSWER"),
        (".hero{position:relative} .a{color:#fff}", "<div class=hero><img src=a.png><p class=a>ANSWER"),
        (".hidden{display:none} .wide{display:flex}", "<p class='hidden wide'>ANSWER"),
        (".s{display:none} .s.on{display:block}", f"<div class='s on'>One</div><div class=s>ANSWER{PROSE}</div>"),
        (".a{font-size:0} .a p{font-size:16px}", "<div class=a><p>ANSWER"),
        ("html{font-size:100px} .a{font-size:.09rem}", "<p class=a>ANSWER"),
        (".a{visibility:hidden} .b{visibility:visible}", "<div class=a><p class=b>ANSWER"),
        (".a{color:#fff} .b{background:navy}", "<div class=a><p class=b>ANSWER"),
        (".a{color:#fff}", "<p class=a><a href=/x>ANSWER</a>"),
        (".a{color:transparent;background:linear-gradient(red,blue)}", "<p class=a>ANSWER"),
        ("@media (min-resolution:2dppx){.a{color:#fff}} .a{height:0}", "<p class=a>ANSWER"),
        (":root{--d:none} .b{--d:block} .a{display:var(--d)}", "<div class=b><p class=a>ANSWER"),
        (".shut{--d:none} .a{display:var(--d, block)}", "<p class=a>ANSWER"),
        (":root{--d:none} .a{display:var(--d)}", "<p class=a style='--d:block'>ANSWER"),
        ("@layer b,a; @layer a{.a{display:block}} @layer b{.a{display:none}}", "<p class=a>ANSWER"),
        (".a{display:none} p.a{all:revert}", "<p class=a>ANSWER"),
        (".a{left:-9999px;clip:rect(0,0,0,0)}", "<p class=a>ANSWER"),
        (".a{position:absolute;left:-9999px;right:-9999px;margin:auto}", "<p class=a>ANSWER"),
        (".a{margin-left:-100vw;padding-left:100vw}", "<p class=a>ANSWER"),
        (".a{width:0;overflow:hidden} .b{flex:1}", "<p class='a b'>ANSWER"),
        ("td{max-width:0;overflow:hidden}", "<table><tr><th>A<th>B<tr><td>ANSWER<td>2</table>"),
        (".a{display:flex}", "<p class=a hidden>ANSWER"),
        ("@scope (.b){p{display:none}}", "<p>ANSWER<div class=b></div>"),
        ("p:unknown{display:none} .a{", "<p class=a>ANSWER"),
    ],
)
def test_text_that_the_cascade_shows_or_may_show_is_kept(css, html):
    assert "ANSWER" in styled(css, html).markdown


@pytest.mark.parametrize(
    ("css", "after"),
    [
        ("@container (width > 1px){.a{display:none}}", ""),
        ("@scope (main) to (aside){.a{display:none}}", ""),
        (".a{margin-left:4000px}", ""),
        (".a{opacity:0}", APP),
    ],
)
def test_text_that_only_a_browser_can_judge_asks_for_one(css, after):
    html = "<div class=a><p class=b>A sentence that is longer than any label or caption.</div>"
    assert "only a browser" in styled(css, html, after=after).render_reason
    assert styled(css, f"<nav>{html}</nav>", after=after).render_reason is None


@pytest.mark.parametrize(
    ("css", "html", "shown"),
    [
        (r'.a::before{content:"\20AC"} .a.b:before{content:"$"}', "<i class=a>4</i> <i class='a b'>5</i>", "*€4* *$5*"),
        ('.gone p:after{content:"Sold out; Sorry!"}', "<div class=gone><p>Rope</div>", "Rope Sold out; Sorry!"),
        ('.a::after{content:attr(data-n) " EUR"}', "<p class=a data-n=49>Cost ", "Cost 49 EUR"),
        (".a{&::before{--text:'New';content:var(--text)}}", "<p class=a>Rope", "New Rope"),
        ('.a::before{content:"-"}', "<p class=a>12.5<p class=a>Rope", "-12.5\n\nRope"),
        ('.a{font-size:0} .a::after{content:"Sold out";font-size:1rem}', "<p class=a>In stock", "Sold out"),
        ('.a::after{content:"Tip";opacity:0;transition:1s} .a:hover::after{content:"Hint"}', "<p class=a>Rope", "Rope"),
        (
            '.a::before{content:"home";font-family:"Material Icons"} p::after{content:"\\f101"}',
            "<p class=a>Rope",
            "Rope",
        ),
        (".a::after{content:attr(title)}", "<p class=a title=Rope>Rope", "Rope"),
        ('.a{display:none} .a::after{content:"Gone"}', "<p>Rope<p class=a>", "Rope"),
        (".a{white-space:pre-line}", "<p class=a>Quay 1\n22 Dock Road", "Quay 1  \n22 Dock Road"),
        (".a{display:block}", "<p><span class=a>Total</span>42<span class=a>70</span>", "Total 42 70"),
        (".a{vertical-align:super}", "<p>10<span class=a>6</span> for $19<small>99</small>", "10^6 for $19.99"),
        ("ol{list-style-type:lower-alpha}", "<ol><li>Fees</ol>", "- (a) Fees"),
        (".a{text-decoration:line-through}", "<div class=a><p>Team<p>$30</div>", "~~Team~~\n\n~~$30~~"),
    ],
)
def test_what_a_sheet_adds_to_the_text_is_read(css, html, shown):
    assert styled(css, f"<h2>Then</h2>{html}").markdown.partition("Then\n\n")[2] == shown


def test_a_note_says_that_counted_numbers_were_left_out():
    assert "counts out" in styled('h2::before{content:counter(part) ". "}', "<h2>Fees</h2>").notes[0]
    assert not styled("li::before{content:counter(step)}", "<ol><li>Moor</ol>").notes


def test_a_sheet_can_strike_a_price():
    assert "~~$30~~ $19" in styled(".w{text-decoration:line-through}", "<p><span class=w>$30</span> $19").markdown


def test_a_page_that_a_sheet_mostly_hides_is_left_to_a_browser():
    prose = "".join(PROSE.replace("harbour", f"harbour {number}") for number in range(20))
    assert styled(".late{display:none}", f"<div class=late>{prose}</div>", after=APP).render_reason


def test_sheets_too_costly_to_apply_are_left_to_a_browser(monkeypatch):
    monkeypatch.setattr(cascade, "_MAX_MATCHES", 10_000)
    css = "".join(f".a:nth-child({number}){{display:none}}" for number in range(200))
    assert "only a browser" in styled(css, "<p class=a>x" * 100).render_reason


def test_hidden_boxes_nested_hundreds_deep_are_left_to_a_browser():
    html = "<div style='visibility:hidden'>" * 200 + "<p style='visibility:visible'>x</p>" * 2_000
    assert "only a browser" in styled("", html).render_reason


def test_only_the_sheets_that_a_screen_uses_are_asked_for():
    head = (
        "<base href=/css/><LINK REL=Stylesheet HREF='a.css?v=1&amp;w=2'><link rel=stylesheet href=p.css media=print>"
        "<!-- <link rel=stylesheet href=ie.css> --><link rel='alternate stylesheet' href=dark.css>"
        "<link rel=stylesheet href=late.css media=print onload=\"this.media='all'\">"
        "<style>/* @import 'no.css'; */ @import url(i.css); @import 'p2.css' print;</style>"
    )
    found = style_sheet_urls(site(PROSE, head=head).encode(), URL)
    assert found == tuple(f"https://harbour.example/css/{name}" for name in ("a.css?v=1&w=2", "late.css", "i.css"))
    assert style_sheet_urls(b"<link rel=stylesheet href=a.css>", URL, "text/plain") == ()


def test_imported_sheets_apply_before_their_importer_even_in_a_cycle():
    base = "https://harbour.example/base.css"
    sheets = {
        SHEET: StyleSheet.parse(b'@import "base.css"; .b{display:block}', SHEET),
        base: StyleSheet.parse(b"@import url(site.css); .a,.b{display:none}", base),
    }
    assert sheets[SHEET].imports == (base,)
    html = site("<p class=a>A<p class=b>B", head="<link rel=stylesheet href=/site.css>")
    assert read(html, URL, style_sheets=sheets).markdown == "B"


PIECES = [
    "{",
    "}",
    ";",
    ",",
    ".a",
    "p",
    "&",
    ":is(",
    ")",
    "[",
    "]",
    "\\",
    "'",
    "/*",
    "@media ",
    "@layer",
    "display:none",
]


@seed(7)
@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25))
def test_any_css_gives_a_page(pieces):
    assert styled("".join(pieces), "<p class=a>x").title == "Harbour"
