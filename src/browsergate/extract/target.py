"""Parses a schema and a prompt into a tree of fields, each with what its words mean."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from browsergate.errors import InvalidInput
from browsergate.extract.language.vocabulary import concepts, name_concepts, sequence
from browsergate.extract.schema import Checker, Schema, load
from browsergate.pointers import split

_SHAPING = {"type", "properties", "items", "anyOf", "oneOf", "allOf", "enum", "const", "additionalProperties"}
_ANNOTATIONS = {"title", "description", "default", "examples", "required", "$comment"}
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
# A name that says nothing, and leaves it all to the description.
_PLACEHOLDER = re.compile(r"(?:[a-z]|field|value|answer|result|output|col)_?\d*", re.IGNORECASE)
# In `cook_time_min`, "min" is no minimum.
_MINUTES = re.compile(r"((?:time|duration|prep|cook)_?|(?=mins))mins?$", re.IGNORECASE)
# What follows these words says what the field is not, or only gives examples.
_ASIDE = re.compile(r"\b(?:not|excluding|exclude|except|ignore|ignoring|without|null|omit|e\.g|such as)\b[^.;)]*", re.I)
# "Plans and their yearly prices" is one clause.
_CLAUSE_END = re.compile(r"[,.;:]|\band\b(?! (?:their|its)\b)")


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """One part of a schema, with the meaning of its name, its description and the prompt."""

    name: str
    schema: Schema
    # The schema with its `anyOf`, `oneOf` and `allOf` branches laid over each other: what to look for.
    shape: Schema
    types: frozenset[str]
    # The concepts of the name, of the title and description, and of the prompt's clause about this field.
    terms: frozenset[str]
    described: frozenset[str]
    prompted: frozenset[str]
    properties: Mapping[str, "Field"]
    # An array's items, or the values of an object whose keys are open.
    items: "Field | None"
    checker: Checker
    # Its title and description, without what they say that it is not.
    description: str = ""
    # The concepts of the name of each property of its object, in order and including its own.
    peers: tuple[frozenset[str], ...] = ()

    @property
    def is_array(self) -> bool:
        return "array" in self.types and self.items is not None

    @property
    def is_map(self) -> bool:
        return "object" in self.types and not self.properties

    @property
    def is_scalar(self) -> bool:
        return not (self.is_array or self.is_map or self.properties)

    @property
    def is_numeric(self) -> bool:
        return bool(self.types & {"number", "integer"})

    @property
    def said(self) -> frozenset[str]:
        return self.terms | self.described

    @property
    def required(self) -> list[str]:
        return list(self.shape.get("required", ()))

    @property
    def query(self) -> str:
        """The field in words, to search passages with."""
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", self.name)
        return " ".join([name, self.shape.get("title", ""), self.shape.get("description", "")]).strip()

    def fits(self, value: object) -> bool:
        return self.checker.fits(self.schema, value)

    def meaning(self, terms: frozenset[str]) -> "Field":
        return replace(self, terms=terms)

    def shaped(self, schema: Schema, name: str = "") -> "Field":
        """The field as if it had another schema, or also another name."""
        return _field(name or self.name, schema, "", self.checker)

    def at(self, pointer: str) -> "Field | None":
        field = self if pointer[:1] in ("", "/") else None
        for step in split(pointer):
            if field is None or (field.is_array and not (step.isdecimal() or step == "-")):
                return None
            field = field.properties.get(step) if field.properties else field.items
        return field

    def walk(self) -> Iterator["Field"]:
        yield self
        for part in (*self.properties.values(), *filter(None, [self.items])):
            yield from part.walk()


@dataclass(frozen=True, slots=True)
class Target:
    """A checked schema and its prompt."""

    # Self-contained: every `$ref` is written out. None when the caller gave no schema.
    schema: Schema | None
    prompt: str
    root: Field

    @classmethod
    def parse(cls, schema: object, prompt: str) -> Self:
        blank = schema is None or (isinstance(schema, str) and schema.strip("\ufeff \t\r\n") in ("", "null"))
        loaded = {} if blank else load(schema)
        if not loaded.keys() & _SHAPING:
            if unknown := sorted(loaded.keys() - _ANNOTATIONS):
                raise InvalidInput(
                    f"the schema has no type or properties, only {unknown[0]!r}; "
                    'write {"type": "object", "properties": {"name": {"type": "string"}}}'
                )
            return cls(None, prompt, _field("", {"type": "object"}, prompt, Checker()))
        return cls(loaded, prompt, _field("", loaded, prompt, Checker()))

    @property
    def is_open(self) -> bool:
        """True when no field is named, so that only a model can choose what to return."""
        return self.root.is_map and not isinstance(self.root.shape.get("additionalProperties"), dict)

    def subschema(self, pointer: str) -> Schema:
        """The self-contained schema of the value at a pointer; `{}` where the schema says nothing."""
        field = self.root.at(pointer)
        return field.schema if field else {}


def _field(name: str, schema: object, prompt: str, checker: Checker) -> Field:
    own: Schema = schema if isinstance(schema, dict) else ({} if schema else {"not": {}})
    shape, types = _flatten(own)
    properties = {key: _field(key, part, prompt, checker) for key, part in shape.get("properties", {}).items()}
    if "name" in properties and "title" in properties:
        # Beside a name, a title is a person's job.
        properties["title"] = properties["title"].meaning(frozenset({"role"}))
    peers = tuple(part.terms for part in properties.values())
    properties = {key: replace(part, peers=peers) for key, part in properties.items()}
    terms = name_concepts(_MINUTES.sub(r"\1 minutes", name))
    items = None
    if "array" in types:
        # "The dearest plan's yearly price" is about one plan, and sets no terms for the list.
        about = [clause for clause in _clauses_with(terms, prompt) if not concepts(clause) & {"highest", "lowest"}]
        items = _field("", shape.get("items", {}), about[0] if len(about) == 1 else "", checker)
    elif "object" in types and not properties:
        items = _field("", shape.get("additionalProperties", {}), "", checker)
    description = _ASIDE.sub("", f"{shape.get('title', '')}. {shape.get('description', '')}"[:1000])
    described = concepts(description)
    if described and _PLACEHOLDER.fullmatch(name):
        terms = described
    prompted = _clause_about(terms, prompt) if name else concepts(_ASIDE.sub("", prompt))
    return Field(
        name, own, shape, frozenset(types), terms, described, prompted, properties, items, checker, description
    )


def _clause_about(terms: frozenset[str], prompt: str) -> frozenset[str]:
    about = _clauses_with(terms, prompt) if terms else []
    return frozenset(sequence(about[0])) if len(about) == 1 else frozenset()


def _clauses_with(terms: frozenset[str], prompt: str) -> list[str]:
    clauses = _CLAUSE_END.split(_ASIDE.sub("", prompt[:2000]))
    return [clause for clause in clauses if clause.strip() and terms.issubset(sequence(clause))]


def _flatten(schema: Schema) -> tuple[Schema, set[str]]:
    shape = dict(schema)
    declared = schema.get("type", [])
    types = {declared} if isinstance(declared, str) else set(declared)
    if "const" in schema:
        shape["enum"] = [schema["const"]]
    for key in ("allOf", "anyOf", "oneOf"):
        for branch in schema.get(key, ()):
            if not isinstance(branch, dict):
                continue
            part, part_types = _flatten(branch)
            types |= set() if declared else part_types
            for merged in ("enum", "required") if key == "allOf" else ("enum",):
                if merged in part:
                    shape[merged] = [*shape.get(merged, ()), *part[merged]]
            if "properties" in part:
                shape["properties"] = {**part["properties"], **shape.get("properties", {})}
            shape = {**part, **shape}
    if not types:
        types = {_JSON_TYPES.get(type(option), "string") for option in shape.get("enum", ())}
        types |= {kind for key, kind in (("properties", "object"), ("items", "array")) if key in shape}
    return shape, types
