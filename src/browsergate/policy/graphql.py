"""Recognises a GraphQL request, and tells whether it only reads."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from browsergate.policy.request_body import expand_json
from browsergate.policy.requests import PageRequest

_ENVELOPE = frozenset({"query", "variables", "operationName", "extensions"})
_MAX_DOCUMENT_LENGTH = 200_000
_MAX_TOKENS = 20_000


@dataclass(frozen=True)
class GraphQLCall:
    # Each operation's kind with each of its top-level fields, such as "mutation:deleteIssue".
    names: tuple[str, ...]
    # No server could read the request as anything but queries.
    only_reads: bool

    @property
    def mutates(self) -> bool:
        return any(name.startswith("mutation:") for name in self.names)


def graphql_call(request: PageRequest) -> GraphQLCall | None:
    """None if the request holds no GraphQL document."""
    if not request.body and "query" not in request.url.query:
        return None
    body = request.parsed_body
    if request.media_type == "application/graphql":
        texts, plain = [each.value for each in body.fields], True
    else:
        texts = [each.value for each in expand_json(body.fields) if _is_document(each.path)]
        # With other members it may be an ordinary write that happens to have a field named "query".
        plain = body.format == "json" and all(each.keys and each.keys[0] in _ENVELOPE for each in body.fields)
        calls = {each.path[0] if each.path and isinstance(each.path[0], int) else 0 for each in body.fields}
        plain = plain and len(calls) == len(texts) and max(Counter(each.path for each in body.fields).values()) == 1
    in_url = [each.value for each in request.query_fields if each.path == ("query",)]
    documents = [_parse(text) for text in (*in_url, *texts)]
    names = tuple(sorted({name for document in documents for name in document}))
    if not names:
        return None
    queries = all(documents) and all(name.startswith("query:") for name in names)
    return GraphQLCall(names, queries and plain and request.whole)


def _is_document(path: tuple[str | int, ...]) -> bool:
    """The document is the `query` of the body, of a member of a batch, or of an upload's `operations`."""
    return path[-1:] == ("query",) and all(isinstance(part, int) or part == "operations" for part in path[:-1])


@lru_cache(maxsize=16)
def _parse(text: str) -> tuple[str, ...]:
    if "{" not in text or len(text) > _MAX_DOCUMENT_LENGTH:
        return ()
    # Slow to import, and most pages have no use for it.
    from graphql import FieldNode, FragmentDefinitionNode, GraphQLError, OperationDefinitionNode, parse

    try:
        definitions = parse(text, no_location=True, max_tokens=_MAX_TOKENS).definitions
    except (GraphQLError, RecursionError):
        return ()
    names = []
    for definition in definitions:
        if isinstance(definition, OperationDefinitionNode):
            for selection in definition.selection_set.selections:
                # A fragment can hold any field, so only the very same document is the same operation.
                name = selection.name.value if isinstance(selection, FieldNode) else _digest(text)
                names.append(f"{definition.operation.value}:{name}")
        elif not isinstance(definition, FragmentDefinitionNode):
            return ()
    return tuple(names)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
