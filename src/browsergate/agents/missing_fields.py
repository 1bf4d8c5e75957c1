"""Describes to a model the fields that extraction has left."""

import json
from collections.abc import Sequence

from browsergate.extract import Missing, Target

MAX_FIELDS = 60
_MAX_CANDIDATES = 4
_MAX_SCHEMA_CHARS = 1500
_MAX_PROMPT_CHARS = 4000


def describe_wanted(target: Target, missing: Sequence[Missing]) -> str:
    lines = [f"The request: {target.prompt[:_MAX_PROMPT_CHARS]}"] if target.prompt.strip() else []
    if not target.is_open:
        lines.append("Only these are still wanted, each with its JSON pointer and schema:")
        for each in missing[:MAX_FIELDS]:
            schema = json.dumps(target.subschema(each.pointer), ensure_ascii=False)[:_MAX_SCHEMA_CHARS]
            # An index alone does not say which item is meant; the text that it starts with does.
            in_a_list = each.passages and any(step.isdecimal() for step in each.pointer.split("/"))
            item = f" of the item that begins {each.passages[0].text[:80]!r}" if in_a_list else ""
            lines.append(f"{each.pointer or '/'} {schema}{item}")
            lines += [f"  perhaps {one.value!r:.200}, from {one.quote!r}" for one in each.candidates[:_MAX_CANDIDATES]]
    return "\n".join(lines)
