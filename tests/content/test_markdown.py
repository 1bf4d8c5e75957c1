import pytest

from browsergate.content import Link, read
from tests.content.pages import PROSE, URL, markdown, page, site


@pytest.mark.parametrize(
    "html",
    [
        "<pre><code class=language-py><span>if</span> a:\n    <span>b *= 2</span>\n</code></pre>",
        "<div class=highlight-py><div><pre><span class=linenos>1</span>if a:\n<span class=linenos>2</span>    b *= 2",
        "<pre data-language=py><div>if a:</div><div>    b *= 2</div><button>Copy</button></pre>",
        "<pre class=lang-py><span class=token-line>if a:<br></span><span class=token-line>    b *= 2<br></span></pre>",
        "<pre class=lang-py><span class=line>if a:</span><span class=line>    b *= 2</span></pre>",
        "<table><tr><td><pre>1\n2</pre><td><pre class=lang-py>if a:\n    b *= 2</pre></table>",
    ],
)
def test_code_comes_out_as_it_was_written(html: str) -> None:
    assert markdown(html) == "```py\nif a:\n    b *= 2\n```"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("10<sup>7</sup> l", "10^7 l"),
        ("10<sup>-3</sup> g", "10^-3 g"),
        ("H<sub>2</sub>O", "H_(2)O"),
        ("the 2<sup>nd</sup> pier", "the 2nd pier"),
        ("$19<sup>99</sup>", "$19.99"),
        ("<sup>$</sup>19<sup>99</sup>", "$19.99"),
        ("<span>19</span><sup>99</sup> €", "19.99 €"),
        ("<b>$</b><span>19</span><span class=cents>99</span>", "$19.99"),
        ("<span>10</span><span>20</span>", "10 20"),
        ("<b>Note.</b>&nbsp;<i>Tides</i><b>a</b><b>b</b> [1]", "**Note.** *Tides***ab** [1]"),
        ("<del>$30</del> $20", "~~$30~~ $20"),
        ("<span class=old-price>$30</span><span>$20</span>", "~~$30~~ $20"),
        ("<span style='text-decoration: line-through'>$30</span> $20", "~~$30~~ $20"),
        ("<style>.w{text-decoration:line-through}</style><span class=w>$30</span> $20", "~~$30~~ $20"),
        ("<span>Pro</span><span>$20</span>", "Pro $20"),
        ("<span>T</span><span>he tide</span>", "The tide"),
        ("<button>Monthly</button><button>Yearly</button>", "Monthly Yearly"),
        ("<select><option>S<option>M</select>", "S / M"),
        ("call snake_case", "call snake_case"),
        ("<math><mfrac><mi>a</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac></math>", r"$\frac{a}{b^2}$"),
        ('<script type="math/tex">a_1 * b</script>', "$a_1 * b$"),
        (r'<span class="math">\(\pi r^2\)</span>', r"$\pi r^2$"),
        (
            '<span class=katex><math><annotation encoding="application/x-tex">x^2</annotation></math><i>x2</i></span>',
            "$x^2$",
        ),
    ],
)
def test_running_text_keeps_its_meaning(html: str, expected: str) -> None:
    assert markdown(f"<p>{html}</p>") == expected


def test_a_list_keeps_its_start_and_its_nesting() -> None:
    assert markdown("<ol start=9><li>Loosen<li>Lift<ul><li>Gloves</ul></ol>") == "9. Loosen\n10. Lift\n    - Gloves"


def test_links_cost_no_tokens_that_say_nothing() -> None:
    html = (
        '<h2>Fees<a href="#fees">¶</a></h2><h3> </h3><p><a href="tides" title="Tide table">Tides</a>,'
        ' <a href="#top">top</a>, <a href="javascript:go()">go</a><a href="/share"><svg></svg></a></p><ul><li></ul>'
    )
    assert markdown(html) == "## Fees\n\n[Tides](https://harbour.example/guide/tides), top, go"


def test_a_linked_card_keeps_its_lines_and_its_link() -> None:
    assert markdown('<a href="/k"><h2>Ketch</h2><p>£37</p></a>') == "## [Ketch](https://harbour.example/k)\n\n£37"


def test_links_resolve_against_the_base_and_survive_a_malformed_one() -> None:
    text = markdown('<a href="http://[">bad</a> <a href="../rules">rules</a>', head='<base href="/book/now/">')
    assert text == "bad [rules](https://harbour.example/book/rules)"


@pytest.mark.parametrize(
    "attributes", ['src="data:," data-src="/a.png"', 'srcset="/small.png 1x, /a.png 2x"', 'src="/a.png" title="A"']
)
def test_an_image_is_given_by_its_real_address(attributes: str) -> None:
    assert markdown(f'<img alt="Pier" {attributes}>') == "![Pier](https://harbour.example/a.png)"


