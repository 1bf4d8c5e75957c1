"""Serves the demo site with a temporary state folder, for `demo` and `doctor`."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import tomlkit

from browsergate.config.browser import BrowserSettings


@dataclass(frozen=True)
class DemoServer:
    origin: str
    home: Path
    config: Path


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def demo_server(browser: BrowserSettings) -> Iterator[DemoServer]:
    """The user's own config and audit log are left alone."""
    handler = partial(_Quiet, directory=str(Path(__file__).with_name("demo_site")))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        site, config = f"localhost:{server.server_port}", Path(folder, "config.toml")
        tables = {
            "network": {"private": [site]},
            "browser": browser.model_dump(mode="json", include={"executable"}, exclude_none=True),
        }
        config.write_text(tomlkit.dumps(tables), encoding="utf-8")
        try:
            yield DemoServer(f"http://{site}", Path(folder), config)
        finally:
            server.shutdown()
