"""The classes that annotations make storable: dataclasses, pydantic models, enums, named tuples."""

from __future__ import annotations

import dataclasses
import json
import sys
import typing
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from typing import Any


def mentioned_in(*annotations: Any) -> list[type]:
    """Every storable class in the annotations, or in the fields of one that is."""
    found: list[type] = []
    seen: dict[int, Any] = {}
    queue = list(annotations)
    while queue:
        annotation = queue.pop()
        if id(annotation) in seen:
            continue
        seen[id(annotation)] = annotation
        if isinstance(annotation, type) and _is_storable(annotation):
            found.append(annotation)
        queue += _parts_of(annotation)
    return found


def names_for(classes: Iterable[type]) -> dict[type, str]:
    """Bare names, so that moving a class to another module strands no task."""
    uses = Counter(cls.__name__ for cls in classes)
    return {
        cls: cls.__name__ if uses[cls.__name__] == 1 else f"{cls.__module__}.{cls.__qualname__}"
        for cls in classes
    }


def why_refused(kind: type) -> str:
    if _is_storable(kind):
        return f"it holds a {kind.__name__}, which is stored only where an annotation names it"
    return (
        f"it holds a {kind.__name__}. Use JSON's types, datetime, date, time, timedelta, Decimal, "
        "UUID, bytes, set, tuple, or an annotated dataclass, pydantic model or enum"
    )


def take_apart(instance: Any) -> Any:
    if isinstance(instance, Enum):
        return instance.value
    if isinstance(instance, tuple):
        return dict(zip(instance._fields, instance, strict=True))  # type: ignore[attr-defined]
    if _is_model(type(instance)):
        return dict(instance)
    return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}


def put_together(cls: Any, parts: Any) -> Any:
    if issubclass(cls, Enum):
        return cls(parts)
    if issubclass(cls, tuple):
        return cls(**parts)
    if _is_model(cls):
        return cls.model_construct(**parts)  # Validators have run once already.
    fields = [field for field in dataclasses.fields(cls) if field.name in parts]
    try:
        instance = cls(**{field.name: parts[field.name] for field in fields if field.init})
    except TypeError:
        if len(fields) < len(dataclasses.fields(cls)):
            raise
        instance = object.__new__(cls)  # Its __init__ takes something else than its fields.
    for field in fields:  # Undo whatever __post_init__ has just done to them a second time.
        object.__setattr__(instance, field.name, parts[field.name])
    return instance


def dump_model(instance: Any) -> Any:
    """A model in pydantic's own JSON form, or None if it would not come back equal."""
    if _is_model(type(instance)):
        with suppress(ValueError):
            dumped = instance.model_dump(mode="json", round_trip=True, by_alias=True)
            if load_model(type(instance), dumped) == instance:
                return dumped
    return None


def load_model(cls: Any, dumped: Any) -> Any:
    return cls.model_validate_json(json.dumps(dumped))


def _is_model(cls: type) -> bool:
    # A program that never imported pydantic has no models, and should not pay for importing it.
    pydantic = sys.modules.get("pydantic.main")
    return pydantic is not None and issubclass(cls, pydantic.BaseModel)


def _is_storable(cls: type) -> bool:
    return (
        dataclasses.is_dataclass(cls)
        or issubclass(cls, Enum)
        or (issubclass(cls, tuple) and hasattr(cls, "_fields"))
        or _is_model(cls)
    )


def _parts_of(annotation: Any) -> list[Any]:
    if isinstance(annotation, Enum):  # Literal[Colour.RED]
        return [type(annotation)]
    if origin := typing.get_origin(annotation):
        return [origin, *typing.get_args(annotation)]
    if isinstance(annotation, typing.TypeVar):
        return [annotation.__bound__, *annotation.__constraints__]
    if not isinstance(annotation, type):  # NewType and `type` aliases
        return [getattr(annotation, name, None) for name in ("__supertype__", "__value__")]
    if _is_model(annotation):
        return [field.annotation for field in annotation.model_fields.values()]  # type: ignore[attr-defined]
    if _is_storable(annotation) or hasattr(annotation, "__required_keys__"):
        with suppress(NameError):
            return list(typing.get_type_hints(annotation).values())
        return list(annotation.__annotations__.values())
    return []
