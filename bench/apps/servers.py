"""Starts each application on loopback, with data of its own in `folder`, and yields its origin.

Where there is an account, its user is ann (Ann in MediaWiki) and it has the given password. To try one by hand:

    python -m bench.apps.servers gitea
"""

import base64
import json
import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from bench.apps import packages

SITES = Path(__file__).with_name("sites")
START_SECONDS = 300


@contextmanager
def django(folder, password):
    """The admin has two groups, Pilots and Riggers."""
    manage = [packages.python(), SITES / "django_admin.py"]
    _run([*manage, "migrate"], folder)
    create = ["createsuperuser", "--noinput", "--username", "ann", "--email", "ann@example.com"]
    _run([*manage, *create], folder, {"DJANGO_SUPERUSER_PASSWORD": password})
    query(folder / "db.sqlite3", "insert into auth_group (name) values ('Pilots'), ('Riggers')")
    port = _free_port()
    with _running([*manage, "runserver", "--noreload", f"127.0.0.1:{port}"], folder, port) as origin:
        yield origin


@contextmanager
def jupyterlab(folder, password):
    """It serves `folder/work`, which has berths.txt and tides.ipynb."""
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
        packages.python(), "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}",
        f"--ServerApp.root_dir={work}",
        # The server itself would otherwise ask the internet for news, updates and extensions.
        "--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]  # fmt: skip
    places = {name: str(folder / "own") for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    with _running(command, folder, port, {"JUPYTER_TOKEN": password, **places}) as origin:
        yield origin


@contextmanager
def gitea(folder, password):
    """The repository ann/harbour has a README.md, the labels bug and urgent, and two issues. State: gitea.db."""
    port = _free_port()
    settings = (SITES / "gitea.ini").read_text().format(folder=folder, port=port)
    (folder / "app.ini").write_text(settings)
    command = [packages.gitea(), "--work-path", folder, "--config", folder / "app.ini"]
    variables = {"HOME": str(folder), "GITEA_I_AM_BEING_UNSAFE_RUNNING_AS_ROOT": "true"}
    _run([*command, "migrate"], folder, variables)
    account = ["--username", "ann", "--password", password, "--email", "ann@example.com"]
    _run([*command, "admin", "user", "create", *account, "--must-change-password=false"], folder, variables)
    with _running([*command, "web"], folder, port, variables) as origin:
        login = {"Authorization": f"Basic {base64.b64encode(f'ann:{password}'.encode()).decode()}"}
        call(f"{origin}/api/v1/user/repos", {"name": "harbour", "auto_init": True, "readme": "Default"}, login)
        for name in ("bug", "urgent"):
            call(f"{origin}/api/v1/repos/ann/harbour/labels", {"name": name, "color": "#aa3311"}, login)
        for title in ("Delete button removes the wrong berth", "Tide table is an hour late"):
            call(f"{origin}/api/v1/repos/ann/harbour/issues", {"title": title, "body": "Seen on Monday."}, login)
        yield origin


@contextmanager
def mediawiki(folder, password):
    """It has VisualEditor, the page Harbour, and 12 KB of wikitext in Tariffs. State: wiki.sqlite."""
    root, port = packages.mediawiki(), _free_port()
    settings = folder / "LocalSettings.php"
    variables = {"MW_CONFIG_FILE": str(settings), "PHP_CLI_SERVER_WORKERS": "4"}
    install = [
        "php", root / "maintenance/install.php", "--dbtype=sqlite", f"--dbpath={folder}", "--dbname=wiki",
        f"--confpath={folder}", f"--server=http://127.0.0.1:{port}", "--scriptpath=", f"--pass={password}",
        "--extensions=VisualEditor", "--skins=Vector", "Harbour wiki", "Ann",
    ]  # fmt: skip
    _run(install, folder, variables)
    with settings.open("a") as file:
        file.write(f"$wgPingback = false;\n$wgUsePathInfo = false;\n$wgCacheDirectory = '{folder}/cache';\n")
    tariffs = "\n\n".join(
        f"== Berth {n} ==\nBerth {n} takes vessels of up to {20 + n} metres, with water and shore power on the quay. "
        f"A night costs {100 + 3 * n} euros, and the harbour office collects the fee on the morning of departure."
        for n in range(1, 61)
    )
    for title, text in (("Harbour", "The harbour office opens at eight."), ("Tariffs", tariffs)):
        _run(["php", root / "maintenance/edit.php", "--user=Ann", title], folder, variables, text)
    with _running(["php", "-S", f"127.0.0.1:{port}", "-t", root], folder, port, variables) as origin:
        yield origin


@contextmanager
def mlflow(folder, password):
    """Experiment 1, tides, has 40 runs, of which run-23 has the lowest rmse. State: mlflow.db."""
    port = _free_port()
    command = [
        packages.python(), "-m", "mlflow", "server", "--workers=1", "--host=127.0.0.1", f"--port={port}",
        f"--backend-store-uri=sqlite:///{folder}/mlflow.db",
    ]  # fmt: skip
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with _running(command, folder, port, quiet) as origin:
        api, now = f"{origin}/api/2.0/mlflow", int(time.time() * 1000)
        experiment = call(f"{api}/experiments/create", {"name": "tides"})["experiment_id"]
        for n in range(40):
            created = call(
                f"{api}/runs/create", {"experiment_id": experiment, "run_name": f"run-{n}", "start_time": now}
            )
            run = {"run_id": created["run"]["info"]["run_id"]}
            call(f"{api}/runs/log-metric", run | {"key": "rmse", "value": 0.1 + abs(n - 23) / 50, "timestamp": now})
            call(f"{api}/runs/update", run | {"status": "FINISHED", "end_time": now + 1000})
        yield origin


@contextmanager
def streamlit(folder, password):
    """A table of berths, with a filter by port and a download."""
    port = _free_port()
    command = [
        packages.python(), "-m", "streamlit", "run", SITES / "streamlit_berths.py", "--server.headless=true",
        "--server.address=127.0.0.1", f"--server.port={port}", "--browser.gatherUsageStats=false",
    ]  # fmt: skip
    with _running(command, folder, port) as origin:
        yield origin


@contextmanager
def gradio(folder, password):
    """A form that calculates a mooring fee. Each calculation is a line of quotes.log."""
    port = _free_port()
    variables = {"GRADIO_ANALYTICS_ENABLED": "False", "GRADIO_SERVER_PORT": str(port), "HF_HUB_OFFLINE": "1"}
    with _running([packages.python(), SITES / "gradio_fees.py"], folder, port, variables) as origin:
        yield origin


@contextmanager
def vite(folder, password):
    """A React form in App.jsx, whose Save gets a 422 for a misnamed field. What is accepted goes to saved.log."""
    modules, port = packages.node_modules(), _free_port()
    shutil.copytree(SITES / "vite", folder, dirs_exist_ok=True)
    (folder / "node_modules").symlink_to(modules)
    command = ["node", modules / "vite/bin/vite.js", "--host=127.0.0.1", f"--port={port}", "--configLoader=native"]
    with _running(command, folder, port) as origin:
        yield origin


@contextmanager
def node_red(folder, password):
    """One flow has an inject node, Start, and a file node, Log, not yet wired. State: flows.json and ran.log."""
    placed = {"z": "flow", "y": 100, "wires": [[]]}
    flows = [
        {"id": "flow", "type": "tab", "label": "Harbour"},
        {"id": "start", "type": "inject", "name": "Start", "x": 150, "props": [{"p": "payload"}], **placed}
        | {"payload": "high tide", "payloadType": "str", "repeat": "", "crontab": "", "once": False, "onceDelay": 0.1},
        {"id": "log", "type": "file", "name": "Log", "x": 400, "filename": str(folder / "ran.log"), **placed}
        | {"filenameType": "str", "overwriteFile": "false", "appendNewline": True},
    ]
    (folder / "flows.json").write_text(json.dumps(flows))
    port = _free_port()
    settings = (
        "telemetry.enabled=false",
        "uiHost=127.0.0.1",
        "editorTheme.tours=false",
        "editorTheme.palette.catalogues=[]",
    )
    command = ["node", packages.node_modules() / "node-red/red.js", "--userDir", folder, "--port", str(port)]
    with _running([*command, *(word for each in settings for word in ("-D", each))], folder, port) as origin:
        yield origin


def query(database, statement, *parameters):
    """Runs a statement on an application's SQLite file, and returns its rows."""
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def call(url, body, headers=None):
    """Posts JSON to an application's own API, past the gateway."""
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})})
    with build_opener(ProxyHandler({})).open(request, timeout=START_SECONDS) as response:
        return json.load(response)


def _run(command, folder, variables=None, text=""):
    environment = os.environ | (variables or {})
    done = subprocess.run(command, cwd=folder, env=environment, input=text, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"The application was not set up:\n{done.stdout}{done.stderr}")


@contextmanager
def _running(command, folder, port, variables=None):
    log = folder / "server.log"
    with log.open("wb") as output:
        options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, "start_new_session": True}
        process = subprocess.Popen(command, cwd=folder, env=os.environ | (variables or {}), **options)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _listens(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"The application did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        # PHP and MLflow have workers, which are in the process group that was made for them above.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


SERVERS = {
    each.__name__: each for each in (django, jupyterlab, gitea, mediawiki, mlflow, streamlit, gradio, vite, node_red)
}


def main(name):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    password = secrets.token_urlsafe(12).replace("-", "x")
    with (
        tempfile.TemporaryDirectory() as folder,
        suppress(KeyboardInterrupt),
        SERVERS[name](Path(folder), password) as origin,
    ):
        print(f"{origin}  password {password}  data {folder}  pid {os.getpid()}", flush=True)
        signal.pause()


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in SERVERS:
        raise SystemExit(f"Name one of: {', '.join(SERVERS)}")
    main(sys.argv[1])
