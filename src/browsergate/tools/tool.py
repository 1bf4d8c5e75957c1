"""How a tool is declared. Its MCP schema, its command and its reference page all come from this."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

from browsergate.policy.addresses import with_scheme
from browsergate.policy.urls import Url

if TYPE_CHECKING:
    from browsergate.policy.grants import Principal
    from browsergate.runs.repositories import Repositories
    from browsergate.runs.run import Run
    from browsergate.tools.services import Services

DEFAULT_MAX_TOKENS = 8000


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        """Models that must fill every property send null for those that they do not want."""
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given

    @field_validator("url", "urls", check_fields=False)
    @classmethod
    def _add_scheme(cls, given: str | list[str]) -> str | list[str]:
        return with_scheme(given) if isinstance(given, str) else [with_scheme(each) for each in given]


class Arguments(Model):
    async def resolve(self, principal: Principal, repositories: Repositories) -> None:
        """Loads what the arguments name, where that decides the call's grant. It runs before admission."""

    def acts_as(self) -> str | None:
        """The other tool whose work the call does, and whose grant it must therefore have."""
        return None

    def first_url(self) -> Url | None:
        """The site that picks the grant."""
        return None

    def addresses(self) -> list[str]:
        """Every URL given, so that the tokens in them are kept out of the reply and the store."""
        url = self.first_url()
        return [url.href] if url else []

    def reply_tokens(self) -> int | None:
        return DEFAULT_MAX_TOKENS

    def is_long_read(self) -> bool:
        """Whether it is worth a durable job. Never for a call that can write, since a job may be run again."""
        return False

    def for_audit(self) -> dict[str, Any]:
        """Redaction by shape follows; override this for what only the tool knows to be secret."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)


class Paged(Arguments):
    max_tokens: int = Field(DEFAULT_MAX_TOKENS, ge=1, description="Reply size; read_result gives the rest")

    def reply_tokens(self) -> int:
        return max(self.max_tokens, 50)


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    # Gives its result by `Run.emit` and `Run.note`.
    handler: Callable[[A, Run, Services], Awaitable[None]]
    read_only: bool = False
    destructive: bool = False
    # Acts on a run or session of the caller's, and so needs only a grant for one of these tools.
    follows: tuple[str, ...] = ()

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        schema = self.arguments.model_json_schema()
        plain: dict[str, Any] = _plain(schema, schema.get("$defs", {}))
        return {"properties": {}} | plain

    @cached_property
    def listed_schema(self) -> dict[str, Any]:
        """The input schema as `tools/list` gives it. The reference page has the whole one."""
        return _shortened(self.input_schema)


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without what some clients refuse ($ref, anyOf, const, exclusiveMinimum), and what only costs tokens."""
    schema = dict(schema)
    if "$ref" in schema:
        named = definitions[schema.pop("$ref").rpartition("/")[2]]
        schema = {key: value for key, value in named.items() if key != "description"} | schema
    if options := [option for option in schema.pop("anyOf", ()) if option.get("type") != "null"]:
        return _plain(options[0] | schema, definitions)
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "exclusiveMinimum" in schema:
        schema["minimum"] = schema.pop("exclusiveMinimum") + (schema.get("type") == "integer")
    if not schema.get("default") or isinstance(schema["default"], dict):
        schema.pop("default", None)
    if "properties" in schema:
        schema["properties"] = {name: _plain(member, definitions) for name, member in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = _plain(schema["items"], definitions)
    schema = {key: value for key, value in schema.items() if key not in ("title", "$defs", "additionalProperties")}
    # Vertex AI refuses a schema with no type or with several, and Codex reads an object that is not marked open as one
    # that must be empty. The handler still takes whatever the argument's model takes.
    if schema.setdefault("type", "object") == "object" and "properties" not in schema:
        schema["additionalProperties"] = True
    return schema


def _shortened(schema: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what a model would assume anyway, since the list takes room in every conversation."""
    obvious = {"minimum", "minItems", "minLength", "maxLength", "pattern"}
    if "enum" in schema and schema.get("default") == schema["enum"][0]:
        obvious.add("default")
    schema = {key: value for key, value in schema.items() if key not in obvious}
    if "items" in schema:
        schema["items"] = _shortened(schema["items"])
    if "properties" in schema:
        schema["properties"] = {name: _shortened(each) for name, each in schema["properties"].items()}
        # Each long reply says how to get its next part.
        schema["properties"].get("maxTokens", {}).pop("description", None)
    return schema
