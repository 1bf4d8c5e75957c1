"""Installs each peer from its package into bench/.cache/peers, apart from the others."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[1] / ".cache" / "peers"
PYTHON = {"crawlberg": "crawlberg==1.12.0", "crawl4ai": "crawl4ai==0.9.5", "scrapling": "scrapling[ai]==0.5.*"}
NODE = ("@playwright/mcp@0.0.88", "agent-browser@0.41.2", "gpt-tokenizer@3")
MODULES = FOLDER / "npm" / "node_modules"


def install():
    uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
    for name, package in PYTHON.items():
        subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, FOLDER / name], check=True)
        subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", FOLDER / name, package], check=True)
    MODULES.mkdir(parents=True, exist_ok=True)
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", MODULES.parent, *NODE], check=True)
