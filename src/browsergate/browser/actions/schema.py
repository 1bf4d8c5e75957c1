"""The input model: one flat object for every action, since several clients refuse a schema with `anyOf`."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler, model_validator
from pydantic.alias_generators import to_camel

Name = Literal[
    "navigate", "back", "forward", "reload", "click", "hover", "type", "fill", "select", "check", "press", "scroll",
    "drag", "wait", "tabs", "dialog", "upload", "download", "screenshot", "resize", "snapshot", "read", "extract",
    "console", "network", "evaluate", "webmcp", "find", "replace", "send",
]  # fmt: skip

# The actions that enter text, which may be a password.
TYPING = frozenset({"type", "fill", "replace", "dialog"})
_TARGET = ("ref", "x y", "text")

# Each inner tuple lists alternatives, of which one must be given; a space joins fields that go together.
_REQUIRED_FIELDS: dict[str, tuple[tuple[str, ...], ...]] = {
    "navigate": (("url",),),
    "click": (_TARGET,),
    "hover": (_TARGET,),
    "type": (("text",),),
    "fill": (("ref",), ("text",)),
    "replace": (("ref",), ("old",), ("text",)),
    "find": (("text",),),
    "select": (("ref",), ("text", "values")),
    "check": (("ref",),),
    "press": (("key",),),
    "scroll": (("dy", "dx", "ref", "text"),),
    "drag": (_TARGET, ("to_ref", "to_x to_y", "dx", "dy")),
    "wait": (("text", "seconds"),),
    "dialog": (("op", "text", "values"),),
    "upload": (("text", "values"),),
    "download": (("ref", "url"),),
    "resize": (("width height",),),
    "extract": (("schema_", "prompt"),),
    "evaluate": (("text",),),
    "webmcp": (("tool",),),
}
_OPS = {"tabs": ("list", "new", "switch", "close"), "dialog": ("accept", "dismiss"), "click": ("down", "up")}


class Action(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    action: Name
    ref: str | None = Field(None, description="Target from the snapshot, e.g. e3; read: a field to get whole")
    x: float | None = Field(None, description="With y, a viewport point instead of ref")
    y: float | None = None
    text: str | None = Field(None, description="To type, fill, select, click, find or wait for; evaluate: JavaScript")
    old: str | None = Field(None, min_length=1, description="replace: the part of the field to swap for text")
    values: list[str] | None = Field(None, description="select: options; upload: file names")
    key: str | None = Field(None, description="e.g. Enter, Control+a")
    url: str | None = None
    button: Literal["left", "right", "middle"] = "left"
    count: int = Field(1, ge=1, le=100)
    modifiers: list[Literal["Alt", "Control", "Meta", "Shift"]] = []
    checked: bool = True
    dx: float | None = None
    dy: float | None = Field(None, description="scroll, drag: pixels down")
    to_ref: str | None = Field(None, description="drag: where to")
    to_x: float | None = None
    to_y: float | None = None
    seconds: float | None = Field(None, ge=0, le=30)
    gone: bool = Field(False, description="wait until text is gone")
    op: Literal["list", "new", "switch", "close", "accept", "dismiss", "down", "up"] | None = Field(
        None, description="For tabs, dialog, click"
    )
    tab: int | None = None
    width: int | None = Field(None, ge=200, le=4000)
    height: int | None = Field(None, ge=200, le=4000)
    full_page: bool = False
    schema_: dict[str, Any] | None = Field(None, alias="schema", description="extract: JSON Schema")
    prompt: str | None = Field(None, description="read, extract: what to find")
    tool: str | None = Field(None, description="webmcp: the page's tool")
    input: dict[str, Any] | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_value(cls, data: Any) -> Any:
        """Accepts `value` as other browser tools do, and drops the nulls that some models send for unused fields."""
        if not isinstance(data, dict):
            return data
        data = {name: given for name, given in data.items() if given is not None}
        if "value" in data:
            value = data.pop("value")
            data.setdefault("values" if isinstance(value, list) else "text", value)
        return data

    @model_validator(mode="after")
    def _require_fields(self) -> Self:
        needs = _REQUIRED_FIELDS.get(self.action, ())
        if self.action == "tabs" and self.op == "switch":
            needs = (("tab",),)
        elif self.action == "click" and self.op:
            needs = ()
        for choices in needs:
            if not any(all(getattr(self, name) is not None for name in choice.split()) for choice in choices):
                wanted = (" and ".join(f"`{to_camel(n.rstrip('_'))}`" for n in choice.split()) for choice in choices)
                raise ValueError(f"{self.action} needs {', or '.join(wanted)}")
        if (self.x is None) != (self.y is None):
            raise ValueError(f"{self.action} needs `{'x' if self.x is None else 'y'}` too")
        if self.op and self.op not in (ops := _OPS.get(self.action, ())):
            raise ValueError(f"{self.action} takes {'`op` ' + ' or '.join(ops) if ops else 'no `op`'}")
        return self

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """Keeps only what a model needs to form a call: this text is paid for in every conversation."""
        schema = handler.resolve_ref_schema(handler(core_schema))
        properties = {}
        for name, field in schema["properties"].items():
            merged = {**field.get("anyOf", [{}])[0], **field}
            properties[name] = {k: merged[k] for k in ("type", "enum", "items", "description") if k in merged}
        schema.clear()
        schema.update(type="object", properties=properties, required=["action"])
        return schema

    @property
    def choices(self) -> list[str]:
        """The options of `select` or the files of `upload`, whichever way they were given."""
        return self.values if self.values is not None else [self.text or ""]
