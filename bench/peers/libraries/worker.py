"""Runs in a library's own environment, and times its jobs there, so that it pays for no transport.

python worker.py MODULE SETTING. Each line in is {"job", "arguments"}; each line out is {"seconds", "texts"}.
"""

import asyncio
import importlib
import json
import os
import sys
import time


async def main(module, setting, out):
    async with importlib.import_module(module).start(setting) as jobs:
        while line := await asyncio.to_thread(sys.stdin.readline):
            asked, started = json.loads(line), time.perf_counter()
            try:
                texts = await getattr(jobs, asked["job"])(*asked["arguments"])
            except Exception as error:
                texts = [f"failed: {error!r}"]
            print(json.dumps({"seconds": time.perf_counter() - started, "texts": texts}), file=out, flush=True)


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    asyncio.run(main(*sys.argv[1:], replies))
