"""Over TLS too, a write is sent once when the site closes its connection without an answer."""

import socket
import ssl

import trustme
from aiohttp import web

from browsergate.browser.actions import Action
from browsergate.browser.session.registry import SessionRegistry
from browsergate.policy.urls import Url
from browsergate.vault import Vault
from tests.browser.chromiums import on_linux, own_browsers
from tests.product import OPEN_LOOPBACK

PAGE = """<p id=out></p><script>const send = path => fetch('/warm').then(r => r.text())
  .then(() => fetch(path, {method: 'POST'})).then(r => r.text(), () => 'failed').then(text => out.append(`${path} ${text}`))
</script><button onclick="send('/reset')">Reset</button><button onclick="send('/close')">Close</button>
<button onclick="send('/last')">Last</button>"""


async def reset(request):
    request.transport.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
    return web.Response()


async def close_politely(request):
    request.transport.close()
    return web.Response()


async def answer_and_close(request):
    request.transport.write(b"HTTP/1.0 200 OK\r\n\r\nanswered")
    return await close_politely(request)


@on_linux
async def test_a_closed_connection_fails_an_unanswered_write_and_spares_an_answered_one(
    new_run, serve, tmp_path, monkeypatch
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    site = serve(
        {"/": PAGE, "/warm": "", "/reset": reset, "/close": close_politely, "/last": answer_and_close}, tls=tls
    )
    run = new_run(f'{OPEN_LOOPBACK}[[grant]]\nwho = ["local"]\nwrites = "allow"', "browser_open")
    async with own_browsers(run) as browsers:
        sessions = SessionRegistry(browsers, Vault(run.repositories), run.repositories)
        session = await sessions.open(run, Url.parse(site.url))
        for label, shown in (("Reset", "/reset failed"), ("Close", "/close failed"), ("Last", "/last answered")):
            report = await session.act(run, [Action(action="click", text=label), Action(action="wait", text=shown)])
            assert report.failure is None
        await sessions.aclose()
    assert [seen.path for seen in site.log if seen.method == "POST"] == ["/reset", "/close", "/last"]
