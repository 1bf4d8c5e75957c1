import json
from pathlib import Path
from urllib.parse import unquote

import pytest

from browsergate.browser import autoconsent
from browsergate.errors import RenderFailed
from tests.site import Response, redirect

MODULES = Path(__file__).parents[1] / "sites/node_modules"
PAGE = "<main><h1>Prices</h1><p>What the harbour charges for a mooring this year.</p><p id=out></p></main>"
WALL = "<div id=wall style='position:fixed;inset:0;background:white'>{}</div>"
REVEAL = "<script>function reveal(how) { wall.remove(); out.textContent = 'Chose ' + how }</script>"


def cookie(run, name):
    return next(json.loads(unquote(each["value"])) for each in run.scope.cookies.export() if each["name"] == name)


def vanilla(with_reject):
    modal = {"title": "We use cookies", "acceptAllBtn": "Accept all", "showPreferencesBtn": "Manage"}
    choices = {"acceptAllBtn": "Accept all", "acceptNecessaryBtn": "Reject all", "sections": [{"title": "Cookies"}]}
    texts = {
        "consentModal": modal | ({"acceptNecessaryBtn": "Reject all"} if with_reject else {}),
        "preferencesModal": choices,
    }
    config = {
        "hideFromBots": False,
        "categories": {"necessary": {"enabled": True, "readOnly": True}, "ads": {}},
        "language": {"default": "en", "translations": {"en": texts}},
    }
    start = f"CookieConsent.run({{...{json.dumps(config)}, onConsent: () => out.textContent = 'Open'}})"
    folder = MODULES / "vanilla-cookieconsent/dist"
    routes = {
        "/cc.js": Response((folder / "cookieconsent.umd.js").read_bytes(), "text/javascript"),
        "/cc.css": Response((folder / "cookieconsent.css").read_bytes(), "text/css"),
    }
    return f"<link rel=stylesheet href=/cc.css>{PAGE}<script src=/cc.js></script><script>{start}</script>", routes


@pytest.mark.parametrize(("with_reject", "accept"), [(True, False), (False, False), (True, True)])
async def test_vanilla_cookieconsent_is_answered_as_asked(shown, run, with_reject, accept):
    text = await shown(*vanilla(with_reject), accept_cookies=accept)
    assert "Open" in text
    assert "We use cookies" not in text
    assert shown.result.consent == ("accepted" if accept else "declined")
    assert ("ads" in cookie(run, "cc_cookie")["categories"]) is accept


@pytest.mark.parametrize(("with_reject", "accept"), [(True, False), (False, False), (True, True)])
async def test_klaro_is_answered_as_asked(shown, run, with_reject, accept):
    config = {"acceptAll": True, "hideDeclineAll": not with_reject, "services": [{"name": "ads", "purposes": ["ads"]}]}
    routes = {"/klaro.js": Response((MODULES / "klaro/dist/klaro.js").read_bytes(), "text/javascript; charset=utf-8")}
    page = f"<html lang=en>{PAGE}<script>var klaroConfig = {json.dumps(config)}</script><script src=/klaro.js></script>"
    await shown(page, routes, accept_cookies=accept)
    assert shown.result.consent == ("accepted" if accept else "declined")
    assert cookie(run, "klaro") == {"ads": accept}


@pytest.mark.parametrize(
    ("notice", "yes", "no"),
    [
        ("We use cookies.", "Accept all", "Accept only necessary cookies"),
        ("Diese Seite verwendet Cookies.", "Alle akzeptieren", "Nur notwendige"),
        ("Ce site utilise des cookies.", "Tout accepter", "Continuer sans accepter"),
        ("当サイトはクッキーを使用します。", "同意する", "同意しない"),
    ],
)
async def test_a_home_made_wall_is_declined(shown, notice, yes, no):
    buttons = f"<button onclick=\"reveal('yes')\">{yes}</button><button onclick=\"reveal('no')\">{no}</button>"
    assert "Chose no" in await shown(PAGE + WALL.format(f"<p>{notice}</p>{buttons}") + REVEAL)


async def test_a_refusal_kept_behind_settings_is_found(shown):
    buttons = """<button onclick="reveal('yes')">Accept</button><button onclick="no.hidden = false">Settings</button>
        <button id=no hidden onclick="reveal('no')">Reject all</button>"""
    assert "Chose no" in await shown(PAGE + WALL.format(f"We use cookies. {buttons}") + REVEAL)


@pytest.mark.parametrize("other", ["", "<button onclick=\"reveal('to pay')\">Reject and subscribe</button>"])
async def test_a_wall_that_cannot_be_declined_stays(shown, other):
    buttons = f"<button onclick=\"reveal('yes')\">Accept</button>{other}"
    assert "Chose" not in await shown(PAGE + WALL.format(f"We use cookies. {buttons}") + REVEAL)
    assert shown.result.consent == "unanswered"


async def test_a_rule_of_autoconsent_that_would_press_accept_is_stopped(shown):
    bar = """<div id=wall class=cookieAcceptBar style='position:fixed'><div id=cookieAcceptBar class=cookieAcceptBar>
        We use cookies. <button id=cookieAcceptBarConfirm onclick="reveal('yes')">Accept</button></div></div>"""
    assert "Chose" not in await shown(PAGE + bar + REVEAL)


def form_wall():
    async def page(request):
        form = (
            "<form method=post action=/consent><button name=c value=yes>Accept</button><button name=c value=no>Decline"
        )
        return await Response(PAGE if "c" in request.cookies else f"<p>We use cookies.</p>{form}")(request)

    return {"/": page, "/consent": Response(status=303, headers={"Location": "/", "Set-Cookie": "c=1"})}


async def test_a_wall_that_posts_its_answer_is_declined(shown):
    assert "for a mooring" in await shown("", form_wall())
    assert [seen.body for seen in shown.site.log if seen.method == "POST"] == [b"c=no"]


async def test_not_even_an_answer_is_posted_with_a_profile(shown, run):
    run.scope.signed_in = True
    assert "We use cookies" in await shown("", form_wall())
    assert "/consent" not in shown.site.paths
    assert shown.result.consent == "unanswered"


async def test_a_wall_that_reloads_is_declined(shown):
    wall = WALL.format("We use cookies. <button onclick=\"localStorage.c = 'no'; location.reload()\">Reject</button>")
    assert "Chose no" in await shown(f"{PAGE}{wall}{REVEAL}<script>localStorage.c && reveal(localStorage.c)</script>")


async def test_a_wall_in_a_frame_is_declined(shown):
    inner = "We use cookies. <button onclick=\"parent.reveal('no')\">Reject all</button>"
    assert "Chose no" in await shown(PAGE + WALL.format("<iframe src=/ask></iframe>") + REVEAL, {"/ask": inner})


async def test_a_button_that_is_not_about_cookies_is_left_alone(shown):
    page = f"""{PAGE}<div>Ann invites you. <form action=/no><button>Decline</button></form></div>
        <footer><a href=/policy>Cookie policy</a></footer>"""
    await shown(page, {"/no": redirect("/")})
    assert (shown.site.paths, shown.result.consent) == (["/"], None)


def test_autoconsent_is_run_only_as_its_makers_published_it():
    published = autoconsent.ARCHIVE.read_bytes()
    assert "autoconsentSendMessage" in autoconsent.unpack(published).script
    with pytest.raises(RenderFailed, match="not the published release"):
        autoconsent.unpack(published + b"\0")
