"""Serves a caller the files in their own folder: downloads and saved results."""

import asyncio
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response

from browsergate.errors import BackendFailed, NotFound, PolicyDenied
from browsergate.runs.files import Files, described, files_folder
from browsergate.runs.repositories import Repositories
from browsergate.server.http.middleware import problem

# A site chose these bytes, and they are served from the console's origin: no browser may run or show them.
_INERT = {"Content-Security-Policy": "sandbox; default-src 'none'", "X-Content-Type-Options": "nosniff"}
_PRIVATE = {"Cache-Control": "no-store"}


class Downloads:
    """A URL names no owner. The folder comes from the token, so there is no way to ask for another's."""

    def __init__(self, repositories: Repositories, url: str) -> None:
        self._repositories, self._url = repositories, url

    async def listing(self, request: Request) -> Response:
        folder = files_folder(self._repositories.store.home, request.user.principal)
        return JSONResponse({"files": await asyncio.to_thread(self._listed, folder)}, headers=_PRIVATE)

    async def file(self, request: Request) -> Response:
        principal = request.user.principal
        try:
            path = Files(files_folder(self._repositories.store.home, principal)).find(request.path_params["name"])
            content = await asyncio.to_thread(described, path)
            facts = {"principal": principal.name, "tenant": principal.tenant, "file": path.name, "content": content}
            await self._repositories.audit.append("fetched", None, facts)
        except (NotFound, PolicyDenied, OSError):
            return problem(404, "not_found", f"You have no such file. {self._url}/files lists yours.")
        except BackendFailed:
            return problem(503, "backend_failed", "The file is withheld, since fetching it could not be audited.")
        return FileResponse(path, headers=_INERT | _PRIVATE, media_type="application/octet-stream", filename=path.name)

    def _listed(self, folder: Path) -> list[dict[str, object]]:
        return [
            {"name": path.name, "bytes": path.stat().st_size, "url": f"{self._url}/files/{quote(path.name)}"}
            for path in sorted(folder.glob("*"))
            if path.is_file()
        ]