def test_declarative_shadow_roots_are_read_in_the_order_shown() -> None:
    html = "<x-a><template shadowrootmode=open><p>Take <slot name=t>no</slot> now</template><b slot=t>oars</b></x-a>"
    assert markdown(html) == "Take **oars** now"


def test_streamed_parts_replace_their_fallbacks() -> None:
    main = f'<!--$?--><template id="B:0"></template><p>Loading...</p><!--/$-->{PROSE}'
    found = page(main, after='<div hidden id="S:0"><p>Fees are due.</p></div>')
    assert found.markdown.startswith("Fees are due.\n\nThe harbour")


def test_every_link_is_listed_once_even_from_closed_menus() -> None:
    html = site('<a href="/news#top"></a><ul hidden><li><a href="fees">Fees</a></ul><a href="mailto:a@b.example">a</a>')
    assert read(html, URL, links=True).links == (
        Link("https://harbour.example/", "Home"),
        Link("https://harbour.example/news", "News"),
        Link("https://harbour.example/guide/fees", "Fees"),
    )
    assert read(html, URL).links == ()


def test_title_and_canonical_address_are_read() -> None:
    found = page(PROSE, head='<link rel="canonical" href="/guide">')
    assert (found.title, found.canonical) == ("Harbour", "https://harbour.example/guide")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0; URL=../new/", "https://harbour.example/new/"),
        ("300; url=/logout", None),
        ("0", None),
        ("0; url=file:///etc/hosts", None),
    ],
)
def test_only_a_prompt_refresh_to_another_page_forwards(content: str, expected: str | None) -> None:
    assert page("Moved", head=f'<meta http-equiv="Refresh" content="{content}">').forward == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ul><li><i class=icon></i><h4>Rope</h4><li><div></div><p>Chain</p></ul>", "- #### Rope\n\n- Chain"),
        ("<ol><li>One<li><svg></svg><li>Three</ol>", "1. One\n3. Three"),
        ("<ul><li><ul><li><div></div><li></ul><li>Rope<li></ul><p>End", "- Rope\n\nEnd"),
        ("<h2><svg></svg></h2><p>Text</p><h3><a href=/x></a></h3>", "Text"),
        (
            "<ul><li><i></i><pre>- \n\n\n## \n[](http://a)</pre></ul>",
            "- ```\n  - \n  \n  \n  ## \n  [](http://a)\n  ```",
        ),
        ("<p>-</p><p>#</p><p><code>[](int a)</code></p><p>1.</p>", "-\n\n#\n\n`[](int a)`\n\n1."),
    ],
)
def test_what_held_only_an_icon_leaves_no_bare_marker(html: str, expected: str) -> None:
    assert markdown(html) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<ol reversed><li>Ketch<li>Sloop</ol>", "- (2) Ketch\n- (1) Sloop"),
        ("<ol type=a start=26><li>Ketch<li><p>Sloop</ol>", "- (z) Ketch\n- (aa) Sloop"),
        ("<ol style='list-style:upper-roman'><li value=14>Ketch<li>Sloop</ol>", "- (XIV) Ketch\n- (XV) Sloop"),
        ("<p>Rated <svg aria-label='4.5 out of 5 stars'><path/></svg>", "Rated 4.5 out of 5 stars"),
        ("<p>Vote <button aria-label='1 out of 5 stars'></button>", "Vote"),
        ("<p>Berths <meter value=7 max=10></meter>", "Berths 7 of 10"),
        (
            "<ul><li><input type=checkbox checked disabled>Wash<li><input type=checkbox disabled>Dry",
            "- [x] Wash\n- [ ] Dry",
        ),
        ("Port <input readonly value=Kiel> CVC <input value=123>", "Port Kiel CVC"),
        ("<input type=submit value='Sold out' disabled><input type=submit value=Go>", "Sold out"),
        ("<p>Posted <time-ago datetime=2026-03-04></time-ago>", "Posted 2026-03-04"),
        (
            "<a href=/cdn-cgi/l/email-protection#00><span data-cfemail=7f1e3f1d511c10>[email protected]</span></a>",
            "a@b.co",
        ),
        ("<p>Use 1<sup>1</sup>/<sub>2</sub> cups a m<sup>2</sup>/s", "Use 1 1/2 cups a m^2/s"),
        ("<p>Status: <img src=s.png alt='Sold out' width=16> <img src=f.png alt=Share width=16>", "Status: Sold out"),
        (
            "<p style='display:flex'><span>berth</span><span>fee</span><p><span>har</span><span>bour",
            "berth fee\n\nharbour",
        ),
        (
            "<table><thead><tr><th>A<th>B<tfoot><tr><td>Sum<td>4<tbody><tr><td>x<td>4</table>",
            "| A | B |\n| --- | --- |\n| x | 4 |\n| Sum | 4 |",
        ),
    ],
)
def test_what_a_browser_draws_without_text_is_written_out(html: str, expected: str) -> None:
    assert markdown(html) == expected
