"""Serves the demo site, a made-up vendor with public pages and an account, for `demo` and `doctor`."""

import html
import secrets
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import parse_qsl

import tomlkit

from browsergate.config.browser import BrowserSettings
from browsergate.errors import InvalidInput

_FOLDER = Path(__file__).with_name("demo_site")
_LOGIN, _QUEUES = "/login.html", "/queues.html"
# The login page prints it.
_PASSWORD = "high-tide"


@dataclass(frozen=True)
class DemoServer:
    origin: str
    home: Path
    config: Path


@dataclass
class _Account:
    session: str = field(default_factory=lambda: secrets.token_hex(16))
    queues: list[str] = field(default_factory=lambda: ["emails"])


class _SiteHandler(SimpleHTTPRequestHandler):
    def __init__(self, account: _Account, *connection: Any) -> None:
        self._account = account
        super().__init__(*connection, directory=str(_FOLDER))

    def do_GET(self) -> None:
        if self.path != _QUEUES:
            return super().do_GET()
        if not self._is_signed_in():
            return self._redirect(_LOGIN)
        queues = "".join(f"<li>{html.escape(name)}</li>" for name in self._account.queues)
        body = Template((_FOLDER / _QUEUES[1:]).read_text("utf-8")).substitute(queues=queues).encode()
        return self._respond(200, {"Content-Type": "text/html; charset=utf-8"}, body)

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")))
        if self.path == "/login" and form.get("password") == _PASSWORD:
            self._respond(303, {"Location": _QUEUES, "Set-Cookie": f"session={self._account.session}; HttpOnly"})
        elif self.path == _QUEUES and self._is_signed_in():
            self._account.queues.append(form.get("name", ""))
            self._redirect(_QUEUES)
        else:
            self._redirect(_LOGIN)

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _is_signed_in(self) -> bool:
        return self._account.session in self.headers.get("Cookie", "")

    def _redirect(self, path: str) -> None:
        self._respond(303, {"Location": path})

    def _respond(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serve_site(port: int = 0) -> Iterator[str]:
    """Serves the site on loopback, and yields its host and port."""
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), partial(_SiteHandler, _Account()))
    except OSError as error:
        raise InvalidInput(f"cannot listen on port {port}: {error.strerror}. Choose another.") from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"localhost:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def demo_server(browser: BrowserSettings) -> Iterator[DemoServer]:
    """Serves the site with a temporary state folder, so that the user's own config and audit log are left alone."""
    with serve_site() as site, tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.toml")
        tables = {
            "network": {"private": [site]},
            "browser": browser.model_dump(mode="json", include={"executable"}, exclude_none=True),
        }
        config.write_text(tomlkit.dumps(tables), encoding="utf-8")
        yield DemoServer(f"http://{site}", Path(folder), config)
