"""Finds the installed builds of Chromium: the full browser, and the lighter headless shell."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from browsergate.config.browser import BrowserSettings

HOW_TO_INSTALL = (
    "Install Chromium, Chrome or Edge (on Debian: apt install chromium chromium-headless-shell), or run: "
    "pipx run playwright install chromium. If it is in an unusual place, set browser.executable."
)

_SHELL_COMMANDS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_COMMANDS = ("chromium", "google-chrome-stable", "google-chrome", "chromium-browser", "microsoft-edge", "chrome")
_LINUX = ("/usr/bin/chromium", "/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/snap/bin/chromium")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_DOWNLOADED = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*", "chrome-win*/chrome.exe")
_DOWNLOADED_SHELLS = ("*/chrome-headless-shell", "*/chrome-headless-shell.exe", "*/headless_shell")
_SCRIPT_BYTES = 8192


def find_chromium(settings: BrowserSettings, *, prefer_shell: bool = False) -> Path | None:
    """Returns the preferred build, or else the other. A snap comes last, since it is confined and slow to start.

    A configured executable is the only one considered: another browser must not stand in for it unasked.
    """
    if settings.executable:
        found = shutil.which(settings.executable.expanduser())
        return Path(found) if found else None
    candidates = chain(_shells(), _full_browsers()) if prefer_shell else chain(_full_browsers(), _shells())
    snap = None
    for path in candidates:
        if os.access(path, os.X_OK) and path.is_file():
            if not _is_snap(path):
                # A snap has windows, which the shell has not.
                return snap if snap and is_headless_shell(path) else path
            snap = snap or path
    return snap


def is_headless_shell(executable: Path) -> bool:
    return bool(re.search(r"headless[-_]shell", executable.name))


def data_parent(executable: Path) -> Path | None:
    """Where the browser's temporary folder must lie, if not in the system's: a snap has a private /tmp."""
    if not _is_snap(executable):
        return None
    (parent := Path.home() / "snap" / "chromium" / "common").mkdir(parents=True, exist_ok=True)
    return parent


def _is_snap(executable: Path) -> bool:
    """Snap's commands are links to `snap`, and Ubuntu's chromium-browser is a script that runs one."""
    if executable.resolve().name == "snap" or executable.is_relative_to("/snap"):
        return True
    try:
        with executable.open("rb") as file:
            start = file.read(_SCRIPT_BYTES)
    except OSError:
        return False
    return start.startswith(b"#!") and b"/snap/bin/" in start


def _shells() -> Iterator[Path]:
    yield from _on_path(_SHELL_COMMANDS)
    yield from _downloaded("chromium_headless_shell-*", _DOWNLOADED_SHELLS)


def _full_browsers() -> Iterator[Path]:
    yield from _on_path(_COMMANDS)
    if sys.platform == "darwin":
        for folder in (Path("/Applications"), Path.home() / "Applications"):
            yield from (folder / f"{name}.app/Contents/MacOS/{name}" for name in _MAC_APPS)
    elif sys.platform == "win32":
        roots = [os.environ.get(name) for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")]
        yield from (Path(root, path) for path in _WINDOWS for root in roots if root)
    else:
        yield from map(Path, _LINUX)
    yield from _downloaded("chromium-*", _DOWNLOADED)


def _on_path(commands: tuple[str, ...]) -> Iterator[Path]:
    return (Path(found) for command in commands if (found := shutil.which(command)))


def _downloaded(builds: str, patterns: tuple[str, ...]) -> Iterator[Path]:
    """What `playwright install` has fetched, newest first."""
    if sys.platform == "darwin":
        cache = Path.home() / "Library/Caches"
    elif sys.platform == "win32":
        cache = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    else:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    downloads = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or cache / "ms-playwright")
    for build in sorted(downloads.glob(builds), key=_revision, reverse=True):
        for pattern in patterns:
            yield from build.glob(pattern)


def _revision(build: Path) -> int:
    return int(re.sub(r"\D", "", build.name) or 0)
