"""What a process must set up differently on Windows."""

import io
import sys


def use_utf8_output() -> None:
    """Makes redirected output UTF-8. On Windows it would be in a code page that lacks most of a page's characters."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def needs_selector_loop(platform: str, store_url: str | None) -> bool:
    """Whether the HTTP service must give up the default event loop, which psycopg's job queue refuses on Windows.

    A selector loop there watches at most 512 sockets, so nothing else uses one. It also has no asyncio subprocesses,
    which is why Chromium is started by `subprocess.Popen`.
    """
    return platform == "win32" and store_url is not None
