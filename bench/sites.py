"""Serves a folder on loopback from a process of its own, so that it takes no time from the client."""

import asyncio
import mimetypes
import multiprocessing
import socket
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from aiohttp import web

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")
POSTGRES_DOCS = Path("/usr/share/doc/postgresql-doc-15/html")
# For what is under /slow/.
SLOW_SECONDS = 0.05


def _serve(folder, latency, listener):
    @cache
    def body(path):
        file = folder / (path + "index.html" if path.endswith("/") else path).lstrip("/")
        return file.read_bytes() if ".." not in path and file.is_file() else None

    async def answer(request):
        if wait := SLOW_SECONDS if request.path.startswith("/slow/") else latency:
            await asyncio.sleep(wait)
        if body(request.path) is None:
            raise web.HTTPNotFound
        return web.Response(body=body(request.path), content_type=mimetypes.guess_type(request.path)[0] or "text/html")

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    web.run_app(app, sock=listener, print=None, access_log=None)


@contextmanager
def serving(folder, latency=0.0):
    """Yields the origin."""
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing. On Debian: apt-get install python3.11-doc postgresql-doc-15")
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = multiprocessing.Process(target=_serve, args=(folder, latency, listener), daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()
            process.join()
