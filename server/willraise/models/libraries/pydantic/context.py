"""A class's configuration, and the state of one validation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypeAlias

from willraise.models.toolkit import Const, Run, Value
from willraise.models.typing.hints import Annotation

_WITHOUT_EFFECT = frozenset(
    {
        "title",
        "model_title_generator",
        "field_title_generator",
        "json_schema_extra",
        "json_encoders",
        "protected_namespaces",
        "hide_input_in_errors",
        "defer_build",
        "plugin_settings",
        "loc_by_alias",
        "ignored_types",
        "ser_json_timedelta",
        "ser_json_temporal",
        "ser_json_bytes",
        "ser_json_inf_nan",
        "serialize_by_alias",
        "json_schema_mode_override",
        "json_schema_serialization_defaults_required",
        "use_attribute_docstrings",
        "validation_error_cause",
        "cache_strings",
        "validate_return",
        "regex_engine",
        "arbitrary_types_allowed",
    }
)
_SWITCHES = frozenset(
    {
        "strict",
        "frozen",
        "populate_by_name",
        "validate_by_name",
        "validate_default",
        "validate_assignment",
        "use_enum_values",
        "from_attributes",
    }
)


@dataclass(frozen=True)
class Config:
    """The settings that bear on validation. If it is `opaque`, nothing can be judged."""

    extra: str = "ignore"
    switches: frozenset[str] = frozenset()
    opaque: bool = False

    @staticmethod
    def of(settings: dict[str, Value] | None) -> Config:
        """Reads a `ConfigDict`'s entries; None stands for unknown ones."""
        if settings is None:
            return Config(opaque=True)
        extra, switches = "ignore", set()
        for key, value in settings.items():
            if key in _WITHOUT_EFFECT:
                continue
            if type(value) is not Const or (key not in _SWITCHES and key != "extra"):
                return Config(opaque=True)
            if key == "extra":
                extra = value.value or extra
            elif value.value:
                switches.add(key)
        return Config(extra, frozenset(switches))


class Fit(IntEnum):
    """How closely a value fits a type. A union takes the member that fits best."""

    LAX = 0
    STRICT = 1
    EXACT = 2


Validate: TypeAlias = Callable[[Run, Value, Value, "Context"], Value]


@dataclass
class Context:
    """What validating one field needs to know."""

    validator: Validate
    """Validates against any type. The parts of a type, which it calls, call it back."""
    config: Config
    annotation: Annotation | None = None
    data: dict[str, Value] = field(default_factory=dict)
    """The fields that are validated already."""
    json: bool = False
    strict: bool = False
    match: Fit = Fit.EXACT
    depth: int = 0

    def validate(self, run: Run, hint: Value, value: Value) -> Value:
        """The value as pydantic would keep it. Raises `Invalid` if it is certainly refused."""
        return self.validator(run, hint, value, self)

    def allow(self, match: Fit) -> bool:
        """Notes a conversion, and says whether it is allowed."""
        self.match = min(self.match, match)
        return not (self.strict and match is Fit.LAX)
