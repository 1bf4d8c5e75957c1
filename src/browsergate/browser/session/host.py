"""Applies the policy to each action, before the driver performs it."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from browsergate.browser.actions import Action, ActionHost, ActionStep, EmbeddedPdf, LoginPrompt
from browsergate.browser.actions.form_fields import FormReader
from browsergate.browser.actions.schema import TYPING
from browsergate.browser.page import BrowserPage, CdpError, Download
from browsergate.browser.session import page_content
from browsergate.browser.session.activity import Activity, Interaction
from browsergate.browser.session.http_auth import HttpAuth
from browsergate.browser.session.pending_writes import PendingWrites
from browsergate.browser.session.quiet_holds import QuietHolds
from browsergate.browser.session.websockets import WebSocketGate
from browsergate.browser.session.write_preview import WritePreview, fingerprint, shown_fields
from browsergate.errors import ActionFailed, GateError, PolicyDenied
from browsergate.policy.housekeeping import is_committing_label
from browsergate.policy.request_body import leaves
from browsergate.policy.request_decision import Control
from browsergate.policy.requests import PageRequest
from browsergate.policy.urls import Url
from browsergate.runs.files import Files, described
from browsergate.runs.request_checks import confirm_address, confirm_text
from browsergate.vault.vault import Vault

LOOKING = frozenset({"snapshot", "screenshot", "find", "read", "extract", "console", "network", "wait"})
# These carry nothing of the model's to the page.
_MOVING = frozenset({"scroll", "hover", "resize", "back", "forward", "reload"})
_FILE = re.compile(
    r"\.(?:pdf|zip|gz|tgz|7z|xz|csv|xlsx?|docx?|pptx?|od[tsp]|exe|msi|dmg|pkg|deb|rpm|apk|iso|epub)$", re.I
)
_VALUE_ROLES = frozenset({"checkbox", "radio", "switch", "option", "menuitemcheckbox", "menuitemradio"})
_PLACEHOLDER = re.compile(r"\{\{\w+:[^{}]*\}\}")
_DOWNLOAD_SECONDS = 120


class SessionHost(ActionHost):
    def __init__(
        self,
        activity: Activity,
        writes: PendingWrites,
        quiet: QuietHolds,
        sockets: WebSocketGate,
        waiting: asyncio.Event,
        files: Files,
        vault: Vault,
    ) -> None:
        super().__init__()
        self.navigation_held = waiting
        # The driver's, which exists only once it has been given this host.
        self.forms: FormReader
        self._activity, self._writes, self._files, self._vault = activity, writes, files, vault
        self._quiet, self._sockets = quiet, sockets
        self._scope = activity.run.scope
        self.http_auth = HttpAuth(self._scope)
        self._page: Url | None = None
        # The site from which this step's download was cleared before it was asked for.
        self._cleared: str | None = None

    @property
    def login_prompt(self) -> LoginPrompt | None:
        return self.http_auth.prompt

    def set_login(self, origin: str, user: str, password: str) -> None:
        self.http_auth.set_login(origin, user, password)

    def check_navigation(self, url: str) -> None:
        parsed = Url.parse(url)
        self._scope.check(parsed.site)
        if parsed.credentials:
            raise PolicyDenied("a URL with a login in it can only start a session. Give it to browser_open.")

    async def resolve_text(self, text: str, frame_url: str) -> str:
        return await self._vault.fill(self._activity.run, text, frame_url)

    async def before(self, step: ActionStep) -> None:
        activity, action = self._activity, step.action
        if activity.person:
            return
        activity.run.record("action", action=action.action, description=step.description, page=step.frame_url)
        self._page = _web_url(step.frame_url) or self._page
        if action.action in LOOKING or (action.action == "tabs" and not action.url):
            return
        opening = activity.step is None and action.action == "navigate"
        activity.step, self._cleared, self.http_auth.prompt = step, None, None
        if action.action in _MOVING:
            return
        await self._confirm_disclosure(step)
        if action.action == "evaluate":
            self._allow_script()
        if opening:
            await self._confirm_download(step)
            return
        interaction = Interaction(step, self._page, self._control(step))
        activity.begin(interaction)
        if action.action == "send":
            self._quiet.send(action.text)
        elif action.action == "upload":
            await self._confirm_upload(action)
        elif action.action == "webmcp":
            await self._writes.confirm(self._tool_call(action))
        else:
            await self._confirm_download(step)
        if action.action != "dialog":
            await self._sockets.confirm_press(interaction)
        if interaction.control and is_committing_label(interaction.control.label):
            self._quiet.drop_drafts()
        await self._note_edit(step)

    async def upload_path(self, name: str) -> Path:
        path = self._files.find(name)
        if await asyncio.to_thread(described, path) != self._files.uploaded.get(path.name):
            raise ActionFailed(f"{path.name} changed after it was approved. Upload it again.")
        return path

    async def save_download(self, download: Download) -> str:
        try:
            url = _web_url(download.url.removeprefix("blob:")) or self._page
            if url is None:
                raise PolicyDenied("a download that comes from no site is not kept.")
            cleared, self._cleared = self._cleared, None
            if cleared is None:
                await self._writes.confirm(_download(url, download.suggested_filename))
            path = await self._store(download)
        finally:
            with suppress(CdpError, TimeoutError):
                async with asyncio.timeout(5):
                    await download.discard()
        facts = await asyncio.to_thread(described, path)
        self._activity.run.record("download", url=url.href, path=str(path), file=facts)
        return f"Saved {path} ({facts.partition(' bytes')[0]} bytes)"

    async def read(self, page: BrowserPage, action: Action, pdfs: Sequence[EmbeddedPdf]) -> str:
        return await page_content.read(self._activity.run, page, action, pdfs, self._quiet.needed)

    def _allow_script(self) -> None:
        if not self._scope.permit.javascript:
            raise PolicyDenied(
                f"{self._scope.permit.rule} does not let the model run JavaScript. Use the other actions, or set "
                "javascript = true in a [[grant]]."
            )
        if not self._scope.is_anonymous:
            raise PolicyDenied("JavaScript never runs in a session with a profile or a secret. Use the other actions.")
        self._scope.scripted = True

    def _control(self, step: ActionStep) -> Control | None:
        action, last = step.action, self._activity.interaction
        if action.action == "dialog":
            # The request of a control that first asks "are you sure" comes with the answer to that.
            return last.control if last and not last.writes else None
        if action.action == "select":
            return Control(action.choices[0] if action.choices else step.name, sets_value=True)
        if not _activates(action) or (action.action == "press" and step.role in ("textbox", "searchbox", "combobox")):
            return None
        href = _web_url(step.href) if step.role == "link" and "#" not in (step.href or "#") else None
        return Control(step.name, href, sets_value=step.role in _VALUE_ROLES)

    async def _confirm_disclosure(self, step: ActionStep) -> None:
        """After a signed-in read, an address or a text of the model's own may take what it read to another site."""
        action, run = step.action, self._activity.run
        if url := _web_url(action.url):
            await confirm_address(run, url)
        text = action.text if action.action in TYPING | {"evaluate"} else None
        if action.action == "press" and len(action.key or "") == 1:
            text = action.key
        text = str(action.input) if action.action == "webmcp" and action.input else text
        if text and self._page and _PLACEHOLDER.sub("", text).strip():
            await confirm_text(run, self._page.site, "type", text)

    async def _note_edit(self, step: ActionStep) -> None:
        action, edits = step.action, self._activity.edits
        typing = action.action in TYPING
        if step.role and step.role != "link":
            edits.observe(await self.forms.fields(step.frame_url), step.name if typing else None)
        if typing:
            edits.note_typed(step.name, action.text or "")

    async def _confirm_download(self, step: ActionStep) -> None:
        if (link := _web_url(step.href)) and _fetches_file(step, link):
            self._scope.check(link.site)
            await self._writes.confirm(_download(link, link.path.rpartition("/")[2]))
            self._cleared = link.origin

    async def _confirm_upload(self, action: Action) -> None:
        page = self._current_page()
        self._scope.check(page.site)
        paths = [self._files.find(name) for name in action.choices]
        files = {path.name: await asyncio.to_thread(described, path) for path in paths}
        self._files.uploaded.update(files)
        caveat = (
            f"The page can read a file as soon as it is chosen. This also allows the one request that takes it to "
            f"{page.site}, unless that holds other edits."
        )
        names, fields = ", ".join(files), tuple(files.items())
        summary, request = f"UPLOAD {names} to {page.origin}", PageRequest("UPLOAD", page)
        preview = WritePreview(
            request, summary, f"uploads {names}", None, fields, (caveat,), fingerprint(summary, fields)
        )
        if await self._writes.confirm(preview):
            self._activity.uploads.approve(page.site, files)

    def _tool_call(self, action: Action) -> WritePreview:
        page = self._current_page()
        fields, caveats = shown_fields(leaves(action.input) if action.input else (), self._scope.redactor)
        summary, effect = f"WEBMCP {action.tool} on {page.origin}", f"runs the page's own tool {action.tool}"
        caveats.append("The page says what its tool does, and nothing checks that. Its requests are still held.")
        request = PageRequest("WEBMCP", page)
        return WritePreview(request, summary, effect, summary, fields, tuple(caveats), fingerprint(summary, fields))

    def _current_page(self) -> Url:
        if self._page is None:
            raise ActionFailed("No web page is open. Navigate to one first.")
        return self._page

    async def _store(self, download: Download) -> Path:
        try:
            arrived = await asyncio.wait_for(download.path(), _DOWNLOAD_SECONDS)
        except (CdpError, TimeoutError):
            raise ActionFailed(
                "The download broke off, took over 2 minutes or passed 1 GB. Nothing was kept."
            ) from None
        return await asyncio.to_thread(
            self._files.keep, arrived, self._scope.redactor.scrub(download.suggested_filename)
        )


def _download(url: Url, name: str) -> WritePreview:
    caveat = f"This allows every download from {url.site} for the rest of the session."
    fields = (("file", name[:200]),)
    request, summary, effect = PageRequest("DOWNLOAD", url), f"DOWNLOAD {url.href[:2000]}", f"downloads {name[:200]}"
    return WritePreview(request, summary, effect, f"DOWNLOAD {url.origin}", fields, (caveat,), for_session=True)


def _activates(action: Action) -> bool:
    key = (action.key or "").rpartition("+")[2].lower()
    return action.action in ("click", "check", "download") or key in ("enter", "return", "space", " ")


def _fetches_file(step: ActionStep, link: Url) -> bool:
    action = step.action
    follows = action.action == "navigate" or _activates(action)
    return action.action == "download" or (follows and (step.saves or bool(_FILE.search(link.path))))


def _web_url(text: str | None) -> Url | None:
    with suppress(GateError):
        return Url.parse(text or "")
    return None
