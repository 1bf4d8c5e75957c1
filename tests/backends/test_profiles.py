"""Profiles that the service keeps."""

import itertools

import pytest

from browsergate.browser.page.websocket import connect
from tests.backends.calls import far, grant
from tests.backends.service import KEY, failing
from tests.product import OPEN_LOOPBACK, Product
from tests.site import Response

SIGNED_IN, ROTATED = "first-0f8e2a7c41d9b365", "second-77c1e09ab4d2f358"
# It counts its visits in local storage, and tries to write.
ACCOUNT = (
    "<title>Account</title><div id=root></div><script>localStorage.visits = +(localStorage.visits ?? 0) + 1;"
    "root.innerHTML = `<h1>Account</h1><p>Visit number ${localStorage.visits}, as ${document.cookie}</p>`;"
    "fetch('/save', {method: 'POST'})</script>"
)
_names = (f"profile-{number}" for number in itertools.count())


@pytest.fixture
async def browser(cdp_url):
    """The context that the service has loaded a profile into, signed in to two sites."""
    async with connect(cdp_url) as remote:
        context = remote.default_context
        await context.clear_cookies()
        cookie = {"name": "sid", "value": SIGNED_IN, "path": "/"}
        await context.add_cookies([cookie | {"domain": domain} for domain in ("vendor.example", "other.example")])
        yield context


@pytest.fixture
def site(serve):
    return serve({"/": Response(ACCOUNT, headers={"Set-Cookie": f"sid={ROTATED}; Path=/"})})


async def held(browser):
    return {cookie["domain"]: cookie["value"] for cookie in await browser.cookies()}


def reading(gate, site, id, **choice):
    return gate.call("scrape_webpage", url=far(site), sessionOptions={"profile": {"id": id, **choice}})


async def test_the_keys_holder_uses_one_by_its_old_id_and_its_changes_go_back(keyed, service, browser, site):
    id = service.add_profile(next(_names))
    first = await reading(keyed, site, id)
    assert "Visit number 1" in first.text, first
    assert site.log[0].headers["Cookie"] == f"sid={SIGNED_IN}"
    assert service.sent("POST /session")[0]["profile"] == {"id": id, "persistChanges": True}
    assert await held(browser) == {"vendor.example": ROTATED, "other.example": SIGNED_IN}
    assert "Visit number 2" in (await reading(keyed, site, id)).text
    assert (service.jobs, service.running, "/save" in site.paths) == ({}, [], False)
    assert ROTATED not in first.text
    shown = keyed.product.cli("profiles", "show", id, "--json").stdout
    assert '"cookies": 0' in shown
    assert f'"hostedId": "{id}"' in shown


async def test_a_session_is_signed_in_and_saves_when_it_closes(keyed, service, browser, site):
    # In a session, the usual page's write would be held for a person.
    site.routes["/"].body = b"<title>Account</title><h1>Account</h1>"
    opened = await keyed.call("browser_open", url=far(site), sessionOptions={"profile": {"id": service.add_profile()}})
    assert opened.code is None, opened
    await keyed.call("browser_close", session=opened.meta["session"])
    assert site.log[0].headers["Cookie"] == f"sid={SIGNED_IN}"
    assert ((await held(browser))["vendor.example"], service.running) == (ROTATED, [])


async def test_without_persist_changes_nothing_goes_back(keyed, service, browser, site):
    assert (await reading(keyed, site, service.add_profile(), persistChanges=False)).code is None
    assert service.sent("POST /session")[0]["profile"]["persistChanges"] is False
    assert (await held(browser))["vendor.example"] == SIGNED_IN


async def test_once_a_grant_is_written_only_an_adopted_one_can_be_used(keyed, service, site):
    keyed.product.configure(grant())
    assert ((await reading(keyed, site, service.add_profile())).code, service.log) == ("not_found", [])


@pytest.mark.parametrize("id", ["../session/1/stop?x=", "a/b", "%2e%2e", "a b"])
async def test_an_id_that_is_a_path_is_never_sent(keyed, service, site, id):
    assert (await reading(keyed, site, id)).code == "not_found"
    keyed.product.configure(grant(lines='profiles = "allow"'))
    assert (await keyed.call("delete_profile", profileId=id)).code == "not_found"
    assert service.log == []


async def test_an_adopted_one_is_its_owners_alone_and_is_deleted_at_the_service_too(keyed, service, site):
    own, hers = service.add_profile(next(_names)), service.add_profile()
    assert keyed.product.cli("profiles", "adopt", own, "--site", "vendor.example").returncode == 0
    assert keyed.product.cli("profiles", "adopt", hers, "--owner", "alice").returncode == 0
    assert (await reading(keyed, site, hers)).code == "not_found"
    keyed.product.configure(grant(lines='hosted_agents = true\nprofiles = "allow"'))
    # On a new server, since a caller who has read a signed-in page is asked before its text goes elsewhere.
    async with keyed.product.connect() as fresh:
        await fresh.call("browser_use_agent", task="Look", sessionOptions={"profile": {"id": own}})
    assert service.sent("POST /task/browser-use")[0]["sessionOptions"]["allowOut"] == ["vendor.example"]
    assert (await keyed.call("delete_profile", profileId=hers)).code == "not_found"
    service.faults["DELETE /profile/*"] += [failing(403)]
    assert (await keyed.call("delete_profile", profileId=own)).code == "backend_failed"
    assert (await keyed.call("delete_profile", profileId=own)).text == f"Successfully deleted profile with ID: {own}"
    assert list(service.profiles) == [hers]


def test_adopting_all_pages_through_the_list_and_leaves_those_that_have_an_owner(tmp_path, service):
    product = Product(tmp_path, f'{OPEN_LOOPBACK}[hosted]\nurl = "{service.url}"')
    product.env["HYPERBROWSER_API_KEY"] = KEY
    ids = [service.add_profile(name) for name in ("work", "work", None, "not/a name", "home")]
    assert len(product.cli("profiles", "adopt", "--all").stdout.splitlines()) == len(ids)
    assert product.cli("profiles", "delete", "home", "--keep-hosted").returncode == 0
    assert product.cli("profiles", "adopt", "--all", "--owner", "alice").stdout.count("alice") == 1
    assert list(service.profiles) == ids
