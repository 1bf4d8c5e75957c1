"""Tells whether a POST only reads. It does if its operation is named as a read and nothing in it changes anything."""

import re
from collections.abc import Iterable
from itertools import dropwhile
from typing import Literal
from urllib.parse import unquote

from browsergate.policy import vocabulary
from browsergate.policy.graphql import graphql_call
from browsergate.policy.operations import (
    ACTION_FIELDS,
    QUALIFYING_FIELDS,
    Operation,
    field_key,
    header_actions,
    is_action_field,
    is_batch_target,
    is_call_field,
    is_id,
    is_statement_field,
)
from browsergate.policy.request_body import RequestField
from browsergate.policy.requests import PageRequest
from browsergate.policy.statements import is_plain_select, modifies_data
from browsergate.policy.vocabulary import has_change_verb, is_change_verb, split_words, word_set

# How surely a name reads. A "clear" one can be nothing else, a "likely" one may also be a thing that is stored, a
# "computing" one hands back what it is sent, and a "weak" one reads only in a request that has nothing to store.
Strength = Literal["clear", "likely", "computing", "weak"]

_SCRIPT_ENDING = re.compile(r"\.(?:php|json|aspx?|ashx|asmx|svc|cgi|do|action|jsp|html?|xml|py|pl)$", re.I)
_RPC_NAME = re.compile(r"(?:Batch)?(?:Get|Describe|List|Search|Filter|Count)[A-Z]\w*")
# The last word of a path at which the action is named by a field.
_DISPATCHERS = word_set("""
    api ajax rpc jsonrpc xmlrpc json graphql gql service services server gateway call invoke index batch dispatch
    handler endpoint rest soap v
""")
_SEARCH_FOLDERS = word_set("search autocomplete autocompletion typeahead suggest lookup")
_RUNS_STATEMENT = word_set("sql execute exec query statement statements")
_FALSE = ("false", "0", "null", "no", "off", "none", "{}", "[]")
_TRUE = ("true", "1", "yes", "on")
# A flag with one of these words chooses what is read, as `isFavorite` and `with_comment` do.
_SELECTING_FLAGS = word_set("is has with include show only id index order start page")
# A SELECT can be told to fill a table by a flag beside it, so only these flags may be set.
_STATEMENT_FLAGS = word_set("json async expand data ajax request consistent read include with")


def read_evidence(request: PageRequest) -> str | None:
    """Why the request only reads, or None if there is any doubt."""
    if request.effective_method != "POST" or not request.whole:
        return None
    headers = [value for _, value in header_actions(request)]
    if graphql := graphql_call(request):
        actions = [*headers, *(field.value for field in request.query_fields if is_action_field(field))]
        return "it is a GraphQL query" if graphql.only_reads and not any(map(has_change_verb, actions)) else None
    parts = _path_parts(request.url.path)
    if any(map(_asks_for_change, request.fields)) or any(has_change_verb(part) for part in parts if not is_id(part)):
        return None
    if not headers and _only_redirects(request, parts):
        return "it only asks to be redirected within the site"
    named = headers or _path_actions(request, parts)
    called = [field.value for field in request.fields if is_action_field(field) and field.value]
    if called and not named and not _is_dispatcher(request, parts):
        return None
    if _is_batch_of_gets(request, parts, called):
        return "it is a batch of GET requests"
    if (names := [*named, *called]) and all(_reads(name, request, parts) for name in names):
        return f"it is named {names[0][:80]}, and sends nothing to keep"
    return "it runs a plain SELECT" if _runs_select(request, [*headers, *called] or parts[-1:], parts) else None


def names_change(operation: Operation) -> bool:
    """Whether its own name says that it changes something, so that nobody should be offered to call it a read."""
    return any(map(has_change_verb, (*operation.path.split("/"), *operation.names)))


def _path_parts(path: str) -> list[str]:
    """RPC paths divide their last segment further, as in `values:batchGet` and `conversations.list`."""
    *folders, last = _SCRIPT_ENDING.sub("", unquote(path).rstrip("/")).split("/")
    return [part for part in (*folders, *([last] if "," in last else re.split(r"[.:]", last))) if part]


def _path_actions(request: PageRequest, parts: list[str]) -> list[str]:
    """The names of the calls that the path makes, if it reads. A tRPC batch has several, divided by commas."""
    if not parts:
        return []
    before, last = "".join(parts[-2:-1]), parts[-1]
    if before.strip("_").lower() in _SEARCH_FOLDERS and _is_kind_of_search(request, last):
        return ["search"]
    if all(map(_strength, last.split(","))):
        return last.split(",")
    if is_id(last):
        return [before] if _strength(before) == "clear" else []
    return ["list"] if _is_page_of_collection(request, last) else []


def _is_kind_of_search(request: PageRequest, name: str) -> bool:
    """`/search/issues` searches, whereas `/search/history` and `/search/keywords` keep something."""
    if is_id(name) or _has_word([name], vocabulary.CHANGE_NOUNS | vocabulary.STORED_NOUNS | vocabulary.FILTER_WORDS):
        return False
    only_terms = _has_field(request, vocabulary.FILTER_WORDS) and all(map(_selects, request.fields))
    return only_terms or _has_field(request, vocabulary.PAGING_WORDS) or name in vocabulary.WEAK_READ_WORDS


