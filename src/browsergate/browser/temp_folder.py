"""A temporary folder for a Chromium. When it goes, so does every process that uses it, even if we are killed.

For that case a small process waits for the end of its input, and then sweeps.
"""

import asyncio
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

_ENDING_SECONDS = 5
# It loads this file only when it has work to do, since it starts at the same moment as the browser.
_SWEEPER = "import sys; sys.stdin.read(); import runpy; runpy.run_path(sys.argv[1], run_name='__main__')"


@asynccontextmanager
async def browser_folder(parent: Path | None = None) -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="browsergate-", dir=parent))
    # In a session of its own, since a client may kill our whole process group.
    command = [sys.executable, "-P", "-c", _SWEEPER, __file__, str(folder)]
    quiet = subprocess.DEVNULL
    sweeper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)

    def finish() -> None:
        with sweeper:
            sweep(folder)
            sweeper.kill()

    try:
        yield folder
    finally:
        await asyncio.to_thread(finish)


def sweep(folder: Path) -> None:
    kill_browser(folder)
    shutil.rmtree(folder, ignore_errors=True)


def kill_browser(folder: Path) -> None:
    """Finds it by the folder on its command line: a process id may have become another program's."""
    # Only now, so that the first page does not wait for it.
    import psutil

    flag, found = f"--user-data-dir={folder}", set()
    for id in psutil.pids():
        with suppress(psutil.Error):
            if flag in " ".join((process := psutil.Process(id)).cmdline()) and process not in found:
                found |= {process, *process.children(recursive=True)}
    for process in found:
        with suppress(psutil.Error):
            process.kill()
    # Not `wait_procs`: where nothing reaps orphans, as in many containers, they stay zombies.
    deadline = time.monotonic() + _ENDING_SECONDS
    for process in found:
        with suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)


if __name__ == "__main__":
    sweep(Path(sys.argv[-1]))
