"""Browsers of a test's own, and their processes."""

import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil
import pytest

from browsergate.browser.browsers import Browsers
from browsergate.config.browser import BrowserSettings
from browsergate.egress.address_guard import AddressGuard

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks into /proc")


@asynccontextmanager
async def own_browsers(run, endpoints=None, **settings):
    browsers = Browsers(BrowserSettings(**settings), AddressGuard(run.repositories.heartbeat, proxies={}), endpoints)
    try:
        yield browsers
    finally:
        await browsers.aclose()


def processes(scratch):
    """The command lines of the processes that this test's browser consists of, by id."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if str(scratch) in (command := path.read_text()):
                found[int(path.parent.name)] = command
    return found


def has_ended(scratch):
    """The sweeper stays until the browser is replaced or closed."""
    return all("temp_folder" in command for command in processes(scratch).values())


def main_process(scratch):
    """The browser itself, which a distribution's shell script may have started."""
    started = [pid for pid, command in processes(scratch).items() if "--no-startup-window" in command]
    [main] = [pid for pid in started if not any(child.pid in started for child in psutil.Process(pid).children())]
    return main
