"""Whether a request is GraphQL, and if so whether it only reads."""

import json
from typing import Any, Literal
from urllib.parse import parse_qsl

from browsergate.browser.request import PageRequest

Operation = Literal["query", "mutation"]
_MEMBERS = frozenset({"query", "variables", "operationName", "extensions"})
_LONGEST = 200_000
_MAX_TOKENS = 20_000


def operation(request: PageRequest) -> Operation | None:
    """`query` only if no server could read the request as anything else."""
    parameters = parse_qsl(request.url.query)
    in_url = [_of_document(value) for name, value in parameters if name == "query"]
    if "mutation" in in_url:
        return "mutation"
    if request.method != "POST" or not request.whole or len(request.body) > _LONGEST:
        return None
    in_body = _of_body(request)
    if in_body == "query" and (None in in_url or any(name == "_method" for name, _ in parameters)):
        return None
    return in_body


def _of_body(request: PageRequest) -> Operation | None:
    try:
        text = request.body.decode()
        if request.media_type == "application/graphql":
            return _of_document(text)
        if request.media_type not in ("application/json", "application/graphql+json"):
            return None
        body = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return None
    found = {_of_call(call) for call in (body if isinstance(body, list) else [body])}
    return "mutation" if "mutation" in found else "query" if found == {"query"} else None


def _of_call(call: Any) -> Operation | None:
    if not isinstance(call, dict) or not isinstance(call.get("query"), str):
        return None
    found = _of_document(call["query"])
    # With other members it may be an ordinary write that happens to have a field named "query".
    return found if found == "mutation" or call.keys() <= _MEMBERS else None


def _of_document(text: str) -> Operation | None:
    if "{" not in text:
        return None
    # Slow to import, and most pages have no use for it.
    from graphql import FragmentDefinitionNode, GraphQLError, OperationDefinitionNode, parse

    try:
        definitions = parse(text, no_location=True, max_tokens=_MAX_TOKENS).definitions
    except (GraphQLError, RecursionError):
        return None
    kinds = {
        each.operation.value if isinstance(each, OperationDefinitionNode) else None
        for each in definitions
        if not isinstance(each, FragmentDefinitionNode)
    }
    return "mutation" if "mutation" in kinds else "query" if kinds == {"query"} else None


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers disagree on which of two members with one name counts."""
    if len(found := dict(members)) != len(members):
        raise ValueError("a repeated member")
    return found
