"""Does everyday tasks in Django's admin and JupyterLab through a real MCP client, and counts the questions asked.

python -m bench.apps

Each application is tried with a person who approves every request by itself, and JupyterLab, which saves its layout
after every move, also with one who allows a request for the session and with write rules for that housekeeping.
"""

import asyncio
import secrets
import tempfile
from pathlib import Path

from bench.apps.tasks import Django, JupyterLab
from bench.apps.trial import Trial
from tests.product import OPEN_LOOPBACK, Product

HOUSEKEEPING = """
[[grant]]
who = ["local"]
write_rules = [
    { method = "PUT", url = "127.0.0.1/lab/api/workspaces/*", action = "allow" },
    { method = "POST", url = "127.0.0.1/api/contents/*/checkpoints", action = "allow" },
    { method = "POST", url = "127.0.0.1/api/sessions", action = "allow" },
    { method = "PATCH", url = "127.0.0.1/api/sessions/*", action = "allow" },
]
"""


async def attempt(title, application, *, rules="", remember=False, exact=False):
    print(title, flush=True)
    password = secrets.token_urlsafe(12)
    with tempfile.TemporaryDirectory() as name, application.serve(folder := Path(name), password) as origin:
        product = Product(folder / "state", OPEN_LOOPBACK + rules)
        product.env |= {"BROWSERGATE_KEY_FILE": str(folder / "key"), "BROWSERGATE_DESKTOP": "0"}
        product.cli("secrets", "set", "app", "--domain", "127.0.0.1", input=password).check_returncode()
        product.cli("profiles", "create", "app").check_returncode()
        trial = Trial(product, remember)
        tasks = application(trial, origin, folder)
        async with trial.server():
            await trial.count("sign in with a secret", tasks.sign_in)
        async with trial.server():
            assert await trial.count("read signed in, after a restart", tasks.read) == 0
            assert await trial.count("edit a record", tasks.edit) == 1 or not exact
            assert await trial.count("delete one, denied", tasks.delete) >= 1
        assert password not in trial.shown + product.stored_bytes().decode("latin-1")
        product.cli("audit", "verify").check_returncode()


async def main():
    await attempt("Django's admin", Django, exact=True)
    await attempt("JupyterLab, each request approved once", JupyterLab)
    await attempt("JupyterLab, requests allowed for the session", JupyterLab, remember=True)
    await attempt("JupyterLab, with write rules for its housekeeping", JupyterLab, rules=HOUSEKEEPING, exact=True)


if __name__ == "__main__":
    asyncio.run(main())
