"""Does everyday tasks in real applications through an MCP client, and counts the questions that each one asks.

python -m bench.apps [APPLICATION ...] [--verbose]

The only config is `browsergate allow`. The person approves each request once, and never for the session.
"""

import asyncio
import re
import secrets
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.apps.servers import SERVERS
from bench.apps.tasks import TASKS
from bench.apps.trial import TaskFailed, Trial, request_of
from tests.browser.model import supervised
from tests.product import Product

MAX_SHARE_WITH_MORE = 1 / 5


async def run_task(trial, task, verbose):
    """Prints a line, and returns "failed", "more" if it asked more than it had to, or "exact"."""
    model, person, failure = trial.model, trial.model.person, None
    person.questions, model.seen = [], ""
    person.meanwhile = lambda: setattr(person, "approve", not re.search(task.denied, request_of(person.questions[-1])))
    try:
        await task.run(trial)
    except (TaskFailed, AssertionError) as error:
        failure = f"{type(error).__name__}: {error}"
    while model.sessions:
        await model.close()
    extra = [request_of(question) for question in person.questions]
    for change in task.changes:
        if asked := next((each for each in extra if re.search(change, each)), None):
            extra.remove(asked)
        else:
            failure = failure or f"nobody was asked about {change}"
    counts = f"{len(task.changes):2} meant {len(extra):2} more"
    print(f"  {task.title:<52}{counts}  {failure or ', '.join(extra)}", flush=True)
    if verbose:
        print(model.seen, *person.questions, sep="\n\n", flush=True)
    return "failed" if failure else "more" if extra else "exact"


async def run_application(name, verbose):
    print(name, flush=True)
    password = secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary, "application")).mkdir()
        with SERVERS[name](folder, password) as origin:
            product = Product(Path(temporary, "state"), "")
            product.env |= {"BROWSERGATE_KEY_FILE": str(Path(temporary, "key")), "BROWSERGATE_DESKTOP": "0"}
            product.cli("allow", origin).check_returncode()
            product.cli("secrets", "set", "app", "--domain", "127.0.0.1", input=password).check_returncode()
            product.cli("profiles", "create", "app").check_returncode()
            (files := product.home / "files/default/local").mkdir(parents=True)
            async with supervised(product) as model:
                outcomes = [await run_task(Trial(model, origin, folder, files), task, verbose) for task in TASKS[name]]
            assert password.encode() not in product.stored_bytes()
            product.cli("audit", "verify").check_returncode()
    return outcomes


async def main(*arguments):
    names = [each for each in arguments if each != "--verbose"] or TASKS
    outcomes = Counter([each for name in names for each in await run_application(name, "--verbose" in arguments)])
    print(f"{outcomes.total()} tasks: {outcomes['failed']} failed, and {outcomes['more']} asked more than they had to.")
    return bool(outcomes["failed"]) or outcomes["more"] > MAX_SHARE_WITH_MORE * outcomes.total()


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])))
