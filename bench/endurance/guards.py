"""Takes each guard in guards.toml out of a copy of the source, and checks that a test then fails.

python -m bench.endurance.guards [WORD]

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


def first_failure(place, body, tests):
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(ROOT / "src" / "browsergate", Path(folder, "browsergate"))
        file, _, name = place.partition(":")
        replace_body(package / file, name, body)
        pytest = [
            sys.executable,
            "-m",
            "pytest",
            "-qx",
            "--tb=no",
            "--timeout=40",
            "-p",
            "no:cacheprovider",
            *tests.split(),
        ]
        run = subprocess.run(
            [*APART, *pytest], cwd=ROOT, env=os.environ | {"PYTHONPATH": folder}, capture_output=True, text=True
        )
    failed = re.search(r"^FAILED \S+::(\w+)", run.stdout, re.M)
    return failed and failed[1]


def main(word=""):
    guards = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    failures = {}
    for name in (name for name in guards if word in name):
        failures[name] = first_failure(*guards[name])
        print(f"{name:<44}{failures[name] or 'NO TEST FAILED'}", flush=True)
    print(f"{sum(map(bool, failures.values()))} of {len(failures)} removals were noticed.")
    return not all(failures.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
