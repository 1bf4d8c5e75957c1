"""Small-page scrapes a second, their latency, and the server's CPU time for each.

python -m bench.service.throughput [--calls N] [--clients N] [--only NAME] [--profile FILE]

Each call is authenticated, rate-limited, fetched from nginx, converted and audited. CPU time is read from /proc.
"""

import argparse
import asyncio
import os
import statistics
import sys
import time
from pathlib import Path

import aiohttp

from bench.service.caller import Caller, tokens_for
from bench.service.rig import free_port, nginx, replicas, workspace
from tests.product import COMMAND
from tests.server.http.service import EVERYONE

CONFIG = f"{EVERYONE}[limits]\ncalls_per_minute = 1_000_000\n"
PARAGRAPH = '<p>The service runs in twelve regions, and <a href="/plans">each plan</a> lists those that it covers.</p>'
PAGE = (
    f"<!doctype html><title>Regions</title><nav><a href=/>Home</a></nav><main><h1>Regions</h1>{PARAGRAPH * 20}</main>"
)
# Replicas, PostgreSQL, and whether clients keep a session as in the 2025 protocol.
SETUPS = {
    "sqlite": (1, False, False),
    "sqlite-2025": (1, False, True),
    "postgres": (1, True, False),
    "postgres-two": (2, True, False),
}


def cpu_seconds(services):
    stats = (Path(f"/proc/{each.process.pid}/stat").read_text().rpartition(")")[2].split() for each in services)
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


async def measure(services, page, calls, clients, sessions):
    tokens = tokens_for(services[0], [(f"user{number}", f"tenant{number}") for number in range(clients)])

    async def scrape(caller, times):
        latencies = []
        for _ in range(times):
            started = time.perf_counter()
            text, _ = await caller.call("scrape_webpage", url=page, outputFormat=["markdown"])
            latencies.append(time.perf_counter() - started)
            assert "twelve regions" in text, text
        return latencies

    async with aiohttp.ClientSession() as http:
        callers = [Caller(http, services, token) for token in tokens]
        for caller in callers if sessions else ():
            await caller.open_session()
        await asyncio.gather(*(scrape(caller, 10) for caller in callers))
        cpu, started = cpu_seconds(services), time.perf_counter()
        lists = await asyncio.gather(*(scrape(caller, calls // clients) for caller in callers))
        seconds, cpu = time.perf_counter() - started, cpu_seconds(services) - cpu
    latencies = [1000 * latency for each in lists for latency in each]
    cuts = statistics.quantiles(latencies, n=100)
    return len(latencies) / seconds, cuts[49], cuts[98], 1000 * cpu / len(latencies)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--calls", type=int, default=2000)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--only", choices=SETUPS, action="append")
    parser.add_argument("--profile", help="where cProfile writes its figures for the server's main thread")
    options = parser.parse_args()
    command = [sys.executable, "-m", "cProfile", "-o", options.profile, *COMMAND[1:]] if options.profile else COMMAND
    port = free_port()
    site = f"server {{ listen 127.0.0.1:{port}; default_type text/html; return 200 '{PAGE}'; }}"
    print(f"{len(PAGE):,} bytes a page, {options.clients} clients, {os.cpu_count()} cores")
    print(f"{'setup':14}{'calls/s':>9}{'p50 ms':>9}{'p99 ms':>9}{'CPU ms a call':>15}{'load':>7}")
    with workspace() as folder, nginx(folder, site, port):
        for name in options.only or SETUPS:
            count, postgres, sessions = SETUPS[name]
            with replicas(folder, CONFIG, count, postgres=postgres, command=command) as services:
                page = f"http://127.0.0.1:{port}/"
                rate, p50, p99, cpu = asyncio.run(measure(services, page, options.calls, options.clients, sessions))
            print(f"{name:14}{rate:9.0f}{p50:9.0f}{p99:9.0f}{cpu:15.1f}{os.getloadavg()[0]:7.1f}", flush=True)


if __name__ == "__main__":
    main()
