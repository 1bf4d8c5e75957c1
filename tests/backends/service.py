"""A loopback stand-in for the Hyperbrowser API. Its replies are made from the SDK's own types."""

import asyncio
import json
import re
import secrets
import subprocess
import time
import uuid
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime

import aiohttp
from aiohttp import web
from hyperbrowser import models

from browsergate.browser.chromium import find_chromium
from browsergate.browser.page import ContextOptions
from browsergate.browser.page.websocket import connect
from browsergate.config.browser import BrowserSettings
from tests.site import Site

KEY = "standin-key-0123456789"
_AGENTS = {
    "browser-use": models.BrowserUseTaskResponse,
    "cua": models.CuaTaskResponse,
    "claude-computer-use": models.ClaudeComputerUseTaskResponse,
}


@contextmanager
def chromium(folder):
    """Yields its CDP URL. Only in it do names under .example resolve, so what reaches them came from it."""
    flags = [
        *("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--no-first-run", "--password-store=basic"),
        *("--no-proxy-server", "--disable-background-networking", "--disable-component-update"),
        "--host-resolver-rules=MAP *.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *("--remote-debugging-port=0", f"--user-data-dir={folder}", "about:blank"),
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([find_chromium(BrowserSettings()), *flags], **quiet) as process:
        try:
            announced = folder / "DevToolsActivePort"
            while process.poll() is None and not (announced.exists() and len(announced.read_text().split()) == 2):
                time.sleep(0.05)
            port, path = announced.read_text().split()
            yield f"ws://127.0.0.1:{port}{path}"
        finally:
            process.terminate()


def failing(status, message="it broke", **headers):
    async def answer(request, usual):
        return web.json_response({"message": message}, status=status, headers=headers)

    return answer


def edited(**changes):
    """The usual reply with fields changed; None takes one out."""

    async def answer(request, usual):
        reply = json.loads((await usual()).text) | changes
        return web.json_response({name: value for name, value in reply.items() if value is not None})

    return answer


def delayed(until):
    """The usual reply, once `until()` holds."""

    async def answer(request, usual):
        reply = await usual()
        while not until():
            await asyncio.sleep(0.01)
        return reply

    return answer


class Service:
    """One Chromium serves every session, and a profile is whatever that browser's own context holds."""

    def __init__(self, cdp_url=None):
        self.cdp_url = cdp_url
        self._site = Site({"*": self._handle})
        self.url, self.close = self._site.url, self._site.close
        self.reset()

    def reset(self):
        self._site.log.clear()
        # By method and path with * for the id: what to answer, in turn, before the usual reply.
        self.faults = defaultdict(list)
        self.sessions, self.jobs, self.tasks, self.profiles = {}, {}, {}, {}
        # By URL: fields of a job's reply, in place of loading the page.
        self.scrapes, self.job_seconds = {}, 0
        self.task = {"status": "completed", "data": {"steps": [], "finalResult": "done"}}
        self.results, self.credits, self.tokens = [], 2.0, []

    @property
    def log(self):
        return [seen for seen in self._site.log if seen.path.startswith("/api")]

    @property
    def running(self):
        return [id for id, each in (self.sessions | self.tasks).items() if each["status"] in ("active", "running")]

    def sent(self, route):
        return [json.loads(seen.body or "{}") for seen in self.log if _route(seen.method, seen.path) == route]

    def add_profile(self, name=None):
        id = str(uuid.uuid4())
        self.profiles[id] = {"id": id, "name": name, "teamId": "team", **_dates()}
        return id

    async def _handle(self, request):
        if request.path == "/cdp":
            return await self._tunnel(request)
        if request.headers.get("x-api-key") != KEY:
            return web.json_response({"message": "Invalid API key"}, status=401)

        async def usual():
            try:
                return web.json_response(text=(await self._answer(request)).model_dump_json(by_alias=True))
            except KeyError:
                return web.json_response({"message": "Not found"}, status=404)

        faults = self.faults[_route(request.method, request.path)]
        return await (faults.pop(0)(request, usual) if faults else usual())

    async def _answer(self, request):
        body = await request.json() if request.body_exists else {}
        match request.method, *request.path.split("/")[2:]:
            case "POST", "session":
                return self._new_session(body)
            case "GET", "session", id:
                return models.SessionDetail(**self.sessions[id], creditsUsed=self.credits)
            case "PUT", "session", id, "stop":
                self.sessions[id]["status"] = "closed"
                return models.BasicResponse(success=True)
            case "POST", "scrape":
                self.jobs[id := str(uuid.uuid4())] = asyncio.create_task(self._scrape(body["url"]))
                return models.StartScrapeJobResponse(jobId=id)
            case "GET", "scrape", id, *status:
                job = self.jobs[id].result() if self.jobs[id].done() else {"status": "running"}
                return (models.ScrapeJobStatusResponse if status else models.ScrapeJobResponse)(jobId=id, **job)
            case "POST", "web", "search":
                data = {"query": body["query"], "results": self.results[10 * body["page"] - 10 : 10 * body["page"]]}
                return models.WebSearchResponse(jobId="search", status="completed", data=data)
            case "POST", "task", _:
                id = str(uuid.uuid4())
                self.tasks[id] = {"jobId": id, "liveUrl": self._live_url(), **self.task}
                return models.StartCuaTaskResponse(**self.tasks[id])
            case "GET", "task", agent, id, *status:
                return (models.CuaTaskStatusResponse if status else _AGENTS[agent])(**self.tasks[id])
            case "PUT", "task", _, id, "stop":
                self.tasks[id]["status"] = "stopped"
                return models.BasicResponse(success=True)
            case "GET", "profile", id:
                return models.ProfileResponse(**self.profiles[id])
            case "DELETE", "profile", id:
                return models.BasicResponse(success=bool(self.profiles.pop(id)))
            case "GET", "profiles":
                page, size, every = int(request.query["page"]), 2, list(self.profiles.values())
                listed = every[size * (page - 1) : size * page]
                return models.ProfileListResponse(profiles=listed, totalCount=len(every), page=page, perPage=size)
        raise KeyError(request.path)

    def _live_url(self):
        self.tokens.append(secrets.token_hex(16))
        return f"{self.url}/live?t={self.tokens[-1]}"

    def _new_session(self, body):
        id, live_url = str(uuid.uuid4()), self._live_url()
        self.sessions[id] = {
            "id": id,
            "teamId": "team",
            "status": "active",
            "proxyDataConsumed": "0",
            **_dates(),
            "sessionUrl": f"{self.url}/sessions/{id}",
            "liveUrl": live_url,
            "token": self.tokens[-1],
            "wsEndpoint": f"{self.url.replace('http', 'ws')}/cdp?t={self.tokens[-1]}",
        }
        return models.SessionDetail(**self.sessions[id])

    async def _scrape(self, url):
        await asyncio.sleep(self.job_seconds)
        if url in self.scrapes:
            return {"status": "completed"} | self.scrapes[url]
        async with connect(self.cdp_url) as browser:
            page = await (await browser.new_context(ContextOptions())).new_page()
            if error := await page.navigate(url):
                return {"status": "failed", "error": error}
            look = "[document.readyState, location.href, document.documentElement?.outerHTML]"
            while True:
                state, final, html = await page.evaluate(look)
                if state == "complete" and final != "about:blank":
                    return {"status": "completed", "data": {"html": html, "metadata": {"url": final, "sourceURL": url}}}

    async def _tunnel(self, request):
        session = next(each for each in self.sessions.values() if each["token"] == request.query["t"])
        if session["status"] != "active":
            return web.Response(status=410)
        near = web.WebSocketResponse(max_msg_size=0)
        await near.prepare(request)
        try:
            async with aiohttp.ClientSession() as http, http.ws_connect(self.cdp_url, max_msg_size=0) as far:
                pipes = [asyncio.create_task(_pipe(*ends)) for ends in ((near, far), (far, near))]
                try:
                    await asyncio.wait(pipes, return_when=asyncio.FIRST_COMPLETED)
                finally:
                    for pipe in pipes:
                        pipe.cancel()
        finally:
            if request.query.get("keepAlive") != "true":
                session["status"] = "closed"
        return near


async def _pipe(source, sink):
    async for message in source:
        if message.type == aiohttp.WSMsgType.TEXT and not sink.closed:
            await sink.send_str(message.data)


def _route(method, path):
    return f"{method} {re.sub(r'[0-9a-f-]{36}', '*', path.removeprefix('/api'))}"


def _dates():
    return dict.fromkeys(("createdAt", "updatedAt"), datetime.now(UTC))
