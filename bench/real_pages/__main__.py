"""Reads real virtual lists and a real Streamlit app through the MCP server, and counts the reads that are whole.

python -m bench.real_pages [--rounds N] [PAGE ...]
"""

import argparse
import asyncio
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.sites import serving
from tests.product import Product

HERE = Path(__file__).parent
CACHE = HERE.parent / ".cache" / "real_pages"


def crates(count, bays=0):
    """A pattern for each row, with its cells in order on one line."""
    return [
        rf"Crate-{n}\b" + "".join(rf".*Bay-{n}-{bay}\b" for bay in range(bays)) + rf".*\b1,?{n:03}\b"
        for n in range(count)
    ]


LISTS = ("ag-grid", "ag-grid-lazy", "tabulator", "react-window", "virtuoso", "virtuoso-window", "tanstack")
# What each page must show, in this order.
PAGES = {
    **dict.fromkeys(LISTS, crates(200)),
    "ag-grid-wide": crates(60, bays=14),
    "streamlit": ["Crates in the sheds", r"Shed-4\b.*504", *crates(60), "harbour ledger", "count is complete"],
}


def build_lists():
    shutil.copytree(HERE / "site", folder := CACHE / "site", dirs_exist_ok=True)
    for command in (["install", "--ignore-scripts"], ["run", "build"]):
        subprocess.run(["npm", "--silent", *command], cwd=folder, check=True, capture_output=True)
    return folder


@contextmanager
def streamlit():
    uv, folder = [sys.executable, "-m", "uv", "--quiet", "--system-certs"], CACHE / "streamlit"
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", folder, "streamlit==1.69.*"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
    options += ["--browser.gatherUsageStats=false", "--server.fileWatcherType=none"]
    command = [folder / "bin" / "streamlit", "run", HERE / "streamlit_app.py", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def fault(text, patterns):
    position = 0
    for pattern in patterns:
        if not (found := re.compile(pattern).search(text, position)):
            return f"lacks {pattern[:60]}"
        position = found.end()
    names = re.findall(r"Crate-\d+", text)
    return "repeats a row" if len(names) != len(set(names)) else None


async def read_all(urls, rounds):
    failures = 0
    with tempfile.TemporaryDirectory() as home:
        async with Product(Path(home)).connect() as gate:
            for name, url in urls.items():
                faults, started = [], time.monotonic()
                for _ in range(rounds):
                    result = await gate.call("scrape_webpage", url=url, maxTokens=10**6)
                    if found := fault(result.text, PAGES[name]):
                        faults.append(f"{found}: {result.texts!r:.1500}")
                seconds = (time.monotonic() - started) / rounds
                print(
                    f"{name:<18}{rounds - len(faults)} of {rounds} whole, {seconds:.1f} s each", *faults[:1], flush=True
                )
                failures += len(faults)
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", metavar="PAGE", help=", ".join(PAGES))
    parser.add_argument("--rounds", type=int, default=20)
    given = parser.parse_args()
    names = given.pages or list(PAGES)
    with ExitStack() as stack:
        urls = {"streamlit": stack.enter_context(streamlit())} if "streamlit" in names else {}
        if lists := [name for name in names if name != "streamlit"]:
            origin = stack.enter_context(serving(build_lists()))
            urls |= {name: f"{origin}/?{name}" for name in lists}
        raise SystemExit(bool(asyncio.run(read_all(urls, given.rounds))))


if __name__ == "__main__":
    main()
