"""The classes that annotations make storable: dataclasses, pydantic models, enums, named tuples."""

from __future__ import annotations

import dataclasses
import json
import sys
import typing
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from enum import Enum
from typing import Any

from leveret.core.signatures import annotations_of

# What evaluating an annotation raises if it is not meant to be evaluated.
UNRESOLVABLE = (NameError, AttributeError, SyntaxError, TypeError)
# An enum's or a subclass's own `__str__` may say something else.
_AS_PLAIN: dict[type, Callable[[Any], Any]] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    dict: lambda value: dict(value.items()),
    list: list,
}


def mentioned_in(*annotations: Any) -> list[type]:
    """Every class of note to the codec in the annotations, or in the fields of one that is."""
    found: list[type] = []
    seen: dict[int, Any] = {}
    queue = list(annotations)
    while queue:
        annotation = queue.pop()
        if id(annotation) in seen:
            continue
        seen[id(annotation)] = annotation
        if isinstance(annotation, type) and (is_storable(annotation) or _extends_plain(annotation)):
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


def look_alikes(classes: Collection[type]) -> list[str]:
    """The names of the classes that plain JSON can't tell from another, by their fields."""
    fields = {cls: _field_names(cls) for cls in classes if not issubclass(cls, Enum)}
    uses, names = Counter(fields.values()), names_for(classes)
    return sorted(names[cls] for cls in fields if uses[fields[cls]] > 1)


def as_plain(value: Any) -> Any:
    """An instance of a subclass of one of JSON's types as that type; anything else as it is."""
    return next((make(value) for kind, make in _AS_PLAIN.items() if isinstance(value, kind)), value)


def _extends_plain(cls: type) -> bool:
    return cls not in (*_AS_PLAIN, bool) and issubclass(cls, tuple(_AS_PLAIN))


def why_refused(kind: type) -> str:
    if is_storable(kind):
        return f"it holds a {kind.__name__}, which is stored only where an annotation names it"
    if _extends_plain(kind):
        return f"a {kind.__name__} would come back as a plain one, so annotate it as that"
    return (
        f"it holds a {kind.__name__}. Use JSON's types, datetime, date, time, timedelta, Decimal, "
        "UUID, bytes, set, tuple, or an annotated dataclass, pydantic model or enum"
    )


def take_apart(instance: Any) -> Any:
    if isinstance(instance, Enum):
        return instance.value
    if isinstance(instance, tuple):
        return dict(zip(instance._fields, instance, strict=True))  # type: ignore[attr-defined]
    if is_model(type(instance)):
        return dict(instance)
    return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}


def unset_fields(instance: Any) -> list[str]:
    """The fields that a model was not given, on which `exclude_unset` relies."""
    if not is_model(type(instance)):
        return []
    return sorted(type(instance).model_fields.keys() - instance.model_fields_set)


def put_together(cls: Any, parts: Any, unset: Iterable[str] = ()) -> Any:
    if issubclass(cls, Enum):
        return cls(parts)
    if issubclass(cls, tuple):
        return cls(**parts)
    if is_model(cls):
        # Validators have run once already.
        return cls.model_construct(_fields_set=parts.keys() - unset, **parts)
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
    if is_model(type(instance)):
        with suppress(ValueError):
            dumped = instance.model_dump(mode="json", round_trip=True, by_alias=True)
            if load_model(type(instance), dumped) == instance:
                return dumped
    return None


def load_model(cls: Any, dumped: Any) -> Any:
    return cls.model_validate_json(json.dumps(dumped))


def refuse_dict_for_model(given: Any, validated: Any) -> None:
    """Even strict pydantic takes a dict for a model, but the task would be handed the dict."""
    if isinstance(given, dict) and isinstance(validated, dict):
        given, validated = list(given.values()), list(validated.values())
    if isinstance(given, list | tuple) and isinstance(validated, list | tuple):
        for pair in zip(given, validated, strict=False):
            refuse_dict_for_model(*pair)
    elif is_model(type(validated)) and not is_model(type(given)):
        from pydantic import ValidationError

        name = type(validated).__name__
        raise ValidationError.from_exception_data(
            name, [{"type": "is_instance_of", "input": given, "ctx": {"class": name}}]
        )


def is_model(cls: type) -> bool:
    # A program that never imported pydantic has no models, and should not pay for importing it.
    pydantic = sys.modules.get("pydantic.main")
    return pydantic is not None and issubclass(cls, pydantic.BaseModel)


def is_storable(cls: type) -> bool:
    return (
        dataclasses.is_dataclass(cls)
        or issubclass(cls, Enum)
        or (issubclass(cls, tuple) and hasattr(cls, "_fields"))
        or is_model(cls)
    )


def _field_names(cls: Any) -> frozenset[str]:
    if dataclasses.is_dataclass(cls):
        return frozenset(field.name for field in dataclasses.fields(cls))
    return frozenset(cls.model_fields if is_model(cls) else cls._fields)


def _parts_of(annotation: Any) -> list[Any]:
    if isinstance(annotation, Enum):  # Literal[Colour.RED]
        return [type(annotation)]
    if origin := typing.get_origin(annotation):
        return [origin, *typing.get_args(annotation)]
    if isinstance(annotation, typing.TypeVar):
        return [annotation.__bound__, *annotation.__constraints__]
    if not isinstance(annotation, type):  # NewType and `type` aliases
        return [getattr(annotation, name, None) for name in ("__supertype__", "__value__")]
    if is_model(annotation):
        return [field.annotation for field in annotation.model_fields.values()]  # type: ignore[attr-defined]
    if is_storable(annotation) or hasattr(annotation, "__required_keys__"):
        with suppress(*UNRESOLVABLE):
            return list(typing.get_type_hints(annotation).values())
        return list(annotations_of(annotation).values())
    return []
