"""Where an installed Chromium is."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from browsergate.config.browser import BrowserSettings

HOW_TO_INSTALL = (
    "Install Chromium, Chrome or Edge (on Debian: apt install chromium), or run: "
    "pipx run playwright install chromium. If it is in an unusual place, set browser.executable."
)

_COMMANDS = ("chromium", "google-chrome-stable", "google-chrome", "chromium-browser", "microsoft-edge", "chrome")
_LINUX = ("/usr/bin/chromium", "/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/snap/bin/chromium")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_DOWNLOADED = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*", "chrome-win*/chrome.exe")


def find_chromium(settings: BrowserSettings) -> Path | None:
    """A configured executable is the only one considered: another browser must not stand in for it unasked."""
    if settings.executable:
        found = shutil.which(settings.executable.expanduser())
        return Path(found) if found else None
    return next((path for path in _candidates() if os.access(path, os.X_OK) and path.is_file()), None)


def _candidates() -> Iterator[Path]:
    yield from (Path(found) for command in _COMMANDS if (found := shutil.which(command)))
    home = Path.home()
    if sys.platform == "darwin":
        for folder in (Path("/Applications"), home / "Applications"):
            yield from (folder / f"{name}.app/Contents/MacOS/{name}" for name in _MAC_APPS)
        cache = home / "Library/Caches"
    elif sys.platform == "win32":
        roots = [os.environ.get(name) for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")]
        yield from (Path(root, path) for path in _WINDOWS for root in roots if root)
        cache = Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local")
    else:
        yield from map(Path, _LINUX)
        cache = Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache")
    downloads = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or cache / "ms-playwright")
    for build in sorted(downloads.glob("chromium-*"), key=_revision, reverse=True):
        for pattern in _DOWNLOADED:
            yield from build.glob(pattern)


def _revision(build: Path) -> int:
    return int(re.sub(r"\D", "", build.name) or 0)
