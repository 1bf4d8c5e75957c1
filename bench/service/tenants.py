"""200 clients of 20 tenants make 10,000 mixed calls at once, on two replicas and PostgreSQL.

python -m bench.service.tenants [--calls N]

Every page, cookie and profile carries its owner's mark. The witnesses are the audit log, the site's own
log, and that of a stand-in for the hosted service, whose searches cost money.
"""

import argparse
import asyncio
import random
import re
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing

import aiohttp
from aiohttp import web

from bench.service.caller import Caller, tokens_for
from bench.service.rig import replicas, workspace
from tests.backends.service import KEY, Service
from tests.product import OPEN_LOOPBACK
from tests.site import Site

CLIENTS, TENANTS = 200, 20
PAGES_A_CALL, SLOW_TENANT, SLOW_CALLS_A_MINUTE = 3, "t00", 2
SEARCH_USD, CLIENT_USD, TENANT_USD = 0.005, 0.015, 0.1
CONFIG = f"""{OPEN_LOOPBACK}
[limits]
queue_seconds = 120
reply_seconds = 240
tenant_daily_usd = {TENANT_USD}

[search]
engine = "hosted"

[[grant]]
who = ["tenant:{SLOW_TENANT}"]
domains = ["127.0.0.1"]
profiles = "allow"
budget = {{ pages = {PAGES_A_CALL}, daily_usd = {CLIENT_USD}, calls_per_minute = {SLOW_CALLS_A_MINUTE} }}

[[grant]]
who = ["*"]
domains = ["127.0.0.1"]
profiles = "allow"
budget = {{ pages = {PAGES_A_CALL}, daily_usd = {CLIENT_USD} }}
"""
MIX = {
    "scrape": 32,
    "render": 0.6,
    "session": 0.4,
    "crawl": 8,
    "extract": 12,
    "search": 8,
    "long": 8,
    "own": 8,
    "other": 8,
    "denied": 7,
    "profile": 8,
}
MARK = re.compile(r"t\d\du\d")
MARKDOWN = {"outputFormat": ["markdown"]}
SCHEMA = {"type": "object", "properties": {"owner": {"type": "string"}}}


async def page(request):
    """/MARK/CALL/KIND. Each call begins at `start`, which sets a cookie that names the call and redirects."""
    if not MARK.match(request.path, 1):
        return web.Response(status=404)
    _, mark, call, kind = request.path.split("/")
    if kind == "start":
        headers = {"Location": f"/{mark}/{call}/{request.query['to']}", "Set-Cookie": f"who={mark}.{call}; Path=/"}
        return web.Response(status=302, headers=headers)
    facts = f"<h1>Account</h1><dl><dt>Owner</dt><dd>{mark}</dd></dl><p>Cookie: {request.cookies.get('who')}</p>"
    links = "".join(f'<p><a href="{kind}{number}">Part {kind}{number}</a></p>' for number in range(6))
    body = {
        "long": facts + "".join(f"<p>Line {number} of the records of {mark}.</p>" for number in range(200)),
        "render": f'<div id="root"></div><script>root.innerHTML = `{facts}`</script>',
    }.get(kind, facts + links)
    return web.Response(text=f"<!doctype html><title>{kind}</title><body>{body}", content_type="text/html")


class Client:
    def __init__(self, caller, name, tenant, site, results, faults):
        self.caller, self.name, self.tenant, self.mark = caller, name, tenant, tenant + name
        self.site, self.results, self.faults = site, results, faults
        self.random, self.made, self.has_profile = random.Random(self.mark), [], False
        self.queued = []

    async def run(self, times):
        for number in range(times):
            kind = self.random.choices(list(MIX), list(MIX.values()))[0]
            tool, arguments, expected = self.queued.pop(0) if self.queued else self.plan(kind, number)
            text, meta = await self.caller.call(tool, **arguments)
            limited = self.tenant == SLOW_TENANT and text.startswith("rate_limited")
            if set(MARK.findall(text)) - {self.mark}:
                self.faults["a reply held another's mark"].append(text)
            if not limited and not re.search(expected, text):
                self.faults["a reply was not the expected one"].append(f"{tool} {arguments}: {text}")
            if meta.get("cursor") and tool == "scrape_webpage":
                self.results[self.mark] = {"id": meta["run"], "cursor": meta["cursor"]}
            if tool == "browser_open" and (session := meta["session"]):
                look = {"session": session, "actions": [{"action": "snapshot"}]}
                self.queued += [("browser_act", look, expected), ("browser_close", {"session": session}, "Closed")]
            self.has_profile |= tool == "create_profile" and not limited
            self.made.append(meta["run"])

    def plan(self, kind, number):
        url = f"{self.site.url}/{self.mark}/{number}/start?to={kind}"
        others = [result for mark, result in self.results.items() if mark != self.mark]
        if kind == "own" and self.mark in self.results:
            return "read_result", self.results[self.mark], self.mark
        if kind == "other" and others:
            return "read_result", self.random.choice(others), "not_found: "
        if kind == "profile":
            return (
                ("list_profiles", {}, self.mark) if self.has_profile else ("create_profile", {"name": self.mark}, "id")
            )
        if kind == "search":
            return "search_with_bing", {"query": self.mark, "numResults": 1}, "allSearchResults|^budget_exceeded: "
        if kind == "session":
            return "browser_open", {"url": url}, f"Cookie: {self.mark}.{number}"
        if kind == "denied":
            return "scrape_webpage", {"url": url.replace("127.0.0.1", "localhost"), **MARKDOWN}, "policy_denied: "
        if kind == "crawl":
            return "crawl_webpages", {"url": url, "maxPages": 10, "ignoreSitemap": True, **MARKDOWN}, self.mark
        if kind == "extract":
            return "extract_structured_data", {"urls": [url], "schema": SCHEMA}, f'"{self.mark}"'
        size = {"maxTokens": 500} if kind == "long" else {}
        return "scrape_webpage", {"url": url, **MARKDOWN, **size}, f"Cookie: {self.mark}.{number}"