def _is_page_of_collection(request: PageRequest, name: str) -> bool:
    """A request to `/orders` that gives a page's position and its size, and nothing to keep, lists orders."""
    keys = {field.keys[-1] for field in request.fields if field.keys}
    sizes = {key for key in keys if _has_word([key], {"limit", "size", "per", "take", "rows"})}
    positioned = _has_word(keys - sizes, {"offset", "page", "cursor", "skip"})
    made = _has_word([name], {"exports", "imports", "reports", "downloads", "searches", "queries"})
    return _is_plural(name) and not made and bool(sizes) and positioned and all(map(_selects, request.fields))


def _only_redirects(request: PageRequest, parts: list[str]) -> bool:
    """Scripts post such a form to load a page afresh. Where it leads is judged as a request of its own."""
    if split_words("".join(parts[-1:]))[-1:] != ["redirect"] or request.kind != "Document" or len(request.fields) != 1:
        return False
    return _has_word(request.fields[0].keys, {"redirect", "url", "to", "next"}) and request.fields[0].value[:1] == "/"


def _is_dispatcher(request: PageRequest, parts: list[str]) -> bool:
    """At `/permissions`, `{"action": "list"}` is the thing that is stored and not the thing that is done."""
    if not parts or request.url.path.endswith(".php") or any(field.keys == ("jsonrpc",) for field in request.fields):
        return True
    return not _DISPATCHERS.isdisjoint(split_words(parts[-1])[-1:])


def _is_batch_of_gets(request: PageRequest, parts: list[str], methods: list[str]) -> bool:
    targets = [field.value for field in request.fields if is_batch_target(field)]
    if not targets or len(targets) != len(methods) or not _has_word(parts, {"batch"}):
        return False
    return {method.upper() for method in methods} == {"GET"} and not any(map(has_change_verb, targets))


def _strength(name: str) -> Strength | None:
    last = _last_component(name)
    words = list(dropwhile(vocabulary.VERB_PREFIXES.__contains__, split_words(last)))
    if not words or has_change_verb(name):
        return None
    # `core_course_get_contents` has a prefix, but `how-to-get-paid` is a page and `export_search_results` exports.
    leading = 1 if "-" in last or words[0] in vocabulary.CHANGE_NOUNS else len(words)
    for place, word in enumerate(words[:leading]):
        if word in vocabulary.READ_VERBS:
            return "clear" if vocabulary.CONSUMED_NOUNS.isdisjoint(words[place + 1 :]) else None
    if "and" in words or "or" in words:
        return None
    if _RPC_NAME.fullmatch(last):
        return "clear"
    first, plural = words[0], _is_plural(words[-1])
    # In `list_shuffle` the verb comes last, so what follows the word must be what is read.
    if first in vocabulary.READ_WORDS and (len(words) == 1 or plural or first == "search" or words[1] in ("by", "all")):
        return "likely"
    if ("search" in words[2:leading] and plural) or (words[1:] in (["list"], ["search"]) and _is_plural(first)):
        return "likely"
    if " ".join(words) in vocabulary.READ_PHRASES:
        return "likely"
    if vocabulary.COMPUTING_WORDS.issuperset(words):
        return "computing"
    if first in ("validate", "format") and words[-1] in vocabulary.SOURCE_TEXT_NOUNS:
        return "computing"
    return (
        "weak" if (first == "fetch" and plural) or (len(words) == 1 and first in vocabulary.WEAK_READ_WORDS) else None
    )


