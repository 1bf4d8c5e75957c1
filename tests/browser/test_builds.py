"""Which build of Chromium is chosen, and when the full browser stands in for the headless shell."""

import ssl
import sys

import pytest
import trustme

from browsergate.browser import chromium
from browsergate.browser.chromium import data_parent, find_chromium
from browsergate.config.browser import BrowserSettings
from browsergate.policy.urls import Url
from tests.browser.chromiums import on_linux, own_browsers
from tests.site import Response

PAGE = "<p>The harbour office is open on weekdays."
both_builds = pytest.mark.skipif(
    find_chromium(BrowserSettings()) == find_chromium(BrowserSettings(), prefer_shell=True),
    reason="needs the full browser and the headless shell",
)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a program on a machine that has no others."""
    if sys.platform != "linux":
        pytest.skip("lays files out as on Linux")
    for name, folder in (("PATH", "bin"), ("PLAYWRIGHT_BROWSERS_PATH", "downloads"), ("HOME", "home")):
        monkeypatch.setenv(name, str(tmp_path / folder))
    monkeypatch.setattr(chromium, "_LINUX", ())

    def install(path, text=""):
        (file := tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755)
        return file

    return install


def chosen():
    return find_chromium(BrowserSettings()), find_chromium(BrowserSettings(), prefer_shell=True)


def test_each_build_is_preferred_for_its_job_and_stands_in_for_the_other(install):
    assert chosen() == (None, None)
    shell = install("bin/chromium-headless-shell")
    assert chosen() == (shell, shell)
    assert (install("bin/google-chrome"), shell) == chosen()


def test_playwrights_newest_downloads_count_as_installed(install):
    install("downloads/chromium-999/chrome-linux64/chrome")
    full = install("downloads/chromium-1200/chrome-linux64/chrome")
    shell = install("downloads/chromium_headless_shell-1200/chrome-headless-shell-linux64/chrome-headless-shell")
    assert chosen() == (full, shell)


def test_a_snap_is_the_last_choice_and_gets_a_folder_that_it_can_see(install, tmp_path):
    wrapper = install("bin/chromium-browser", '#!/bin/sh\nexec /snap/bin/chromium "$@"')
    assert chosen() == (wrapper, wrapper)
    assert data_parent(wrapper) == tmp_path / "home/snap/chromium/common"
    (tmp_path / "bin/chromium").symlink_to(install("bin/snap"))
    edge = install("bin/microsoft-edge")
    assert (chosen(), data_parent(edge)) == ((edge, edge), None)


@both_builds
async def test_a_site_that_refuses_the_shell_is_read_in_the_full_browser_from_then_on(browsers, new_run, serve):
    async def page(request):
        refused = "Headless" in request.headers["sec-ch-ua"]
        return await Response("No robots" if refused else PAGE, status=403 if refused else 200)(request)

    site = serve({"/": page})
    for _ in range(2):
        assert "harbour" in (await browsers.render(new_run(), Url.parse(site.url))).html
    assert site.paths == ["/"] * 3


@both_builds
@on_linux
async def test_a_script_whose_authority_only_the_system_trusts_is_loaded(run, serve, tmp_path, monkeypatch):
    company, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    company.issue_cert("127.0.0.1").configure_cert(tls)
    company.cert_pem.write_to_path(tmp_path / "company.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    scripts = serve({"/app.js": Response("document.write('Drawn by the script')", "text/javascript")}, tls=tls)
    site = serve({"/": f"{PAGE}<script src={scripts.url}/app.js></script>"})
    async with own_browsers(run) as browsers:
        assert "Drawn by" in (await browsers.render(run, Url.parse(site.url))).html


@both_builds
async def test_a_rate_limit_is_not_tried_again(browsers, run, serve):
    site = serve({"/": Response(PAGE, status=429, headers={"Retry-After": "60"})})
    rendered = await browsers.render(run, Url.parse(site.url))
    assert (rendered.status, rendered.headers["retry-after"], site.paths) == (429, "60", ["/"])
