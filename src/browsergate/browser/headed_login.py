"""A person signs in with a browser that nothing drives; what it stored is read once it has quit.

Some providers, Google among them, refuse a browser with a debugging connection, so there are two launches.
"""

import asyncio
import json
import os
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from publicsuffixlist import PublicSuffixList

from browsergate.browser.chromium import data_parent
from browsergate.browser.page import BrowserContext, CdpError
from browsergate.browser.page.pipe import spawn
from browsergate.browser.page.storage import read_storage
from browsergate.browser.temp_folder import browser_folder
from browsergate.errors import BackendFailed, GateError
from browsergate.policy.addresses import known_addresses
from browsergate.policy.patterns import SitePattern
from browsergate.policy.urls import Site, Url
from browsergate.vault import StorageState
from browsergate.vault.attached_profile import pattern_for

_BOTH_LAUNCHES = (
    # Both must encrypt cookies alike, and neither may leave anything in the person's keyring.
    "--password-store=basic",
    "--use-mock-keychain",
    # Without it, Chromium drops session cookies when it starts.
    "--restore-last-session",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_PREFERENCES = {
    # "Continue where you left off". Without it, Chromium drops session cookies when its last window closes.
    "session": {"restore_on_startup": 1},
    # No offer to save a password in a folder that is about to be removed.
    "credentials_enable_service": False,
}
_NO_NETWORK = ("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND")
_QUIT_SECONDS = 5
_READ_SECONDS = 120


@dataclass(frozen=True)
class LoginState:
    state: StorageState
    # In the order of their first visit.
    visited: tuple[Site, ...]
    # What the first page had stored before the person did anything, where that is known.
    initial: StorageState | None = None

    @property
    def sites(self) -> list[SitePattern]:
        """Those visited, then their sibling hosts that set a cookie, such as an API that no tab ever shows."""
        domain_of = PublicSuffixList().privatesuffix
        visited = [pattern_for(site) for site in self.visited if "*" not in site.host]
        hosts = {site.host for site in visited}
        domains = {domain_of(host) for host in hosts if not known_addresses(host)} - {None}
        setters = (cookie["domain"] for cookie in self.state.cookies if not cookie["domain"].startswith("."))
        siblings = [SitePattern(host) for host in setters if host not in hosts and domain_of(host) in domains]
        return list(dict.fromkeys(visited + siblings))


async def sign_in(executable: Path, url: Url | None) -> LoginState:
    async with browser_folder(data_parent(executable)) as folder:
        await _show(executable, folder, url)
        return await read_user_data(executable, folder)


async def read_user_data(executable: Path, folder: Path) -> LoginState:
    """Reads the user data folder of a Chromium that has quit. No site is contacted and none of their scripts run."""
    origins = _visited(folder / "Default" / "History")
    for would_run in ("Sessions", "Service Worker"):
        shutil.rmtree(folder / "Default" / would_run, ignore_errors=True)
    flags = [*_BOTH_LAUNCHES, *_NO_NETWORK, "--headless", *(["--no-sandbox"] if _is_root() else [])]
    try:
        async with asyncio.timeout(_READ_SECONDS), spawn(executable, flags, folder) as browser:
            stored = await stored_state(browser.default_context, origins)
    except (CdpError, TimeoutError) as error:
        cause = str(error).partition("\n")[0] or "it took too long"
        raise BackendFailed(f"cannot read what the browser stored: {cause}. Try browsergate profiles import.") from None
    return LoginState(stored, tuple(dict.fromkeys(origins.values())))


async def stored_state(context: BrowserContext, origins: Iterable[str] | None = None) -> StorageState:
    """The context's cookies, and the storage of these origins or else of all that it has seen."""
    return StorageState.of(await context.cookies(partitioned=False), await read_storage(context, origins))


async def _show(executable: Path, folder: Path, url: Url | None) -> None:
    (folder / "Default").mkdir()
    (folder / "Default" / "Preferences").write_text(json.dumps(_PREFERENCES))
    flags = [f"--user-data-dir={folder}", *_BOTH_LAUNCHES, *(["--no-sandbox"] if _is_root() else [])]
    quiet = asyncio.subprocess.DEVNULL
    try:
        browser = await asyncio.create_subprocess_exec(
            executable, *flags, str(url or "about:blank"), stdin=quiet, stdout=quiet, stderr=quiet
        )
    except OSError as error:
        raise BackendFailed(f"cannot start {executable}: {error.strerror}. Run browsergate doctor.") from None
    try:
        status = await browser.wait()
    finally:
        if browser.returncode is None:
            await _stop(browser)
    if status:
        raise BackendFailed(
            f"the browser ended with status {status}, and nothing was saved. It needs a desktop; on a machine "
            "without one, add --console."
        )


async def _stop(browser: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        browser.terminate()
        try:
            await asyncio.wait_for(browser.wait(), _QUIT_SECONDS)
        except TimeoutError:
            browser.kill()
            await browser.wait()


def _visited(history: Path) -> dict[str, Site]:
    """By origin. The history has each hop of a redirect, and so the sign-in provider that was only passed through."""
    if not history.exists():
        return {}
    try:
        with closing(sqlite3.connect(history)) as database:
            addresses = [address for (address,) in database.execute("SELECT url FROM urls ORDER BY id")]
    except sqlite3.Error as error:
        raise BackendFailed(f"cannot read the browser's history: {error}. Try browsergate profiles import.") from None
    origins = {}
    for address in addresses:
        with suppress(GateError):
            url = Url.parse(address)
            origins[url.origin] = url.site
    return origins


def _is_root() -> bool:
    """Chromium's sandbox does not start as root."""
    return os.name == "posix" and os.geteuid() == 0
