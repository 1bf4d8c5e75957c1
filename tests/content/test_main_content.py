import random
import subprocess
import sys

import pytest

from browsergate.content import main_content, read, to_markdown, visible_tree
from browsergate.content.main_content.selection import keep_likely
from browsergate.content.normalize import body_of
from tests.content.pages import PROSE, URL, markdown, page, site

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


def test_a_title_above_the_landmark_is_kept_and_a_price_beside_it_is_noted() -> None:
    found = read(f"<header><h1>Berths</h1></header><main>{PROSE}</main><aside><p>From $49</aside>", URL)
    assert found.markdown.startswith("# Berths\n\nThe harbour") and "outside the main content" in found.notes[0]


def test_a_landmark_around_only_the_opening_does_not_cost_the_rest() -> None:
    assert "In year 11" in read(f"<main><h1>Dredging</h1></main><section>{STORY}</section>", URL).markdown


BRIEFS = {
    "en": ("Quay reopens", "The north quay reopened on Monday after a winter of repairs, and the first boats tied up before noon, the harbour board said.", "Comments", "Related", "I have kept a boat there for years, and in all that time nobody has asked us what we think of the fees."),
    "de": ("Kai wieder offen", "Der Nordkai ist nach einem Winter voller Reparaturen seit Montag wieder geöffnet, und die ersten Boote legten vor Mittag an.", "Kommentare", "Ähnliche Artikel", "Ich habe dort seit Jahren ein Boot liegen, und in all der Zeit hat uns niemand nach den Gebühren gefragt."),
    "zh": ("北码头重新开放", "港务局表示，北码头经过一个冬天的维修，于星期一重新开放，第一批船只在中午之前已经靠岸，其余工程将在春天完成。", "评论", "相关新闻", "我的船在那里停了很多年，从来没有人问过我们对收费有什么意见，希望这次能够改一改。"),
}  # fmt: skip


@pytest.mark.parametrize("language", BRIEFS)
def test_a_short_story_comes_without_its_comments_and_teasers_and_says_so(language: str) -> None:
    title, sentence, comments, related, remark = BRIEFS[language]
    story = "".join(f"<p>{sentence} ({n})</p>" for n in range(5))
    teasers = "".join(f'<li><a href="/story/{n}">TEASER {sentence[:40]} {n}</a></li>' for n in range(8))
    remarks = "".join(f'<div class="comment"><b>ann{n}</b><p>REMARK {n}: {remark} {remark}</p></div>' for n in range(9))
    found = page(
        f'<article><h1>{title}</h1>{story}</article><div class="box"><h3>{related}</h3><ul>{teasers}</ul></div>'
        f'<div id="comments"><h3>{comments}</h3>{remarks}</div>'
    )
    assert title in found.markdown and found.markdown.count(sentence) == 5
    assert "TEASER" not in found.markdown and "REMARK" not in found.markdown
    assert "outside the main content" in found.notes[0]


def test_a_chinese_page_is_not_taken_for_a_small_one_by_its_few_characters() -> None:
    title, sentence, *_ = BRIEFS["zh"]
    menu = "".join(f'<li class="nav{n}"><a href="/s/{n}">新闻频道{n}</a></li>' for n in range(80))
    story = "".join(f"<p>{sentence}（{n}）</p>" for n in range(3))
    text = read(f"<title>{title}</title><ul>{menu}</ul><div><h1>{title}</h1>{story}</div>", URL).markdown
    assert text.count(sentence) == 3 and "新闻频道" not in text


def test_an_image_keeps_its_description_unless_the_text_repeats_it() -> None:
    images = '<img src="/a.jpg" alt="Harbour board dredged the channel">', '<img src="/b.jpg" alt="Gulls on a buoy">'
    text = read(designed(STORY.replace("</p>", "</p>{}", 2).format(*images)), URL).markdown
    assert "![](https://harbour.example/a.jpg)" in text and "![Gulls on a buoy]" in text


@pytest.mark.parametrize("seed", range(5))
def test_the_model_copes_with_any_tree(seed: int) -> None:
    rng = random.Random(seed)
    parts = ("<div>", "</div>", "<p>", "<h1>", "<li>", "<a href=/x>", "</a>", "<nav>", "<pre>", "<img src=/i>", "<x-y>")
    texts = ("a", "$5/month", "评论", "😀", "Ünï " * 60)
    for length in (0, 1, 3, 10, 200):
        doc = visible_tree("".join(rng.choices(parts + texts, k=length)) + "end", URL)
        keep_likely(doc)
        assert to_markdown(body_of(doc))


def test_comments_with_no_story_above_them_are_the_content() -> None:
    remarks = "".join(
        f'<div class="comment"><b>ann{n}</b><p>REMARK {n}: {BRIEFS["en"][4]}</p></div>' for n in range(15)
    )
    text = markdown(f'<h1><a href="https://news.example/quay">Quay reopens</a></h1><div id="comments">{remarks}</div>')
    assert text.count("REMARK") == 15


@pytest.mark.parametrize(
    "widget",
    ["<main>Berth 7</main>", "<div role=complementary><table role=grid><tr><th>Place<tr><td>Berth 7</table></div>"],
)
def test_a_widgets_own_landmark_hides_nothing_on_a_short_page(widget):
    text = read(f"<h1>Harbour</h1><p>The office is open on weekdays from eight.</p>{widget}", URL).markdown
    assert "open on weekdays" in text and "Berth 7" in text


def test_a_page_that_is_only_a_menu_keeps_it() -> None:
    assert "Tides" in read('<nav><a href="/t">Tides</a></nav>', URL).markdown


def test_the_whole_page_can_be_asked_for() -> None:
    assert "All rights reserved." in read(site(PROSE), URL, whole=True).markdown


def test_a_repeated_paragraph_is_cut_to_its_opening_only_in_a_quotation() -> None:
    first = STORY[: STORY.index("</p>")]
    assert (
        "> In year 1 the harbour board …\n"
        in read(designed(f"{STORY}<blockquote>{first}</blockquote>{PROSE}"), URL).markdown
    )
    assert read(designed(STORY + first + PROSE), URL).markdown.count("lay 1 feet deeper") == 2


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


def test_a_plan_that_is_marked_as_popular_is_not_taken_for_a_teaser() -> None:
    plans = PLANS.replace('<div class="card"><h3>Ketch', '<div class="card most-popular"><h3>Ketch')
    assert "$37/month" in read(designed(f"{STORY}<div>{plans}</div>"), URL).markdown


def test_the_three_steps_give_what_read_gives() -> None:
    html = designed(STORY)
    assert to_markdown(main_content(visible_tree(html, URL))) == read(html, URL).markdown


def test_a_simple_page_loads_no_heavy_library() -> None:
    code = (
        "import sys; from browsergate.content import read; read('<main>a</main>', 'http://a.example/');"
        "sys.exit(bool({'numpy', 'pypdfium2'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
