"""The official conformance suite's server scenarios that need no fixture tools.

python -m bench.service.conformance

The suite cannot send a token, so nginx adds one, and passes Host and Origin on as they came.
"""

import json
import subprocess
import sys

from bench.service import node
from bench.service.rig import free_port, nginx, replicas, workspace
from tests.server.http.service import EVERYONE

OLD, NEW = "2025-11-25", "2026-07-28"
SCENARIOS = {
    "server-initialize": [OLD],
    "server-session-lifecycle": [OLD],
    "ping": [OLD],
    "tools-list": [OLD, NEW],
    "resources-list": [OLD, NEW],
    "prompts-list": [OLD, NEW],
    "dns-rebinding-protection": [OLD, NEW],
    "server-sse-multiple-streams": [OLD, NEW],
    "http-header-validation": [NEW],
    "sep-2164-resource-not-found": [NEW],
    "caching": [NEW],
    "server-stateless": [NEW],
}
# These call tools that only the suite's own example server has.
NEED_FIXTURES = ("sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400")


def checks(folder, url, scenario, version):
    results = folder / f"{scenario}-{version}"
    options = ["--url", url, "--scenario", scenario, "--spec-version", version, "--output-dir", results]
    command = [node.NODE, node.CACHE / "node_modules/.bin/conformance", "server", *options]
    subprocess.run(command, capture_output=True, timeout=300)
    return json.loads(next(results.rglob("checks.json")).read_text())


def main():
    node.install()
    port, passed, failed = free_port(), 0, 0
    url = f"http://localhost:{port}"
    with workspace() as folder, replicas(folder, f'{EVERYONE}[server]\nurl = "{url}"\n') as [service]:
        proxy = f"""server {{ listen 127.0.0.1:{port}; location / {{
            proxy_pass http://127.0.0.1:{service.port}; proxy_http_version 1.1; proxy_buffering off;
            proxy_set_header Host $http_host; proxy_set_header Authorization "Bearer {service.token("suite")}";
        }} }}"""
        with nginx(folder, proxy, port):
            for scenario, versions in SCENARIOS.items():
                for version in versions:
                    found = checks(folder, f"{url}/mcp", scenario, version)
                    good = sum(check["status"] == "SUCCESS" for check in found)
                    print(f"{scenario:30} {version}  {good} passed")
                    passed += good
                    for check in found:
                        if check["status"] not in ("SUCCESS", "INFO"):
                            status = "NEEDS A FIXTURE" if check["id"] in NEED_FIXTURES else check["status"]
                            print(f"    {status} {check['id']}: {check.get('errorMessage', '')[:200]}")
                            failed += status == "FAILURE"
    print(f"{passed} checks passed, {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
