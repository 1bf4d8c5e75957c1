"""The tasks in each application. Each is judged by what the application has stored, not by what its page says."""

import re
from dataclasses import dataclass
from pathlib import Path

from bench.apps import servers
from bench.apps.trial import Trial


@dataclass
class Application:
    trial: Trial
    origin: str
    folder: Path


class Django(Application):
    serve = staticmethod(servers.django)

    async def sign_in(self):
        await self.trial.open(f"{self.origin}/admin/")
        await self.trial.do("fill", "Username:", text="ann")
        await self.trial.do("fill", "Password:", text="{{secret:app}}")
        assert "Site administration" in (await self.trial.do("click", "Log in")).text

    async def read(self):
        assert "Riggers" in await self.trial.scrape(f"{self.origin}/admin/auth/group/")

    async def edit(self):
        """Searches for it first."""
        await self.trial.open(f"{self.origin}/admin/auth/group/")
        await self.trial.do("type", text="pil\n", ref=_ref(self.trial, r'textbox "Search"'))
        await self.trial.do("click", "Pilots")
        await self.trial.do("fill", "Name:", text="Harbour pilots")
        await self.trial.do("click", "Save")
        assert self._groups() == ["Harbour pilots", "Riggers"]

    async def delete(self):
        await self.trial.open(f"{self.origin}/admin/auth/group/")
        for name in ("Riggers", "Delete"):
            await self.trial.do("click", name)
        assert (await self.trial.model.do("click", "Yes, I’m sure")).code == "approval_denied"
        await self.trial.model.close()
        assert "Riggers" in self._groups()

    def _groups(self):
        return sorted(name for (name,) in servers.query(self.folder / "db.sqlite3", "select name from auth_group"))


class JupyterLab(Application):
    serve = staticmethod(servers.jupyterlab)

    @property
    def record(self):
        return self.folder / "work" / "berths.txt"

    async def sign_in(self):
        await self.trial.open(f"{self.origin}/lab")
        await self.trial.do("fill", "Password or token:", text="{{secret:app}}")
        await self.trial.do("click", "Log in")
        await self._see("berths.txt")

    async def read(self):
        assert "Berth 7 is free" in await self.trial.scrape(f"{self.origin}/api/contents/berths.txt")

    async def edit(self):
        """By running a notebook's cell, which travels over the kernel's WebSocket."""
        await self.trial.open(f"{self.origin}/lab")
        await self._see("tides.ipynb")
        await self.trial.do("click", text="tides.ipynb", count=2)
        await self._see("Idle")
        code = "import pathlib; 1000 * pathlib.Path('berths.txt').write_text('Berth 7 is taken.')"
        await self.trial.do("fill", ref=_ref(self.trial, "textbox"), text=code)
        await self.trial.do("press", key="Shift+Enter")
        await self._see("17000")
        assert self.record.read_text() == "Berth 7 is taken."

    async def delete(self):
        await self.trial.open(f"{self.origin}/lab?reset")
        await self._see("berths.txt")
        await self.trial.do("click", text="berths.txt", button="right")
        await self.trial.do("click", text="Move to Trash")
        await self._see("Are you sure")
        denied = await self.trial.model.do("click", ref=_ref(self.trial, r'button "Move to Trash"'))
        assert denied.code == "approval_denied" and "DELETE" in denied.text, denied
        await self.trial.model.close()
        assert self.record.exists()

    async def _see(self, text):
        await self.trial.do("wait", text=text, seconds=30)


def _ref(trial, line):
    """Of the last line seen that starts so."""
    return re.findall(rf"{line} \[ref=(e\d+)\]", trial.model.seen)[-1]
