"""docs/tools.md as the tools' declarations would have it. Run as a module, it rewrites the page."""

import json
from pathlib import Path

from browsergate.tools.catalog import TOOLS

PAGE = Path(__file__).parents[2] / "docs/tools.md"
HEADING = "## Arguments\n"


def _kind(schema):
    if "enum" in schema:
        return ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "items" in schema:
        are_actions = "action" in schema["items"].get("properties", ())
        return "list of [actions](actions.md)" if are_actions else f"list of {_kind(schema['items'])}"
    if "properties" in schema:
        return ", ".join(f"`{name}`" for name in schema["properties"])
    return schema.get("type", "any")


def _section(tool):
    rows = []
    for name, schema in tool.input_schema["properties"].items():
        default = f"`{json.dumps(schema['default'])}`" if "default" in schema else ""
        default = "required" if name in tool.input_schema.get("required", ()) else default
        rows.append(f"| `{name}` | {_kind(schema)} | {default} | {schema.get('description', '')} |\n")
    return f"\n### {tool.name}\n\n{tool.description}\n\n| argument | takes | default | |\n| --- | --- | --- | --- |\n{''.join(rows)}"


def current():
    return PAGE.read_text().partition(HEADING)[0] + HEADING + "".join(map(_section, TOOLS.values()))


if __name__ == "__main__":
    PAGE.write_text(current())
