"""Takes each guard in guards.toml out of a copy of the source, and checks that a test then fails.

python -m bench.endurance.guards [WORD ...]

Linux only: with a guard gone a test might reach out, so each runs in a network of its own that has only loopback.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
APART = [
    "unshare",
    "--net",
    *(["--map-root-user"] if os.geteuid() else []),
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]


def replace_body(file, name, body):
    tree = found = ast.parse(file.read_text())
    for part in name.split("."):
        found = next(node for node in found.body if getattr(node, "name", None) == part)
    found.body = ast.parse(body).body
    file.write_text(ast.unparse(tree))


def pytest(tests, **env):
    command = [*APART, sys.executable, "-m", "pytest", "-qx", "--tb=no", "--timeout=40", *tests]
    return subprocess.run(command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True)


def first_failure(place, body, tests):
    """A test that fails without the guard, and passes with it."""
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(ROOT / "src" / "browsergate", Path(folder, "browsergate"))
        file, _, name = place.partition(":")
        replace_body(package / file, name, body)
        failed = re.search(
            r"^FAILED (\S+::(\w+)(?:\[.*?\](?= - |$))?)", pytest(tests.split(), PYTHONPATH=folder).stdout, re.M
        )
    return failed[2] if failed and pytest([failed[1]]).returncode == 0 else None


def main(*words):
    guards = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    failures = {}
    for name in (name for name in guards if not words or any(word in name for word in words)):
        failures[name] = first_failure(*guards[name])
        print(f"{name:<44}{failures[name] or 'NO TEST FAILED'}", flush=True)
    print(f"{sum(map(bool, failures.values()))} of {len(failures)} removals were noticed.")
    return not all(failures.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
