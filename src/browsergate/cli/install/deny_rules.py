"""Patterns for the commands that a model must not run in its shell, in each syntax that clients match by.

A command has many spellings: it may start with a path, end in `.exe`, be quoted or be run by `python -m`, and
`--headed` and `--config FILE` may stand before or between its words.
"""

import sys
from collections.abc import Iterator
from itertools import product

from browsergate.cli.install.servers import NAME, script_path

# These widen what a model may do, or hand it credentials.
PEOPLE_ONLY = (
    *("allow", "approvals approve", "console", "install", "profiles"),
    *("recipes import", "resume", "secrets", "store", "tokens"),
)
REASON = "This browsergate command is for a person to run. Ask the user to run it."

# A command's first words. Each position lists the words that may stand there.
WordPrefix = list[list[str]]


def globs() -> list[str]:
    """Returns patterns in which `*` matches any text."""
    endings = ("", " --*", ".exe*", '"*', "'*")
    split_by_options = (f"*{NAME}* {command.replace(' ', ' --* ')}*" for command in PEOPLE_ONLY if " " in command)
    return [*(f"*{NAME}{ending} {command}*" for command in PEOPLE_ONLY for ending in endings), *split_by_options]


def regex() -> str:
    """Returns a pattern that means the same to RE2, JavaScript, .NET and `grep -E`, in plain text or inside JSON.

    No group in it is repeated or optional, since Gemini CLI drops such a rule as unsafe.
    """
    quotes = r"""["'\\]*"""
    gap = f"{quotes}( +| +--(headed|config)[^;&|]* ){quotes}"
    commands = "|".join(command.replace(" ", gap) for command in PEOPLE_ONLY)
    return f"({NAME}|{NAME}[.]exe){gap}({commands})([^a-z]|$)"


def word_prefixes() -> Iterator[WordPrefix]:
    """Yields prefixes, for clients that have no wildcards.

    A prefix cannot skip the file name after `--config`, so that option is denied before any command.
    """
    # A model can read the absolute path in the client's own config.
    scripts = [NAME, f"{NAME}.exe", str(script_path())]
    pythons = ["python", "python3", "py", "python.exe", sys.executable]
    starts = [scripts], [pythons, ["-m"], [NAME]], [["uv", "poetry", "pipx"], ["run"], [NAME]]
    commands: list[WordPrefix] = [[["--config", *(command for command in PEOPLE_ONLY if " " not in command)]]]
    for group, name in (command.split() for command in PEOPLE_ONLY if " " in command):
        commands.append([[group], [name, "--headed", "--config"]])
    for start, options, command in product(starts, ([], [["--headed"]]), commands):
        yield [*start, *options, *command]


def launchers() -> list[tuple[str, str]]:
    """Returns the usual ways to start browsergate, each as a program and the text before the command."""
    scripts = [(script, "") for script in (NAME, f"{NAME}.exe", str(script_path()))]
    return [*scripts, *((python, f"-m {NAME} ") for python in ("python", "python3"))]
