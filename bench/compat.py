"""Whether calls that are valid for hyperbrowser-mcp are valid here, and whether tools/list keeps to clients' limits.

python bench/compat.py TOOLS.json, where the file is upstream's tools/list: a list of {name, inputSchema}.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from jsonschema import Draft7Validator
from mcp import Client, StdioServerParameters

from browsergate.errors import GateError
from browsergate.gateway.admission import CallRequest
from browsergate.policy.grants import LOCAL

MAX_CHARACTERS, MAX_TOOLS, LONGEST_DESCRIPTION = 14_000, 40, 2_048
TEXTS = ["tea", "", " ", "a&b=c#d", "Équipe 東京 🍵", "../x?y=1", "line\nbreak", "x" * 5000]
URIS = ["https://vendor.example/", "http://vendor.example:8080/a?b=c#d", "https://vendor.example/*", "file:///x"]
ANYTHING = [
    {"type": "object", "properties": {"a": {"type": "string"}}},
    '{"type": "object"}',
    "no",
    {},
    [],
    1,
    True,
    None,
]


def samples(schema, chance):
    """The edges of what the schema allows, and then random mixtures of them."""
    match schema.get("type"):
        case _ if "enum" in schema:
            return schema["enum"]
        case "string":
            return URIS if schema.get("format") == "uri" else TEXTS
        case "boolean":
            return [True, False]
        case "integer":
            least = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
            return [least, least + 1, float(least), schema.get("maximum", 2**53)]
        case "array":
            items = samples(schema["items"], chance)
            lengths = [length for length in (0, 1, 2, 5, 150) if length >= schema.get("minItems", 0)]
            return [[item] for item in items] + [chance.choices(items, k=length) for length in lengths]
        case "object":
            return objects(schema, chance)
    return ANYTHING


def objects(schema, chance):
    values = {name: samples(member, chance) for name, member in schema["properties"].items()}
    least = {name: values[name][0] for name in schema.get("required", ())}
    made = [least, *(least | {name: value} for name in values for value in values[name])]
    for _ in range(200):
        made.append(
            {name: chance.choice(each) for name, each in values.items() if name in least or chance.random() < 0.6}
        )
    return list({json.dumps(each, sort_keys=True): each for each in made}.values())


def refused_keywords(schema, path):
    found = [f"{path}: {word}" for word in ("$ref", "const", "exclusiveMinimum", "anyOf", "oneOf") if word in schema]
    if schema.get("format") == "uri":
        found.append(f"{path}: format uri")
    if schema.get("type") == "array" and "items" not in schema:
        found.append(f"{path}: an array without items")
    members = {**schema.get("properties", {}), **({"[]": schema["items"]} if "items" in schema else {})}
    return found + [fault for name, member in members.items() for fault in refused_keywords(member, f"{path}.{name}")]


async def listed_tools():
    with tempfile.TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if not name.startswith("BROWSERGATE_")}
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "browsergate"], env=env | {"BROWSERGATE_HOME": home}
        )
        async with Client(server) as client:
            return [
                tool.model_dump(mode="json", by_alias=True, exclude_none=True)
                for tool in (await client.list_tools()).tools
            ]


def check_calls(upstream, ours):
    faults, chance = Counter(), random.Random(0)
    for tool in upstream:
        name, calls = tool["name"], samples(tool["inputSchema"], chance)
        theirs, advertised = Draft7Validator(tool["inputSchema"]), Draft7Validator(ours.get(name, {}))
        passed = 0
        for call in calls:
            theirs.validate(call)
            found = [f"our schema's {error.validator} at {error.json_path}" for error in advertised.iter_errors(call)]
            try:
                assert CallRequest("", LOCAL, name, call).arguments
            except GateError as error:
                found.append(re.sub(r"\d+", "N", error.text)[:120])
            faults.update(f"{name}: {fault}" for fault in found)
            passed += not found
        print(f"{name:<28}{passed:>5} of {len(calls):>4} calls pass")
    return [f"{fault} ({count} calls)" for fault, count in faults.items()]


def check_list(tools):
    size = len(json.dumps({"tools": tools}, separators=(",", ":"), ensure_ascii=False))
    for tool in tools:
        print(f"{tool['name']:<28}{len(json.dumps(tool, separators=(',', ':'), ensure_ascii=False)):>5} characters")
    print(f"{'tools/list':<28}{size:>5} characters as compact JSON, {len(tools)} tools")
    faults = list(itertools.chain(*(refused_keywords(tool["inputSchema"], tool["name"]) for tool in tools)))
    faults += [
        f"{tool['name']}: a long description" for tool in tools if len(tool["description"]) > LONGEST_DESCRIPTION
    ]
    faults += [f"{tool['name']}: no hints" for tool in tools if not tool.get("annotations")]
    faults += [f"{tool['name']}: an outputSchema" for tool in tools if "outputSchema" in tool]
    if size > MAX_CHARACTERS or len(tools) > MAX_TOOLS:
        faults.append(f"tools/list is over {MAX_CHARACTERS:,} characters or {MAX_TOOLS} tools")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("upstream", type=Path)
    upstream, tools = json.loads(parser.parse_args().upstream.read_text()), asyncio.run(listed_tools())
    faults = check_calls(upstream, {tool["name"]: tool["inputSchema"] for tool in tools}) + check_list(tools)
    print("\n".join(f"FAULT {fault}" for fault in faults) or "No faults.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
