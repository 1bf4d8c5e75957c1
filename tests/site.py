"""A loopback web site whose own log says what reached it."""

import asyncio
import threading
from dataclasses import dataclass

from aiohttp import web


@dataclass(frozen=True)
class Seen:
    method: str
    path: str
    query: str
    headers: dict
    body: bytes


class Site:
    """Serves `routes` from its own thread. A route is HTML, a `Response`, or an async aiohttp handler."""

    def __init__(self, routes=None, *, host="127.0.0.1", tls=None):
        self.routes = dict(routes or {})
        self.log = []
        self.connections = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = self._call(self._start(host, tls))
        self.address = f"{host}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"

    @property
    def paths(self):
        return [seen.path for seen in self.log]

    def close(self):
        self._call(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self, host, tls):
        self._web = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._listener = await self._loop.create_server(self._accept, host, 0, ssl=tls)
        return self._listener.sockets[0].getsockname()[1]

    def _accept(self):
        self.connections += 1
        return self._web()

    async def _stop(self):
        self._listener.close()
        self._web.pre_shutdown()
        await self._web.shutdown(0.01)

    async def _handle(self, request):
        body = await request.read()
        self.log.append(Seen(request.method, request.path, request.query_string, dict(request.headers), body))
        route = self.routes.get(request.path, self.routes.get("*", Response("Not found", status=404)))
        return await (Response(route) if isinstance(route, str) else route)(request)


class Response:
    def __init__(self, body="", content_type="text/html; charset=utf-8", *, status=200, headers=None, delay=0):
        self.body = body.encode() if isinstance(body, str) else body
        self.headers = {"Content-Type": content_type, **(headers or {})}
        self.status = status
        self.delay = delay

    async def __call__(self, request):
        await asyncio.sleep(self.delay)
        return web.Response(body=self.body, status=self.status, headers=self.headers)


def redirect(to, status=302):
    return Response(status=status, headers={"Location": to})
