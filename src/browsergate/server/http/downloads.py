"""Serves a caller the files in their own folder: downloads and saved results."""

import asyncio
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response

from browsergate.errors import BackendFailed, NotFound, PolicyDenied
from browsergate.policy.grants import Principal
from browsergate.runs.files import Files, described, files_folder, is_file_name
from browsergate.runs.repositories import Repositories
from browsergate.server.http.middleware import problem
from browsergate.store import artifacts
from browsergate.store.queries import runs

# A site chose these bytes, and they are served from the console's origin: no browser may run or show them.
_INERT = {"Content-Security-Policy": "sandbox; default-src 'none'", "X-Content-Type-Options": "nosniff"}
_BYTES = "application/octet-stream"
_PRIVATE = {"Cache-Control": "no-store"}


class Downloads:
    """A URL names no owner. The folder comes from the token, so there is no way to ask for another's."""

    def __init__(self, repositories: Repositories, url: str) -> None:
        self._repositories, self._url = repositories, url

    async def listing(self, request: Request) -> Response:
        folder = files_folder(self._repositories.store.home, request.user.principal)
        return JSONResponse({"files": await asyncio.to_thread(self._listed, folder)}, headers=_PRIVATE)

    async def file(self, request: Request) -> Response:
        principal, name, query = request.user.principal, request.path_params["name"], request.query_params
        try:
            if "sha256" in query:
                response, content = await self._from_store(principal, name, query.get("run", ""), query["sha256"])
            else:
                path = Files(files_folder(self._repositories.store.home, principal)).find(name)
                name, content = path.name, await asyncio.to_thread(described, path)
                response = FileResponse(path, headers=_INERT | _PRIVATE, media_type=_BYTES, filename=name)
            facts = {"principal": principal.name, "tenant": principal.tenant, "file": name, "content": content}
            await self._repositories.audit.append("fetched", None, facts)
        except (NotFound, PolicyDenied, OSError):
            return problem(404, "not_found", f"You have no such file. {self._url}/files lists yours.")
        except BackendFailed:
            return problem(503, "backend_failed", "The file is withheld, since fetching it could not be audited.")
        return response

    async def _from_store(self, principal: Principal, name: str, run: str, sha256: str) -> tuple[Response, str]:
        """Serves the copy of a result that one of this caller's runs saved, on whichever replica."""
        store = self._repositories.store
        is_valid = is_file_name(name) and f"{run}{sha256}".isprintable()
        own_run = await store.read(runs.find, principal, run) if is_valid else None
        if not own_run or not (found := await artifacts.load(store, own_run.id, sha256)):
            raise NotFound(name)
        attachment = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
        response = Response(found[0], headers=_INERT | _PRIVATE | attachment, media_type=_BYTES)
        return response, f"{len(found[0]):,} bytes, SHA-256 {sha256}"

    def _listed(self, folder: Path) -> list[dict[str, object]]:
        return [
            {"name": path.name, "bytes": path.stat().st_size, "url": f"{self._url}/files/{quote(path.name)}"}
            for path in sorted(folder.glob("*"))
            if path.is_file()
        ]
