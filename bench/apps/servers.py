"""The applications: installed once in bench/.cache, and each started on loopback with data of its own."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

ENVIRONMENT = Path(__file__).parents[1] / ".cache" / "apps"
PYTHON = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
PACKAGES = ("django==5.2.20", "jupyterlab==4.7.0")
START_SECONDS = 120


def install():
    uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, ENVIRONMENT], check=True)
    subprocess.run([*uv, "pip", "install", "--python", PYTHON, *PACKAGES], check=True)


@contextmanager
def django(folder, password):
    """Yields the origin. The user is ann, and there are two groups."""
    manage = [PYTHON, Path(__file__).with_name("django_site.py")]
    quietly = {"cwd": folder, "check": True, "stdout": subprocess.DEVNULL}
    subprocess.run([*manage, "migrate"], **quietly)
    create = ["createsuperuser", "--noinput", "--username", "ann", "--email", "ann@example.com"]
    subprocess.run([*manage, *create], env=os.environ | {"DJANGO_SUPERUSER_PASSWORD": password}, **quietly)
    with closing(sqlite3.connect(folder / "db.sqlite3")) as database, database:
        database.execute("insert into auth_group (name) values ('Pilots'), ('Riggers')")
    port = _free_port()
    with _running([*manage, "runserver", "--noreload", f"127.0.0.1:{port}"], folder, port) as origin:
        yield origin


def django_groups(folder):
    with closing(sqlite3.connect(folder / "db.sqlite3")) as database:
        return sorted(name for (name,) in database.execute("select name from auth_group"))


@contextmanager
def jupyterlab(folder, password):
    """Yields the origin. It serves `folder/work`, which has a text file and a notebook."""
    work = folder / "work"
    work.mkdir()
    (work / "berths.txt").write_text("Berth 7 is free.\n")
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "source": "", "outputs": [], "execution_count": None}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    (work / "tides.ipynb").write_text(
        json.dumps({"cells": [cell], "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})
    )
    port = _free_port()
    command = [
        PYTHON, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}",
        f"--ServerApp.root_dir={work}",
        # The server itself would otherwise ask the internet for news, updates and extensions.
        "--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]  # fmt: skip
    places = {name: str(folder / "own") for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    with _running(command, folder, port, {"JUPYTER_TOKEN": password, **places}) as origin:
        yield origin


@contextmanager
def _running(command, folder, port, variables=None):
    log = folder / "server.log"
    with log.open("wb") as output:
        options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(command, cwd=folder, env=os.environ | (variables or {}), **options)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"The application did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
