"""Saves tasks in real applications as recipes, and replays them with other values after a restart of the gateway.

python -m bench.recipes [APPLICATION ...]

Each recipe is run three times: on the page as it is, on rearranged markup, and with its own control taken away. The
application's own database or files are the judge. Tokens are those of the calls and replies, as o200k_base counts them.
MediaWiki's export is also run from the command line with nobody present, before and after its form gains a field.
"""

import asyncio
import json
import re
import secrets
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.peers.jobs import tokens
from bench.recipes.caller import ScriptedCaller
from bench.recipes.proxy import proxied
from bench.recipes.tasks import APPLICATIONS, WIKI_EXPORT, downloads
from tests.browser.model import supervised
from tests.product import OPEN_LOOPBACK, Product


class RecipeTrial:
    def __init__(self, application, folder, proxy, password, totals):
        self.application, self.folder, self.proxy, self.totals = application, folder, proxy, totals
        self.product = Product(folder / "state")
        self.product.env |= {"BROWSERGATE_KEY_FILE": str(folder / "key"), "BROWSERGATE_DESKTOP": "0"}
        self.product.cli("secrets", "set", "app", "--domain", "127.0.0.1", input=password).check_returncode()
        self.product.cli("profiles", "create", "app").check_returncode()
        self._by_hand = {}

    async def record(self):
        async with supervised(self.product) as client:
            if self.application.sign_in:
                await self.application.sign_in(caller := ScriptedCaller(client.gate, self.proxy.origin))
                await caller.model.close()
            for task in self.application.tasks:
                caller = ScriptedCaller(client.gate, self.proxy.origin)
                await task.record(caller, **task.values[0])
                session = caller.model.sessions[-1]
                await caller.model.close()
                assert task.judge(self.folder, **task.values[0]), f"{task.name} failed by script:\n{caller.model.seen}"
                self._by_hand[task.name] = tokens(caller.transcript.texts)
                saved = await client.gate.call("save_recipe", name=task.name, id=session, parameters=task.values[0])
                assert saved.code is None, saved

    async def replay(self):
        async with supervised(self.product) as client:
            for task in self.application.tasks:
                caller, result = await self._run(client, task, task.values[1])
                by_hand, by_recipe = self._by_hand[task.name], tokens(caller.transcript.texts)
                right = self._is_right(task, task.values[1], result)
                _, result = await self._run(client, task, task.values[2], rearrange=True)
                rearranged = self._is_right(task, task.values[2], result)
                stopped = await self._stops_without_its_control(client, task)
                self.totals.update(
                    tasks=1, right=int(right), stopped=int(stopped), by_hand=by_hand, by_recipe=by_recipe
                )
                self.totals["rearranged" if self.application.server_rendered else "renamed"] += rearranged
                verdicts = "".join(f"{'yes' if each else 'NO':>12}" for each in (right, rearranged, stopped))
                print(f"  {task.name:<38}{verdicts}{by_hand:>9}{by_recipe:>7}", flush=True)

    async def run_unattended(self, task):
        async with supervised(self.product) as client:
            client.person.also = {"recipe": True}
            await self._run(client, task, task.values[0])
            asked = len(client.person.questions)
        self.product.configure(f"{OPEN_LOOPBACK}[approvals]\nexpire_seconds = 3")
        for settings, label in (({}, "with nobody present"), ({"addField": True}, "after its form gained a field")):
            self.proxy.settings, before = settings, len(downloads(self.folder))
            values = [f"{name}={value}" for name, value in task.values[1].items()]
            done = await asyncio.to_thread(self.product.cli, "recipes", "run", task.name, *values, "--json")
            exported = len(downloads(self.folder)) > before and task.judge(self.folder, **task.values[1])
            error = json.loads(done.stdout).get("error", {}).get("code")
            print(f"  {label}: exit {done.returncode}, error {error}, exported {exported}", flush=True)
            self.totals["unattended"] += asked > 0 and exported == (not settings) and (error is None) == exported

    async def _run(self, client, task, values, **settings):
        application, caller = self.application, ScriptedCaller(client.gate, self.proxy.origin)
        self.proxy.settings = settings | {"moveNodes": application.server_rendered, "keep": application.keep}
        self.proxy.clicks = 0
        result = await caller.transcript.call("run_recipe", name=task.name, parameters=values)
        if result.code and result.meta.get("session"):
            await client.gate.call("browser_close", session=result.meta["session"])
        return caller, result

    def _is_right(self, task, values, result):
        if result.code or not task.judge(self.folder, **values):
            print(f"    {result}", file=sys.stderr)
            return False
        return True

    async def _stops_without_its_control(self, client, task):
        """It must stop at the step for that control, having clicked no more than the steps before it do."""
        values = task.values[3]
        control = task.control.format(**values)
        _, result = await self._run(client, task, values, remove=control)
        stopped = re.search(rf'stopped at step (\d+) of \d+, \w+ \w+ "{re.escape(control)}"', result.text)
        steps = json.loads(self.product.cli("recipes", "export", task.name).stdout)["steps"]
        clicks = sum(step["action"] in ("click", "check") for step in steps[: int(stopped[1]) - 1]) if stopped else 0
        if not stopped or self.proxy.clicks > clicks or task.judge(self.folder, **values):
            print(f"    {self.proxy.clicks} clicks: {result}", file=sys.stderr)
            return False
        return True


async def main(names):
    totals = Counter()
    print(f"{'':<40}{'replayed':>12}{'rearranged':>12}{'stopped':>12}{'tokens':>9}{'recipe':>7}")
    for name in names:
        print(name, flush=True)
        application, password = APPLICATIONS[name], secrets.token_hex(12)
        with tempfile.TemporaryDirectory() as path, application.serve(folder := Path(path), password) as origin:
            application.prepare(folder)
            async with proxied(origin) as proxy:
                trial = RecipeTrial(application, folder, proxy, password, totals)
                await trial.record()
                await trial.replay()
                if WIKI_EXPORT in application.tasks:
                    await trial.run_unattended(WIKI_EXPORT)
    print(dict(totals), f"{totals['by_recipe'] / totals['by_hand']:.1%} of the tokens")
    changed = totals["rearranged"] + totals["renamed"]
    return totals["right"] == totals["stopped"] == changed == totals["tasks"] and totals["unattended"] == 2 * (
        "mediawiki" in names
    )


if __name__ == "__main__":
    sys.exit(not asyncio.run(main(sys.argv[1:] or list(APPLICATIONS))))
