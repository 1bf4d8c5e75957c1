"""Solves MiniWoB++ tasks with scripts that see only snapshots and use only actions.

python bench/miniwob/run.py [--seeds 5] [TASK ...]
"""

import argparse
import asyncio
import re
import sys
from importlib.metadata import distribution
from pathlib import Path

from aiohttp import web
from screen import Act, Screen
from solvers import SOLVERS
from transports import TRANSPORTS, serving

PAGES = Path(str(distribution("miniwob").locate_file("miniwob/html")))
EPISODE_SECONDS = 60


async def task_page(request: web.Request) -> web.Response:
    html = (PAGES / "miniwob" / f"{request.match_info['task']}.html").read_text(encoding="utf-8")
    seed = f"<script>Math.seedrandom('{int(request.query['seed'])}')</script>"
    return web.Response(text=html + seed, content_type="text/html")


async def episode(act: Act, url: str, task: str) -> tuple[str | None, Screen]:
    """What went wrong, if anything. The page itself is the judge: it logs its reward."""
    screen = Screen(act)
    try:
        async with asyncio.timeout(EPISODE_SECONDS):
            await screen.do("navigate", url=url)
            await screen.click("START")
            await SOLVERS[task](screen)
    except Exception as error:
        return f"{type(error).__name__}: {error}", screen
    if not screen.all(name="START"):
        return "the episode did not end", screen
    reward = re.findall(r"raw: ([-\d.]+)", await act([{"action": "console", "text": "reward"}]))[-1]
    return None if float(reward) == 1 else f"reward {reward}", screen


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(SOLVERS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--through", choices=TRANSPORTS, default=next(iter(TRANSPORTS)))
    parser.add_argument("--verbose", action="store_true", help="show the last snapshot of each failure")
    options = parser.parse_args()
    solved = {}
    routes = [web.get(r"/miniwob/{task:[\w-]+}.html", task_page), web.static("/", PAGES)]
    async with serving(routes) as site, TRANSPORTS[options.through](site) as act:
        for task in options.tasks:
            solved[task] = 0
            for seed in range(options.first_seed, options.first_seed + options.seeds):
                failure, screen = await episode(act, f"http://{site}/miniwob/{task}.html?seed={seed}", task)
                solved[task] += not failure
                if failure:
                    print(f"  {task}, seed {seed}: {failure}")
                if failure and options.verbose:
                    print(*(f"    {x.role} {x.name!r} {x.ref}{x.states}" for x in screen.lines), sep="\n")
            print(f"{task:22}{solved[task]}/{options.seeds}", flush=True)
    whole = sum(count == options.seeds for count in solved.values())
    episodes = f"{sum(solved.values())} of {len(solved) * options.seeds} episodes"
    print(f"{episodes}; {whole} of {len(solved)} tasks on every seed")
    return int(whole < len(solved))


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
