"""The base model of the config file's tables, which tolerates letter case and reports unknown keys."""

from difflib import get_close_matches
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _normalize_input(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        tidy = {}
        for key, value in table.items():
            if key not in cls.model_fields:
                nearest = get_close_matches(key.lower(), cls.model_fields, n=1, cutoff=0)[0]
                raise ValueError(f"unknown key {key!r}. The nearest valid one is {nearest!r}")
            annotation = cls.model_fields[key].annotation
            if isinstance(value, str) and get_origin(annotation) is tuple:
                value = [value]
            elif isinstance(value, str) and Literal in map(get_origin, (annotation, *get_args(annotation))):
                value = value.strip().lower()
            tidy[key] = value
        return tidy
