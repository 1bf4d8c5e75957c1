"""Starting a Chromium that can reach nothing but the proxies that it is given."""

import asyncio
import base64
import json
import os
import re
import ssl
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from browsergate.browser.chromium import HOW_TO_INSTALL, data_parent, find_chromium, is_headless_shell
from browsergate.browser.page import Browser
from browsergate.browser.page.pipe import StartFailed, spawn
from browsergate.browser.temp_folder import browser_folder
from browsergate.browser.watchdog import watch
from browsergate.config.browser import BrowserSettings
from browsergate.errors import RenderFailed
from browsergate.scope.devices import DEVICES
from browsergate.tasks import in_background

# The one name that Chromium can resolve. Any connection that does not go through a proxy fails, even to an address.
PROXY_HOST = "proxy.browsergate.invalid"
NO_PROXY_AT_ALL = "socks5://nowhere.invalid:1"

_HEAP_MEGABYTES = 1024
_CREDENTIAL = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|_PROXY$|_URL$|_HEADERS$", re.IGNORECASE)
_PEM = re.compile(r"-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----")

_BACKGROUND_SERVICES = (
    "AimEnabled", "AutofillServerCommunication", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints",
    "PreconnectToSearch", "Translate", "msForceBrowserSignIn",
)  # fmt: skip
# Each sends requests that interception never sees.
_UNSEEN_REQUESTS = ("Prerender2", "Reporting", "NetworkErrorLogging", "BackgroundFetch", "FedCm")
_HINDER_AUTOMATION = (
    "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "PaintHolding", "ThirdPartyStoragePartitioning",
)  # fmt: skip
# Each starts a renderer process for every new context, which no page of ours would use.
_IDLE_RENDERERS = (
    "SpareRendererForSitePerProcess", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup",
    "InitialWebUI", "WebUIReloadButton", "PreloadTopChromeWebUI",
)  # fmt: skip
# A new frame and compositor for each document, which isolates nothing between documents of one site.
_COSTLY = ("RenderDocument",)
_DISABLED = (*_BACKGROUND_SERVICES, *_UNSEEN_REQUESTS, *_HINDER_AUTOMATION, *_IDLE_RENDERERS, *_COSTLY)
# Without the last, Chromium holds a page's tasks back until the frame after each click, which triples its time.
_ENABLED = (
    "SkipListAccountsWithoutGaiaCookies", "CDPScreenshotNewSurface", "WebMCP",
    "DeferRendererTasksAfterInput:policy/minimal-types",
)  # fmt: skip
_FLAGS = (
    "--no-startup-window",
    f"--host-resolver-rules=MAP {PROXY_HOST} 127.0.0.1, MAP * ~NOTFOUND",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    # The full browser does so by default, and the shell does not.
    "--site-per-process",
    # No switch stops these two services, so they are given an address that no proxy expects.
    "--gaia-url=https://nowhere.invalid",
    "--component-updater=url-source=https://nowhere.invalid",
    f"--disable-features={','.join(_DISABLED)}",
    # For service and shared workers, which no tab's emulation reaches.
    f"--user-agent={DEVICES['desktop'].user_agent}",
    "--window-size=1280,940",
    f"--js-flags=--max-old-space-size={_HEAP_MEGABYTES}",
    "--allow-browser-signin=false",
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-breakpad",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-dev-shm-usage",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-hang-monitor",
    "--disable-prompt-on-repost",
    "--disable-renderer-backgrounding",
    "--disable-search-engine-choice-screen",
    "--disable-sync",
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    "--force-color-profile=srgb",
    "--metrics-recording-only",
    "--no-default-browser-check",
    "--no-first-run",
    "--no-service-autorun",
    "--password-store=basic",
    "--use-mock-keychain",
)
_HEADLESS = ("--headless", "--hide-scrollbars", "--mute-audio")
# Without a mouse attached, pages would be told that nothing can hover.
_MOUSE = "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"
# An image or font that is never asked for costs far less than one that is intercepted and refused.
_TEXT_ONLY = (f"--blink-settings={_MOUSE},loadsImagesAutomatically=false", "--disable-remote-fonts")

# The full browser is told in its preferences not to fetch ahead. The shell has none, so it gets no slots to do it in.
_NO_PREFETCH = "PrefetchSchedulerTesting:" + "/".join(
    f"kPrefetchSchedulerTestingActiveSetSizeLimitFor{queue}/0" for queue in ("Base", "Burst")
)