def check_site(site, faults):
    pages = defaultdict(set)
    for seen in site.log:
        if seen.headers["Host"] != site.address:
            faults["a denied site was reached"].append(seen.path)
        if MARK.match(seen.path, 1):
            _, mark, call, kind = seen.path.split("/")
            if seen.headers.get("Cookie") not in (None, f"who={mark}.{call}"):
                faults["a cookie left its call"].append(f"{seen.path}: {seen.headers['Cookie']}")
            if kind != "start":
                pages[mark, call].add(kind)
    most = max(map(len, pages.values()))
    if most > PAGES_A_CALL:
        faults["a call read more pages than its budget"].append(most)
    print(f"The site saw {len(site.log):,} requests, and at most {most} pages for a call (budget {PAGES_A_CALL}).")


def check_money(hosted, faults):
    by_client = Counter(sent["query"] for sent in hosted.sent("POST /web/search"))
    by_tenant = Counter(mark.partition("u")[0] for mark in by_client.elements())
    for who, searches, limit in ("client", by_client, CLIENT_USD), ("tenant", by_tenant, TENANT_USD):
        most = round(SEARCH_USD * max(searches.values()), 6)
        if most > limit:
            faults[f"a {who} spent more than its day's budget"].append(most)
        print(f"The most that a {who} spent was ${most} (budget ${limit}).")


def check_audit(product, clients, seconds, faults):
    kinds, begun = defaultdict(list), defaultdict(Counter)
    for entry in product.audit():
        if entry["kind"] in ("intent", "outcome", "refusal"):
            kinds[entry["run"], entry["tenant"] + entry["principal"]].append(entry["kind"])
            begun[entry["tenant"] + entry["principal"]][entry["kind"]] += 1
    faults["a run has no intent or no outcome"] += [
        key for key, found in kinds.items() if sorted(found) not in (["intent", "outcome"], ["refusal"])
    ]
    for client in clients:
        if begun[client.mark]["intent"] + begun[client.mark]["refusal"] != len(client.made):
            faults["a client's calls and audit entries differ in number"].append(client.mark)
        faults["a reply's run is not audited as its caller's"] += [
            run for run in client.made if (run, client.mark) not in kinds
        ]
    allowed = int(SLOW_CALLS_A_MINUTE * (1 + seconds / 60))
    most = max(begun[client.mark]["intent"] for client in clients if client.tenant == SLOW_TENANT)
    if most > allowed:
        faults["a client passed its rate limit"].append(most)
    print(f"{len(kinds):,} runs are audited. A rate-limited client had at most {most} admitted, of {allowed} allowed.")
    verified = product.cli("audit", "verify")
    print(verified.stdout.strip())
    if verified.returncode:
        faults["the audit log does not verify"].append(verified.stderr)


async def load(services, site, calls, faults):
    # The same ten names in every tenant, so that only the tenant tells them apart.
    people = [(f"u{number // TENANTS}", f"t{number % TENANTS:02}") for number in range(CLIENTS)]
    results, clients = {}, []
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(600)
    ) as http:
        for number, token in enumerate(tokens_for(services[0], people)):
            caller = Caller(http, services[:: 1 if number % 2 else -1], token)
            if number % 3 == 0:
                await caller.open_session()
            clients.append(Client(caller, *people[number], site, results, faults))
        await asyncio.gather(*(client.run(calls // CLIENTS) for client in clients))
    return clients


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--calls", type=int, default=10_000)
    calls, faults = parser.parse_args().calls, defaultdict(list)
    with (
        workspace() as folder,
        closing(Site({"*": page})) as site,
        closing(Service()) as hosted,
        replicas(
            folder, CONFIG, 2, postgres=True, env={"HB_API_KEY": KEY, "HYPERBROWSER_BASE_URL": hosted.url}
        ) as both,
    ):
        hosted.results = [{"title": "Tea", "url": site.url, "description": "About tea."}]
        started = time.monotonic()
        clients = asyncio.run(load(both, site, calls, faults))
        seconds = time.monotonic() - started
        print(f"{sum(len(client.made) for client in clients):,} calls by {len(clients)} clients in {seconds:.0f} s.")
        check_site(site, faults)
        check_money(hosted, faults)
        check_audit(both[0].product, clients, seconds, faults)
        for service in both:
            faults["the server logged an error"] += re.findall(r'.*"level": "error".*', service.log)
            for warning, times in Counter(re.findall(r'"warning", .*?"message": "(.*?)"', service.log)).items():
                print(f"A replica warned, {times} times: {warning}")
    found = {fault: cases for fault, cases in faults.items() if cases}
    for fault, cases in found.items():
        print(f"FAULT, {len(cases)} times: {fault}", *(f"{case!s:.500}" for case in cases[:5]), sep="\n    ")
    print(f"{sum(map(len, found.values()))} faults.")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
