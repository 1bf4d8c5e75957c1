import pytest

from browsergate.content import read
from tests.content.pages import APP, PROSE, URL, site

LOGIN = "<form>Name <input name=n> Password <input type=password><button>Log in</button></form>"
BANNER = "<div><p>We use cookies to count visits.</p><button>Accept all</button><button>Reject</button></div>"


@pytest.mark.parametrize(
    ("html", "status", "kind"),
    [
        (site(f"<h1>Sign in</h1>{LOGIN}"), 200, "login"),
        (site(LOGIN), 200, "login"),
        (site("<p>You must be logged in to see this page.</p>"), 200, "login"),
        (site("<h1>Sign in</h1><form><input type=email><button>Next</button></form>"), 200, "login"),
        (site("<h1>Verify you are human</h1><div class=h-captcha></div>"), 200, "captcha"),
        (site("<form><div class=g-recaptcha></div></form>"), 200, "captcha"),
        ("<title>Just a moment...</title><script>window._cf_chl_opt={}</script>", 403, "bot"),
        ("<h1>Access Denied</h1>You don't have permission. Reference #18.2f", 403, "bot"),
        ("<h1>Verify you are human</h1><script>window._cf_chl_opt={}</script>", 200, "bot"),
        (f"<title>Un instant…</title>{PROSE * 3}<script>window._cf_chl_opt={{}}</script>", 200, "bot"),
        ("<div id=challenge-container></div><script>window.gokuProps={}</script>", 202, "bot"),
        (f"<h1>Oh noes!</h1>{PROSE * 4}<script id=anubis_challenge type=application/json>1</script>", 200, "bot"),
        ("<title>Vercel Security Checkpoint</title><p>We're verifying your browser", 429, "bot"),
        ("<script>window.KPSDK={}</script>", 200, "bot"),
        ("<h4>Click the button below to continue</h4><form action=/errors/validateCaptcha></form>", 200, "captcha"),
        ("<h1>Подтвердите, что вы не робот</h1>", 200, "captcha"),
        (site(BANNER), 200, "consent"),
        (site("", after=BANNER + APP), 200, "consent"),
        (site("<h1>Fees</h1><p>Choose your cookie settings to see our fees.</p>", after=BANNER), 200, "consent"),
        ("<h1>Bevor Sie fortfahren</h1><p>Wir verwenden Cookies.</p><button>Alle ablehnen</button>", 200, "consent"),
    ],
)
def test_what_stands_in_place_of_content_is_a_wall(html: str, status: int, kind: str) -> None:
    wall = read(html, URL, status=status).wall
    assert wall and wall.kind == kind


@pytest.mark.parametrize(
    "html",
    [
        site(f"<h1>Harbour</h1>{PROSE}{LOGIN}"),
        site(f"{PROSE}<h2>Sign in</h2>{LOGIN}"),
        site(PROSE, after=BANNER),
        site("<h1>Fees</h1><p>Pro: $9</p>", after=BANNER),
        site(f"<h1>Why sites ask you to verify you are human</h1>{PROSE * 3}"),
        site("<h1>Write to us</h1><form><input name=a><input type=email><div class=g-recaptcha></div></form>"),
        site("<h1>Oat cookies</h1><p>Bake for ten minutes.</p><a href=/basics>Essential baking tools</a>"),
        site(f"<h1>Cookie policy</h1>{PROSE * 3}<p>We set two cookies.</p><button>Accept</button>"),
        site("<h1>Not found</h1>"),
        site("<p>A challenge page sets <code>_cf_chl_opt</code>."),
        site("<h1>Closed today</h1>", after="<script>window._pxAppId='a'</script>"),
    ],
)
def test_a_box_or_banner_beside_content_is_no_wall(html: str) -> None:
    assert read(html, URL).wall is None


def test_a_browser_is_asked_for_only_where_it_can_get_past() -> None:
    assert read(site(BANNER, after=APP), URL).render_reason
    assert read(site(LOGIN, after=APP), URL).render_reason is None
    rendered = read(site(BANNER, after=APP), URL, rendered=True)
    assert rendered.wall and rendered.render_reason is None