def _reads(name: str, request: PageRequest, parts: list[str]) -> bool:
    """Whether the rest of the request bears out a name that reads."""
    strength, last = _strength(name), _last_component(name)
    if strength is None:
        return False
    if request.parsed_body.format in ("binary", "text") and strength != "computing":
        # Only the name can speak for a body that cannot be read, as in gRPC's `ListRooms`.
        return bool(_RPC_NAME.fullmatch(last))
    if strength == "clear":
        return bool(_RPC_NAME.fullmatch(last)) or not _sends(request, vocabulary.CONTENT_FIELDS)
    # `/orders/history` reads, but `/search/history` keeps a search.
    if _has_word(
        [*parts, name], vocabulary.STORED_NOUNS - (set() if _has_word(parts, vocabulary.FILTER_WORDS) else {last})
    ):
        return False
    # `/items/7/list` and `/posts/7/preview` may do something to that item.
    on_an_item = parts[-1:] == [name] and is_id("".join(parts[-2:-1])) and not _has_word([last], {"search", "query"})
    if strength == "computing":
        sends_mail = _sends(request, {"email", "to", "recipient", "recipients", "subject"})
        return not (on_an_item or sends_mail or (name in parts and _sends(request, {"name", "title"})))
    if _sends(request, vocabulary.CONTENT_FIELDS | vocabulary.NAMING_FIELDS):
        return False
    if _has_word([last], {"query"}) and any(map(_may_be_command, request.fields)):
        return False
    selecting = [_selects(field) for field in request.fields]
    if strength == "likely" and _may_be_collection(name, parts):
        within = {"ids"} if _has_word([last], {"search"}) else set()
        filters = _has_field(request, vocabulary.FILTER_WORDS | within) and all(selecting)
        return not selecting or _has_field(request, vocabulary.PAGING_WORDS) or filters
    if strength == "likely" and not on_an_item:
        # `/list {"price": 5}` and `/count {"n": 5}` store what they are sent.
        plain = [
            field for field in request.fields if len(_data_keys(field)) == 1 and field.value not in ("true", "false")
        ]
        may_store = _has_word([last], {"list", "filter", "count", "query", "suggest"}) and not header_actions(request)
        return not (may_store and plain) or any(selecting)
    if _has_field(request, vocabulary.PAGING_WORDS):
        ranks = last.lower() in ("recommend", "discover") or bool(header_actions(request))
        return (
            all(selecting) or _has_field(request, vocabulary.FILTER_WORDS) or (ranks and _has_field(request, {"limit"}))
        )
    by_id = _has_field(request, {"id", "ids"}) or (last == "ids" and bool(selecting))
    return all(selecting) and by_id and not on_an_item and last.lower() != "scan"


def _may_be_collection(name: str, parts: list[str]) -> bool:
    """A POST to `/listItems` or `/filter_sets` may list items, or may add one to a collection of that name."""
    words = split_words(name)
    return parts[-1:] == [name] and len(words) > 1 and _is_plural(words[-1]) and words[0] in vocabulary.READ_WORDS


def _runs_select(request: PageRequest, names: list[str], parts: list[str]) -> bool:
    """A plain SELECT reads where it is run. Anywhere else it may be being saved."""
    if not names or not all(_has_word([_last_component(name)], _RUNS_STATEMENT) for name in names):
        return False
    if any(map(has_change_verb, names)) or _has_word(
        [*parts, *names], vocabulary.STORED_NOUNS | {"start", "scheduled"}
    ):
        return False
    if _sends(request, vocabulary.CONTENT_FIELDS | vocabulary.NAMING_FIELDS):
        return False
    statements = [field.value for field in request.fields if is_statement_field(field)]
    known_flags = all(_has_word(field.keys, _STATEMENT_FLAGS) for field in request.fields if field.value == "true")
    return bool(statements) and known_flags and all(map(is_plain_select, statements))


def _asks_for_change(field: RequestField) -> bool:
    """Whether a field does so by its name, as a nested action, or as a statement."""
    if field.file is not None or modifies_data(field.value) or not {"$out", "$merge"}.isdisjoint(field.keys):
        return True
    if field.keys and field_key(field.keys[-1]) in ACTION_FIELDS | QUALIFYING_FIELDS:
        return has_change_verb(field.value)
    if field.value.lower() in _FALSE:
        return False
    is_flag = field.value.lower() in _TRUE and is_call_field(field) and not _has_word(field.keys[-1:], _SELECTING_FLAGS)
    return any(map(has_change_verb, field.keys)) or (is_flag and _has_word(field.keys[-1:], vocabulary.CHANGE_NOUNS))


def _may_be_command(field: RequestField) -> bool:
    """A query language that is not known here may still say what it does, as in `MATCH (n) REMOVE n.age`."""
    if not is_statement_field(field) or is_plain_select(field.value):
        return False
    if re.match(r"\s*[A-Z]{3,}(?:\s|$)", field.value):
        return True
    words = re.findall(r"[a-z]+", field.value.lower())
    return any(is_change_verb(word) or word in ("select", "call", "exec", "flushall", "grant") for word in words)


def _sends(request: PageRequest, keys: Iterable[str]) -> bool:
    """Whether one of these fields has a value, outside any filter. A search that is sent with a name is being saved."""
    for field in request.fields:
        outer = _data_keys(field)
        if len(outer) > 2 or _has_word(outer[:1], vocabulary.SELECTING_WORDS):
            outer = outer[:1]
        if field.value and any(field_key(key) in keys for key in outer):
            return True
    return False


def _selects(field: RequestField) -> bool:
    outer = _data_keys(field)[:1]
    return not outer or is_action_field(field) or _has_word(outer, vocabulary.SELECTING_WORDS)


def _data_keys(field: RequestField) -> list[str]:
    return [key for key in field.keys if key not in ("params", "args", "variables", "input", "jsonrpc")]


def _has_field(request: PageRequest, words: Iterable[str]) -> bool:
    return _has_word({key for field in request.fields for key in field.keys}, words)


def _has_word(names: Iterable[str], words: Iterable[str]) -> bool:
    return not {word for name in names for word in split_words(name)}.isdisjoint(words)


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us"))


def _last_component(name: str) -> str:
    return re.split(r"[.:/#]", name.rstrip("/"))[-1]
