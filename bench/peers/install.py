"""Installs each peer from its package into bench/.cache/peers, apart from the others, and builds the Next.js site."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[1] / ".cache" / "peers"
PYTHON = {
    "crawlberg": "crawlberg==1.12.0",
    "crawl4ai": "crawl4ai==0.9.5",
    "scrapling": "scrapling[ai]==0.5.*",
    "lightpanda": "lightpanda==1.0.2",
}
NODE = ("@playwright/mcp@0.0.88", "agent-browser@0.41.2", "gpt-tokenizer@3")
MODULES = FOLDER / "npm" / "node_modules"


def install():
    uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
    for name, package in PYTHON.items():
        subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, FOLDER / name], check=True)
        subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", FOLDER / name, package], check=True)
    MODULES.mkdir(parents=True, exist_ok=True)
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", MODULES.parent, *NODE], check=True)


def next_site():
    """The folder of the exported site. Remove it to have the site built again."""
    folder = FOLDER / "next_app"
    if not (folder / "out").is_dir():
        shutil.copytree(Path(__file__).with_name("next_app"), folder, dirs_exist_ok=True)
        environment = os.environ | {"NEXT_TELEMETRY_DISABLED": "1"}
        for command in (["install", "--ignore-scripts"], ["run", "build"]):
            subprocess.run(["npm", "--silent", *command], cwd=folder.resolve(), env=environment, check=True)
    return folder / "out"
