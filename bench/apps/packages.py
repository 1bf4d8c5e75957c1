"""Installs the applications once, in bench/.cache/apps. MediaWiki comes from the system's packages instead."""

import subprocess
import sys
from functools import cache
from pathlib import Path

CACHE = (Path(__file__).parents[1] / ".cache" / "apps").resolve()
PYPI = ("django==5.2.20", "jupyterlab==4.7.0", "mlflow==3.19.*", "streamlit==1.69.*", "gradio==6.34.*")
NPM = ("node-red@4.1", "vite@6", "@vitejs/plugin-react@4", "react@19", "react-dom@19")
MEDIAWIKI = Path("/usr/share/mediawiki")


@cache
def python():
    """The interpreter of an environment that has the Python applications."""
    path = CACHE / "python" / "bin" / "python"
    uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
    if not path.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, CACHE / "python"], check=True)
    subprocess.run([*uv, "pip", "install", "--python", path, *PYPI], check=True)
    return path


def node_modules():
    folder = CACHE / "node"
    if not (folder / "package-lock.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--prefix", folder, *NPM], check=True)
    return folder / "node_modules"


def gitea():
    path = CACHE / "gitea" / "bin" / "gitea"
    if not path.exists():
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", CACHE / "gitea"]
        subprocess.run([*create, "--channel", "conda-forge", "gitea=1.25"], check=True)
    return path


def mediawiki():
    if not MEDIAWIKI.exists():
        raise SystemExit("MediaWiki is missing. Run: apt-get install mediawiki php-cli php-sqlite3 php-curl")
    return MEDIAWIKI
