"""A shared server with two tenants, the people at its console, and a shop for their agents to act on."""

import asyncio
import re
from contextlib import AsyncExitStack
from pathlib import Path

import httpx2

import browsergate.cli
from tests.browser.model import Model
from tests.product import OPEN_LOOPBACK
from tests.site import Response

CONFIG = f"""{OPEN_LOOPBACK}deny_domains = ["*.webmail.example"]

[limits]
reply_seconds = 110

[[grant]]
who = ["alice"]
domains = ["127.0.0.1"]
approvers = ["carol", "root", "vera", "group:mock:leads"]
profiles = "allow"
budget = {{ daily_usd = 5, sessions = 20 }}

[[grant]]
who = ["reader"]
tools = ["scrape_webpage"]

[[grant]]
who = ["gus"]
domains = ["127.0.0.1", "globex-only.example"]
"""
# Name: role and tenant. The grant names vera as an approver, and her role does not. With otto it is the reverse.
PEOPLE = {
    "root": ("admin", "acme"),
    "carol": ("approver", "acme"),
    "otto": ("approver", "acme"),
    "vera": ("viewer", "acme"),
    "gail": ("admin", "globex"),
}
PASSWORD = "tr0ub4dor-horse"
STYLE = """<!doctype html><title>Harbour Supplies</title><style>
  body { margin: 0; font: 24px sans-serif; color: #223 } h1 { margin: 0; padding: 28px 100px; background: #0f4c5c; color: #fff }
  main { padding: 20px 100px } label { display: block; margin: 18px 0 } label > * { display: block; width: 520px; padding: 10px; font: inherit }
  button { padding: 14px 40px; border: 0; border-radius: 6px; background: #0f4c5c; color: #fff; font: inherit }
</style><h1>Harbour Supplies</h1><main>"""
CHECKOUT = f"""{STYLE}<h2>Checkout</h2><p>Mooring line, 12 mm</p><p>Price: $38</p><form method=post action=/orders>
  <input type=hidden name=item value="Mooring line, 12 mm">
  <label>Quantity<input name=quantity value=4></label><label>Deliver to<input name=address value="Berth 7, North Quay"></label>
  <label>Account password<input name=password type=password value={PASSWORD}></label><button>Place order</button></form>"""
LOGIN = """<!doctype html><form method=post action=/login>
  <input name=pw aria-label=Password style="position: absolute; left: 540px; top: 370px; width: 200px; height: 60px"></form>"""
SHOP = {
    "/": f"{STYLE}<h2>Ropes</h2><p>Mooring line, 12 mm</p><a href=/checkout>Checkout</a>",
    "/checkout": CHECKOUT,
    "/orders": f"{CHECKOUT}<p>Ordered.</p>",
    "/sign-in": LOGIN,
    "/login": Response("<h1>Welcome</h1>", headers={"Set-Cookie": "sid=c00kie0123456789abcdef; HttpOnly"}),
}
_DEMO = Path(browsergate.cli.__file__).with_name("demo_site")
_TYPES = {".html": "text/html", ".css": "text/css", ".json": "application/json"}
VENDOR = {f"/{path.name}": Response(path.read_bytes(), _TYPES[path.suffix]) for path in _DEMO.glob("*.*")}


def posts(site):
    return [seen.body.decode() for seen in site.log if seen.method == "POST"]


async def result_of(model, held):
    async with asyncio.timeout(60):
        while (result := await model.gate.call("read_result", id=held.meta["run"])).code == "approval_required":
            await asyncio.sleep(0.02)
    model.seen += result.text
    return result


class Client:
    """A person's sign-in, without a browser."""

    def __init__(self, url, token):
        self.http = httpx2.Client(base_url=url, trust_env=False, timeout=60)
        self.root = self.http.post("/console/sign-in", data={"token": token}).headers["location"].rstrip("/")
        self.csrf = re.search(r'name="csrf" value="(\w+)"', self.get("/halt").text)[1]

    def get(self, path):
        return self.http.get(self.root + path)

    def post(self, path, headers=None, **form):
        return self.http.post(self.root + path, data={"csrf": self.csrf, **form}, headers=headers)


class Office(AsyncExitStack):
    def __init__(self, service, models):
        super().__init__()
        self.service, self.models, self.url = service, models, service.url
        self.tokens = {
            name: service.token(name, (), tenant, purpose="console", role=role)
            for name, (role, tenant) in PEOPLE.items()
        }
        self.tokens |= {"alice": service.token("alice", tenant="acme"), "gus": service.token("gus", tenant="globex")}
        self.clients = {name: Client(self.url, self.tokens[name]) for name in PEOPLE}
        for client in self.clients.values():
            self.callback(client.http.close)

    async def caller(self, name):
        return Model(await self.enter_async_context(self.service.connect(self.tokens[name])))

    def __getitem__(self, name):
        return self.clients[name]
