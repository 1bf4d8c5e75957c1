"""A reverse proxy on loopback that can alter an application's pages, and that counts the clicks in them."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
from aiohttp import web
from yarl import URL

_SCRIPT = Path(__file__).with_name("alter.js").read_text()
_NOT_PASSED = {"content-length", "content-encoding", "transfer-encoding", "accept-encoding", "connection"}


class Proxy:
    def __init__(self, upstream, client):
        self.origin = ""
        self.clicks = 0
        # For alter.js.
        self.settings = {}
        self._upstream, self._client = upstream, client

    async def handle(self, request):
        if request.path == "/__clicked":
            self.clicks += 1
            return web.Response(status=204)
        if request.path == "/__alter.js":
            script = f"(() => {{ const settings = {json.dumps(self.settings)};\n{_SCRIPT} }})()"
            return web.Response(text=script, content_type="text/javascript", headers={"Cache-Control": "no-store"})
        url = URL(self._upstream + request.raw_path, encoded=True)
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._relay(request, url)
        headers, body = _passed(request.headers), await request.read()
        async with self._client.request(
            request.method, url, headers=headers, data=body, allow_redirects=False
        ) as answer:
            headers = [(name, value.replace(self._upstream, self.origin)) for name, value in _passed(answer.headers)]
            if answer.content_type == "text/html":
                page = (await answer.read()).replace(self._upstream.encode(), self.origin.encode())
                page = page.replace(b"</head>", b'<script src="/__alter.js"></script></head>', 1)
                return web.Response(body=page, status=answer.status, headers=headers)
            response = web.StreamResponse(status=answer.status, headers=headers)
            with suppress(ConnectionError, aiohttp.ClientError):
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
            return response

    async def _relay(self, request, url):
        protocols = [each.strip() for each in request.headers.get("Sec-WebSocket-Protocol", "").split(",") if each]
        headers = {name: request.headers[name] for name in ("Host", "Origin", "Cookie") if name in request.headers}
        page = web.WebSocketResponse(protocols=protocols[:1])
        await page.prepare(request)

        async def copy(source, sink):
            with suppress(ConnectionError):
                async for message in source:
                    await (sink.send_str if message.type == aiohttp.WSMsgType.TEXT else sink.send_bytes)(message.data)
            await sink.close()

        async with (
            self._client.ws_connect(url, protocols=protocols, headers=headers) as site,
            asyncio.TaskGroup() as both,
        ):
            both.create_task(copy(page, site))
            both.create_task(copy(site, page))
        return page


def _passed(headers):
    return [(name, value) for name, value in headers.items() if name.lower() not in _NOT_PASSED]


@asynccontextmanager
async def proxied(upstream):
    options = {"cookie_jar": aiohttp.DummyCookieJar(), "timeout": aiohttp.ClientTimeout(None)}
    async with aiohttp.ClientSession(**options) as client:
        proxy = Proxy(upstream, client)
        server = web.Server(proxy.handle, handler_cancellation=True, access_log=None)
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            proxy.origin = f"http://127.0.0.1:{runner.addresses[0][1]}"
            yield proxy
        finally:
            await runner.cleanup()