def installed(settings: BrowserSettings, *, prefer_shell: bool = False) -> Path:
    if executable := find_chromium(settings, prefer_shell=prefer_shell):
        return executable
    missing = f"{settings.executable} is not a program" if settings.executable else "no Chromium is installed"
    raise RenderFailed(f"this needs a browser, and {missing}. {HOW_TO_INSTALL}")


@asynccontextmanager
async def launched(
    executable: Path, proxy_rules: str, *, headed: bool = False, popups: bool = True, text_only: bool = False
) -> AsyncIterator[Browser]:
    """`proxy_rules` hold for the browser itself, and for each context that is given none of its own.

    The full browser blocks pop-ups that no click asked for. The shell blocks all of them or, with `popups`, none.
    With `text_only`, pages load no images or fonts.
    """
    shell = is_headless_shell(executable)
    if shell and headed:
        raise RenderFailed(f"{executable} has no window to show. Leave out --headed. {HOW_TO_INSTALL}")
    async with AsyncExitStack() as stack:
        folder = await stack.enter_async_context(browser_folder(data_parent(executable)))
        flags = [*_FLAGS, f"--proxy-server={proxy_rules}"]
        if not headed:
            flags += [*_HEADLESS, *(_TEXT_ONLY if text_only else [f"--blink-settings={_MOUSE}"])]
        features = [*_ENABLED, _NO_PREFETCH] if shell else [*_ENABLED]
        if text_only and sys.platform == "linux":
            # One process fewer to start. Only on Linux does that process have no sandbox to lose.
            features.append("NetworkServiceInProcess2")
        flags.append(f"--enable-features={','.join(features)}")
        if not shell:
            await asyncio.to_thread(_write_preferences, folder)
        elif not popups:
            flags.append("--block-new-web-contents")
        if sys.platform == "linux" and os.geteuid() == 0:
            flags.append("--no-sandbox")
        environment = {**_without_keys(os.environ), "BREAKPAD_DUMP_LOCATION": str(folder), "TMPDIR": str(folder)}
        try:
            browser = await stack.enter_async_context(spawn(executable, flags, folder, environment))
        except StartFailed as error:
            raise RenderFailed(_why_not_started(executable, error.message)) from None
        async with in_background(watch(browser, folder)):
            yield browser


def _without_keys(environment: Mapping[str, str]) -> dict[str, str]:
    """A renderer that a page has broken into can read its own environment."""
    return {name: value for name, value in environment.items() if not _CREDENTIAL.search(name)}


def _write_preferences(folder: Path) -> None:
    preferences = {
        "certificates": {"ca_certificates": _trusted_certificates()},
        # Never: speculation rules fetch without passing through interception.
        "net": {"network_prediction_options": 2},
        "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
        "signin": {"allowed": False, "allowed_on_next_startup": False},
        "safebrowsing": {"enabled": False},
        "alternate_error_pages": {"enabled": False},
        "credentials_enable_service": False,
        "plugins": {"always_open_pdf_externally": True},
    }
    (folder / "Default").mkdir()
    (folder / "Default" / "Preferences").write_text(json.dumps(preferences))


def _trusted_certificates() -> list[str]:
    """What OpenSSL trusts, in base64. On Linux, Chromium reads neither the system's bundle nor SSL_CERT_FILE."""
    if sys.platform in ("darwin", "win32"):
        return []
    paths = ssl.get_default_verify_paths()
    files = [
        *([Path(paths.cafile)] if paths.cafile else []),
        *(Path(paths.capath).glob("*.[0-9]") if paths.capath else []),
    ]
    found: set[bytes] = set()
    for file in files:
        with suppress(OSError, ValueError):
            found.update(map(base64.b64decode, _PEM.findall(file.read_text(errors="replace"))))
    return [base64.b64encode(certificate).decode() for certificate in found]


def _why_not_started(executable: Path, log: str) -> str:
    if re.search(r"no usable sandbox|sandboxing failed|SUID sandbox|new namespace", log, re.IGNORECASE):
        return (
            f"{executable} cannot start its sandbox, and is not run without it. Install the system's own package "
            "(on Debian: chromium-sandbox), or allow unprivileged user namespaces."
        )
    if re.search(r"X server|XServer|\$DISPLAY", log):
        return "there is no display to show the browser on. Leave out --headed."
    return f"{executable} did not start ({log.splitlines()[-1][:200]}). {HOW_TO_INSTALL}"
