import pytest

from browsergate.content import read
from tests.content.pages import APP, PROSE, URL, page, site

LONG = PROSE * 15
FILL = "<script>document.getElementById('x').textContent = 41</script>"


@pytest.mark.parametrize(
    ("main", "scripts"),
    [
        ("", APP),
        ("<h1>Fees</h1><div id=root></div>", APP),
        ("<p>One moment</p>", "<script>location.href = '/new'</script>"),
        (LONG, "<script>window.location.replace('/new')</script>"),
        (f"{PROSE}<p>Please enable JavaScript to see fees.", APP),
        (f"{LONG}<div>Loading prices…</div>", APP),
        (f"{LONG}<p>CHARGEMENT</p>", APP),
        (f"{LONG}<p>Die Preise werden geladen...</p>", APP),
        (f"{LONG}<div id=app>From {{{{ price }}}} crowns</div>", APP),
        (f"{LONG}<div id=pricing></div>{PROSE}", APP),
        (f"{LONG}<h2>Fees</h2><div id=x9></div><h2>More</h2>", APP),
        (f"{LONG}<table><thead><tr><th>Plan<th>Fee<tbody></tbody></table>", APP),
        (f"{LONG}<h2>Fees</h2><div class=skeleton></div>", APP),
        (f"{LONG}<p>From <span id=x></span> crowns", FILL),
        (f"{LONG}<p>From <span id=x>--</span> crowns", FILL),
        (f"{LONG}<div class=fees></div>", "<script>document.querySelector('.fees').innerHTML = fees()</script>"),
        (f"{PROSE}<p>From {{{{ price }}}} crowns", APP),
        (f"{PROSE}<fee-table></fee-table>", APP),
        (f"{LONG}<h2>Fees</h2><fee-table></fee-table>", APP),
        (f"{PROSE}<div hx-get=/fees hx-trigger=load></div>", APP),
        (f"{PROSE}<ul><li>One</ul>", "<script>new IntersectionObserver(() => list.append(more()))</script>"),
        (f"{LONG}<iframe src=/hours></iframe>", ""),
    ],
)
def test_a_page_that_a_browser_would_add_to_asks_for_one(main: str, scripts: str) -> None:
    assert page(main, after=scripts).render_reason


@pytest.mark.parametrize(
    ("main", "scripts"),
    [
        ("<h1>Closed today</h1>", ""),
        ("<h1>Closed today</h1>", '<script async src="https://stats.example/analytics.js"></script>'),
        ("<div id=root></div>", '<script type="application/ld+json">{}</script>'),
        (PROSE, APP),
        (f"<div id=siteNotice></div>{PROSE}", APP),
        (f"{PROSE}<ul class=list>\n  \n</ul>", APP),
        (f"{LONG}<h3>Dogs?</h3><div id=a1 data-state=closed></div><h3>Cats?</h3>", APP),
        (f"{PROSE}<h2>Loading cargo</h2><span id=anchor></span><div class=clear></div>", APP),
        (f"{PROSE}<pre>Loading...\n{{{{ name }}}}</pre>", APP),
        (f"{LONG}<div id=comments>Loading comments...</div><div id=ad-slot></div>", APP),
        (f"{PROSE}<iframe src=https://video.example/1></iframe>", APP),
        (f"{LONG}<div x-text=error></div><div hx-get=/more hx-trigger=click></div>", APP),
        (f"{PROSE}<lazy-image><img src=/quay.jpg></lazy-image>", APP),
        (f"{LONG}<fee-tabs>Monthly</fee-tabs>", f"{APP}<script>customElements.define('fee-tabs', Tabs)</script>"),
        (PROSE, f"<footer><span id=x></span></footer>{FILL}"),
    ],
)
def test_a_complete_page_asks_for_no_browser(main: str, scripts: str) -> None:
    assert page(main, after=scripts).render_reason is None


@pytest.mark.parametrize(
    ("main", "still"), [("", True), ("Loading…", True), ("Closed", False), (f"{PROSE}<div id=root></div>", False)]
)
def test_a_rendered_page_has_a_reason_only_if_it_is_still_bare(main: str, still: bool) -> None:
    assert bool(read(site(main, after=APP), URL, rendered=True).render_reason) == still
