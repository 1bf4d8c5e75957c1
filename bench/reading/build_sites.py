"""Builds the framework sites in sites/ under bench/.cache, for render_decisions.py. Needs Node 20."""

import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / ".cache" / "frameworks"


def main() -> None:
    shutil.copytree(HERE / "sites", BUILD, dirs_exist_ok=True)
    environment = {**os.environ, "NEXT_TELEMETRY_DISABLED": "1"}
    for command in (["install", "--no-audit", "--no-fund", "--ignore-scripts"], ["run", "build"]):
        subprocess.run(["npm", *command], cwd=BUILD, env=environment, check=True)


if __name__ == "__main__":
    main()
