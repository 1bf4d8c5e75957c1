import json
import shlex
from pathlib import Path

from browsergate.browser.chromium import find_chromium
from browsergate.browser.headed_login import LoginState
from browsergate.config.browser import BrowserSettings
from browsergate.policy.urls import Site
from browsergate.vault import StorageState
from tests.product import OPEN_LOOPBACK
from tests.site import Response, redirect

SID = "9f8e7d6c5b4a39281706"
TWO_SITES = (
    f"\ufeff#HttpOnly_shop.example\tFALSE\t/\tTRUE\t0\tsid\t{SID}\r\nbank.example\tFALSE\t/\tTRUE\t0\tsid\t2\r\n"
)
STORES = """<script>
  localStorage.token = "t0ken";
  const opening = indexedDB.open("app", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("notes").put("note", "key");
  opening.onsuccess = () => navigator.serviceWorker.register("/worker.js")
    .then(() => navigator.serviceWorker.ready).then(() => window.close());
</script>"""


def test_a_profile_is_created_shown_listed_and_deleted(cli):
    alices = "--owner", "alice", "--tenant", "acme"
    id = cli("profiles", "create", "shop", "--site", "shop.example", "--tool", "scrape_*", *alices).stdout.strip()
    assert "scrape_*" in cli("profiles", "show", "shop", *alices).stdout
    assert cli("profiles", "list").stdout.split()[-5:] == ["shop", "alice", "(acme)", "shop.example", id]
    assert cli("profiles", "delete", id).stderr.startswith("not_found:")
    assert cli("profiles", "delete", id, *alices).stdout == "Deleted profile shop.\n"


def test_an_import_of_several_sites_keeps_only_those_chosen(product, cli, tmp_path):
    (file := tmp_path / "cookies.txt").write_text(TWO_SITES)
    assert "give --site" in cli("profiles", "import", "shop", file).stderr
    saved = json.loads(cli("profiles", "import", "shop", file, "--json", input="7\n2\n").stdout)
    assert (saved["sites"], saved["cookies"]) == (["shop.example"], 1)
    assert "for shop.example (cookies: 1," in cli("profiles", "import", "shop", file).stdout
    assert SID.encode() not in product.stored_bytes()


def test_login_keeps_what_an_undriven_browser_stored_without_visiting_again(product, cli, serve, tmp_path):
    provider, shop = serve(), serve()
    provider.routes["/"] = redirect(f"{shop.url}/home")
    shop.routes["/"] = redirect(provider.url)
    shop.routes["/home"] = Response(STORES, headers={"Set-Cookie": f"sid={SID}; HttpOnly"})
    shop.routes["/worker.js"] = Response("onfetch = event => event.respondWith(fetch('/worker'))", "text/javascript")
    # The page closes its own window, which stands for the person quitting.
    chromium = shlex.quote(str(find_chromium(BrowserSettings())))
    (browser := tmp_path / "browser").write_text(
        f'#!/bin/sh\necho "$@" >> "$0.launches"\nexec {chromium} "$@" --headless '
        '"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"\n'
    )
    browser.chmod(0o700)
    product.configure(f'{OPEN_LOOPBACK}[browser]\nexecutable = "{browser}"\n')

    result = cli("profiles", "login", "shop", shop.url, "--window", "--json", input="1\n")

    assert f"2  {provider.address}" in result.stderr
    saved = json.loads(result.stdout)
    assert [saved[key] for key in ("sites", "cookies", "localStorage", "indexedDB")] == [[shop.address], 1, 1, 1]
    assert [path for path in shop.paths if path != "/favicon.ico"] == ["/", "/home", "/worker.js"]
    flags = (tmp_path / "browser.launches").read_text().splitlines()[0].split()
    assert not [flag for flag in flags if "debugging" in flag or "automation" in flag]
    assert not Path(flags[0].removeprefix("--user-data-dir=")).exists()
    assert SID.encode() not in product.stored_bytes()


def test_login_offers_a_sites_own_api_host_and_no_tracker():
    hosts = "api.shop.co.uk", ".shop.co.uk", "tracker.co.uk"
    state = StorageState.of({"name": "id", "value": "1", "domain": host, "path": "/"} for host in hosts)
    offered = LoginState(state, (Site("www.shop.co.uk", 443),)).sites
    assert [str(site) for site in offered] == ["www.shop.co.uk", "api.shop.co.uk"]
