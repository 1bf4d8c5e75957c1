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

from bench.peers import contenders, pages, start
from bench.peers.install import install, next_site
from bench.peers.jobs import JOBS, Sites, Wrong
from bench.sites import PYTHON_DOCS, serving

# A slow contender gets fewer rounds.
ENOUGH_SECONDS = 5
GIVE_UP_SECONDS = 90


async def measure(job, contender, sites):
    """The median and, for browsergate, the CPU time of a round. The first round only warms up."""
    async with contender() as peer:
        if not hasattr(peer, job.needs):
            return None, None
        cpu_seconds = getattr(peer, "cpu_seconds", lambda: 0)
        async with aclosing(job.rounds(peer, sites)) as rounds:
            await anext(rounds)
            figures, started, cpu_before = [], time.monotonic(), cpu_seconds()
            async for figure in rounds:
                figures.append(figure)
                if time.monotonic() - started > ENOUGH_SECONDS:
                    break
        cpu = (cpu_seconds() - cpu_before) * 1000 / len(figures)
    return statistics.median(figures) * (1000 if job.unit == "ms" else 1), cpu


async def compare(job, sites, alone):
    print(f"\n{job.title}", flush=True)
    ours, figures = None, {}
    for name, contender in {"browsergate": contenders.browsergate, **({} if alone else job.peers)}.items():
        try:
            result, cpu = await asyncio.wait_for(measure(job, contender, sites), GIVE_UP_SECONDS)
        except* (Wrong, TimeoutError) as failures:
            print(f"  {name:<32}{first_of(failures)!r}", flush=True)
            result = None
            if ours is None:
                raise SystemExit(1) from None
        if result:
            ours, figures[name] = ours or result, result
            used = f"{cpu:>10,.0f} ms of CPU" if cpu and job.unit == "ms" else ""
            print(f"  {name:<32}{result:>10,.1f} {job.unit}{result / ours:>8.2f}x{used}", flush=True)
    return figures


def print_table(results):
    """In Markdown, for docs/measurements.md. The ratio leaves out Lightpanda, which is not Chromium."""
    names = list(dict.fromkeys(name for figures in results.values() for name in figures))
    print("\n| Job |", " | ".join(names), "| Ratio |\n| --- |" + " --: |" * (len(names) + 1))
    for job, figures in results.items():
        cells = [f"{figures[name]:,.{figures[name] < 100:d}f}" if name in figures else "" for name in names]
        peers = [figure for name, figure in figures.items() if name not in ("browsergate", "Lightpanda")]
        ratio = f"{min(peers) / figures['browsergate']:.2f}" if peers else ""
        print(f"| `{job}` |", " | ".join([*cells, ratio]), "|")


def first_of(error):
    return first_of(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join([*JOBS, "start"]))
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    given = parser.parse_args()
    names = given.jobs or [*JOBS, "start"]
    if not given.alone:
        install()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}. Medians; a ratio above 1 is our gain.")
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(PYTHON_DOCS) as docs,
        serving(PYTHON_DOCS, latency=0.02) as slow_docs,
        serving(pages.write(Path(folder), next_site() if "next" in names else None)) as scripted,
        serving(Path(folder), latency=0.02) as slow_scripted,
    ):
        sites = Sites(docs, slow_docs, scripted, slow_scripted)
        results = {name: asyncio.run(compare(JOBS[name], sites, given.alone)) for name in names if name != "start"}
        if "start" in names:
            asyncio.run(start.report(sites))
    if results:
        print_table(results)


if __name__ == "__main__":
    main()
