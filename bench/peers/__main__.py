"""Runs browsergate and its peers on the same loopback sites, checks each answer, and prints ratios.

python -m bench.peers [--alone] [JOB ...]
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

from bench.peers import contenders, pages
from bench.peers.install import install
from bench.peers.jobs import JOBS, Sites, Wrong
from bench.sites import PYTHON_DOCS, serving

# A slow contender gets fewer rounds.
ENOUGH_SECONDS = 12


async def measure(job, start, sites):
    """The median, or why there is none. The first round only warms up."""
    async with start() as peer:
        if not hasattr(peer, job.needs):
            return None
        figures, started = [], time.monotonic()
        try:
            async with aclosing(job.rounds(peer, sites)) as rounds:
                async for figure in rounds:
                    figures.append(figure)
                    if len(figures) > 2 and time.monotonic() - started > ENOUGH_SECONDS:
                        break
        except Wrong as wrong:
            return f"wrong: {wrong}"
    return statistics.median(figures[1:]) * (1000 if job.unit == "ms" else 1)


async def compare(job, sites, alone):
    print(f"\n{job.title}", flush=True)
    ours = None
    for name, start in {"browsergate": contenders.browsergate, **({} if alone else job.peers)}.items():
        result = await measure(job, start, sites)
        if isinstance(result, str):
            print(f"  {name:<32}{result}", flush=True)
            if ours is None:
                raise SystemExit(1)
        elif result:
            ours = ours or result
            print(f"  {name:<32}{result:>10,.1f} {job.unit}{result / ours:>8.2f}x", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    given = parser.parse_args()
    if not given.alone:
        install()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}. Medians; a ratio above 1 is our gain.")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(PYTHON_DOCS) as docs,
        serving(PYTHON_DOCS, latency=0.02) as slow_docs,
        serving(pages.write(Path(folder))) as scripted,
        serving(Path(folder), latency=0.02) as slow_scripted,
    ):
        for name in given.jobs or JOBS:
            asyncio.run(compare(JOBS[name], Sites(docs, slow_docs, scripted, slow_scripted), given.alone))


if __name__ == "__main__":
    main()
