"""The Chrome DevTools Protocol (CDP) client that renders, sessions and remote browsers all use.

A `Browser` has `BrowserContext`s, a context has `BrowserPage`s, and a page has `Frame`s. Nothing here knows of policy.
Calls have no deadlines of their own, since what is too long depends on the caller. They fail with `CdpError` as soon
as their page or browser has gone.
"""

from browsergate.browser.page.browser import Browser
from browsergate.browser.page.connection import CdpError, Json
from browsergate.browser.page.context import BrowserContext, ContextOptions
from browsergate.browser.page.frames import Frame, ScriptError
from browsergate.browser.page.messages import ConsoleMessage
from browsergate.browser.page.network import NetworkRequest
from browsergate.browser.page.page import DOWNLOADED, BrowserPage
from browsergate.browser.page.prompts import Dialog, Download, FileChooser

__all__ = [
    "DOWNLOADED",
    "Browser",
    "BrowserContext",
    "BrowserPage",
    "CdpError",
    "ConsoleMessage",
    "ContextOptions",
    "Dialog",
    "Download",
    "FileChooser",
    "Frame",
    "Json",
    "NetworkRequest",
    "ScriptError",
]
