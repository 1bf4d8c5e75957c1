"""The `[browser]` table of the config file."""

from pathlib import Path

from pydantic import PositiveFloat, PositiveInt

from browsergate.policy.section import Section


class BrowserSettings(Section):
    # Unset means the Chromium, Chrome or Edge that is installed.
    executable: Path | None = None
    headed: bool = False
    # Pages rendered at once.
    pages: PositiveInt = 4
    idle_seconds: PositiveFloat = 600
    cdp_url: str | None = None
