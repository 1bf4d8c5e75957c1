"""What the measurements run against: replicas, PostgreSQL and nginx, all on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.postgres import Postgres
from tests.product import Product
from tests.server.http.service import Service, until


@contextmanager
def workspace():
    with tempfile.TemporaryDirectory(prefix="browsergate-bench-") as name:
        for variable in [each for each in os.environ if each.upper().endswith("_PROXY")]:
            del os.environ[variable]
        os.environ |= {"BROWSERGATE_KEY_FILE": f"{name}/vault.key", "BROWSERGATE_DESKTOP": "0"}
        yield Path(name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def replicas(folder, config, count=1, *, postgres=False, arguments=(), **options):
    home = Path(tempfile.mkdtemp(dir=folder))
    with ExitStack() as stack:
        if postgres:
            url = stack.enter_context(Postgres()).new_database()
            config += f'\n[store]\nurl = "{url}"\nsigning_key = "{home}/signing.key"\n'
        products = [Product(home / f"replica-{number}", config) for number in range(count)]
        yield [stack.enter_context(Service(product, *arguments, **options)) for product in products]


@contextmanager
def nginx(folder, http_block, port):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        raise SystemExit("This needs nginx (on Debian: apt install nginx).")
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{ worker_connections 2048; }}"
    (folder / "nginx.conf").write_text(f"{main}\nhttp {{ access_log off; {temporary}\n{http_block}\n}}")

    def listening():
        assert process.poll() is None, "nginx did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-c", folder / "nginx.conf", "-e", "stderr"]) as process:
        try:
            until(listening)
            yield
        finally:
            process.terminate()
