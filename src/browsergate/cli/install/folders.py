"""Where desktop clients keep their settings on each operating system."""

import os
from pathlib import Path

_CLAUDE_DESKTOP_CONFIG = "Claude/claude_desktop_config.json"


def folder_from(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable, "").strip() or default)


def xdg_config_home() -> Path:
    return folder_from("XDG_CONFIG_HOME", Path.home() / ".config")


def application_data(platform: str) -> Path:
    """Returns the folder that Electron calls `appData`. Unlike platformdirs, it ignores XDG_CONFIG_HOME on macOS."""
    if platform == "win32":
        return folder_from("APPDATA", Path.home() / "AppData/Roaming")
    return Path.home() / "Library/Application Support" if platform == "darwin" else xdg_config_home()


def claude_desktop_config(platform: str) -> Path:
    """Returns the file that Claude Desktop reads.

    On Windows it is an MSIX package, whose private copy of a file under %APPDATA% hides the real one. Where only the
    real one exists the package reads that, and a new private copy would hide the user's other servers.
    """
    plain = application_data(platform) / _CLAUDE_DESKTOP_CONFIG
    if platform != "win32":
        return plain
    packages = sorted(folder_from("LOCALAPPDATA", Path.home() / "AppData/Local").glob("Packages/Claude_*"))
    candidates = [*(package / "LocalCache/Roaming" / _CLAUDE_DESKTOP_CONFIG for package in packages), plain]
    return first_existing(candidates, candidates[0])


def cursor_cli_folder(platform: str) -> Path:
    follows_xdg = platform not in ("darwin", "win32") and os.environ.get("XDG_CONFIG_HOME")
    return folder_from("CURSOR_CONFIG_DIR", xdg_config_home() / "cursor" if follows_xdg else Path.home() / ".cursor")


def first_existing(candidates: list[Path], default: Path) -> Path:
    return next((path for path in candidates if path.exists()), default)
