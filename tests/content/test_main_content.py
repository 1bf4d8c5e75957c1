import subprocess
import sys

from browsergate.content import main_content, read, to_markdown, visible_tree
from tests.content.pages import PROSE, URL, markdown, site

PLANS = "".join(
    f'<div class="card"><h3>{name}</h3><div>${price}<span>/month</span></div><ul><li>{perk}</ul>'
    f'<footer><a href="/join">Choose {name}</a></footer></div>'
    for name, price, perk in [("Rowboat", 14, "One locker"), ("Ketch", 37, "Storage"), ("Schooner", 82, "Crane")]
)
STORY = "".join(
    f"<p>In year {year} the harbour board dredged the channel again, and the work took longer than anyone had"
    f" planned, because the silt lay {year} feet deeper than the survey had shown.</p>"
    for year in range(1, 12)
)


def designed(content: str) -> str:
    """A page with no landmarks and the bulk of a real site, so that only the model can find its content."""
    menu = "".join(f'<li class="menu-item item-{n}"><a href="/s/{n}">Section {n}</a></li>' for n in range(90))
    others = "".join(f'<div class="teaser"><a href="/p/{n}">Another story, number {n}</a></div>' for n in range(8))
    return (
        f'<title>Dredging the channel</title><div class="site-header"><ul class="menu">{menu}</ul></div>'
        f'<div class="entry-content"><h1>Dredging the channel</h1>{content}</div>'
        f'<div class="related-posts"><h3>Related posts</h3>{others}</div>'
        '<div class="site-footer"><p>© Harbour Trust. All rights reserved.</p></div>'
    )


def test_a_simple_landmark_comes_out_whole_and_alone() -> None:
    text = markdown(f"<h1>Fees</h1>{PLANS}<aside>Prices include tax.</aside><p>OK</p>")
    assert all(part in text for part in ("# Fees", "$82/month", "Choose Ketch", "Prices include tax.", "OK"))
    assert "News" not in text and "All rights" not in text


def test_a_small_page_with_no_landmark_loses_only_its_chrome() -> None:
    html = (
        f'<header><h1>Fees</h1><a href="/">Home</a></header>{PLANS}<div class="footer">All rights</div>'
        "<div><p>We use cookies.</p><button>Accept</button></div>"
    )
    text = read(html, URL).markdown
    assert text.startswith("# Fees\n\n### Rowboat") and text.endswith("[Choose Schooner](https://harbour.example/join)")


def test_a_landmark_around_only_the_opening_does_not_cost_the_rest() -> None:
    assert "In year 11" in read(f"<main><h1>Dredging</h1></main><section>{STORY}</section>", URL).markdown


def test_a_page_that_is_only_a_menu_keeps_it() -> None:
    assert "Tides" in read('<nav><a href="/t">Tides</a></nav>', URL).markdown


def test_the_whole_page_can_be_asked_for() -> None:
    assert "All rights reserved." in read(site(PROSE), URL, whole=True).markdown


def test_a_designed_page_loses_menus_teasers_and_footer() -> None:
    text = read(designed(STORY), URL).markdown
    assert text.startswith("# Dredging the channel") and text.count("In year") == 11
    assert not any(part in text for part in ("Section 1", "Another story", "All rights"))


def test_a_designed_page_keeps_its_plans_tables_code_and_figures() -> None:
    parts = (
        f"<h2>Fees</h2><div>{PLANS}</div><table><tr><th>A<th>B<tr><td>1<td>2</table><pre>go()</pre>"
        '<figure><img src="/d.jpg" alt="A barge"><figcaption>The dredger at work in the channel.</figcaption></figure>'
    )
    text = read(designed(STORY + parts), URL).markdown
    for part in ("## Fees", "$14/month", "### Schooner", "- Crane", "| 1 | 2 |", "go()", "![A barge]"):
        assert part in text


def test_the_three_steps_give_what_read_gives() -> None:
    html = designed(STORY)
    assert to_markdown(main_content(visible_tree(html, URL))) == read(html, URL).markdown


def test_a_simple_page_loads_no_heavy_library() -> None:
    code = (
        "import sys; from browsergate.content import read; read('<main>a</main>', 'http://a.example/');"
        "sys.exit(bool({'numpy', 'pypdfium2'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
