"""The tutorial's own commands, run as its reader runs them."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


async def test_each_command_of_the_tutorial_gives_the_output_that_it_shows(product, launch, screen):
    product.config.unlink()
    (_, serving), *blocks = re.findall(r"```(sh|text)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL)
    port = re.search(r"localhost:(\d+)", launch(*serving.replace("8900", "0").split()[1:]).stdout.readline())[1]
    environment = product.environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\nn\n")
    pipes, output = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}, ""
    for kind, block in blocks:
        if kind == "text":
            assert block.strip() in output
            continue
        with subprocess.Popen(
            ["sh", "-ec", block.replace("8900", port)], env=environment, stdin=terminal, **pipes
        ) as shell:
            if "profiles login" in block:
                await screen.page.goto(next(line for line in shell.stderr if line.startswith("http")))
                await screen.button("Take over").click()
                await screen.shows("You are driving")
                await screen.page.get_by_label("Text to type").fill("high-tide")
                for button in ("Type", "Enter", "Hand back"):
                    await screen.button(button).click()
            output, errors = shell.communicate(timeout=100)
        assert shell.returncode == 0, errors
    os.close(keyboard)
    os.close(terminal)
    assert "run_recipe" in output
    assert [entry["method"] for entry in product.audit("write") if entry["approval"]] == ["POST"]
