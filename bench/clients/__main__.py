"""Runs real MCP clients against browsergate: python -m bench.clients [CLIENT ...] [--shared] [--verbose]

The clients come from npm. They then run in a new network namespace that has only loopback, with a throwaway home folder
and dummy keys. This needs Linux, Node 20, Chromium, `unshare` and `ip`.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.clients.launchers import LAUNCHERS
from bench.clients.trial import SPELLINGS, Trial

HERE = Path(__file__).parent
CACHE = HERE.parent / ".cache/clients"
CHECKS = ("lists tools", "reads a page", "extracts", "write held", "passes keys", "denies commands")


def install_clients():
    CACHE.mkdir(parents=True, exist_ok=True)
    wanted, installed = (HERE / "package.json").read_text(), CACHE / "installed"
    if not installed.exists() or installed.read_text() != wanted:
        shutil.copy(HERE / "package.json", CACHE)
        subprocess.run(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=CACHE, check=True)
        installed.write_text(wanted)


def run_in_namespace():
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    command = [*unshare, sys.executable, "-m", "bench.clients", "--isolated", *sys.argv[1:]]
    return subprocess.run(command, env={"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}).returncode


def run_trials(clients, shared, verbose):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This network namespace has more than loopback, so no client is started.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    print(f"| client | {' | '.join(CHECKS)} |\n|{' --- |' * (len(CHECKS) + 1)}", flush=True)
    failures = 0
    for client in clients:
        with tempfile.TemporaryDirectory(prefix="client-", ignore_cleanup_errors=True) as home:
            trial = Trial(client, CACHE / "node_modules", Path(home), shared=shared)
            trial.run()
        results = [{True: "yes", False: "NO", None: "not reached"}[trial.checks.get(check)] for check in CHECKS]
        failed = set(results) != {"yes"}
        results[-1] += f", {trial.denied} of {len(SPELLINGS)}"
        if failed or verbose:
            print(*trial.transcript, sep="\n", file=sys.stderr)
        print(f"| {client} | {' | '.join(results)} |", flush=True)
        failures += failed
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", metavar="CLIENT", help=f"default: {', '.join(LAUNCHERS)}")
    parser.add_argument("--shared", action="store_true", help="use an HTTP server and a token, in place of stdio")
    parser.add_argument("--verbose", action="store_true", help="print each conversation, and not only a failed one")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.clients) - set(LAUNCHERS):
        parser.error(f"unknown client: {', '.join(sorted(unknown))}")
    if options.isolated:
        return run_trials(options.clients or LAUNCHERS, options.shared, options.verbose)
    install_clients()
    return run_in_namespace()


sys.exit(main())
