"""Hash-consing: structurally equal trees are one object, so `is`, `==` and `hash` take constant time."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAliasType, cast, dataclass_transform, get_args, get_type_hints

_INSTANCES: dict[tuple[Any, ...], Any] = {}


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class InternedType(type):
    """Metaclass of frozen dataclasses whose instances are validated once and then interned."""

    def __init__(cls, *definition: Any) -> None:
        super().__init__(*definition)
        dataclass(frozen=True, eq=False, repr=False)(cast(type[Any], cls))

    if not TYPE_CHECKING:

        def __call__(cls, *args, **keywords):
            node = None if keywords else _INSTANCES.get((cls, *args))
            if node is None:
                node = super().__call__(*args, **keywords)
                node.coerce_fields()
                node.validate()
                node = _INSTANCES.setdefault((cls, *node.fields), node)
                if not keywords:
                    _INSTANCES[cls, *args] = node
            return node


@cache
def get_child_fields(cls: Any) -> list[tuple[str, tuple[type, ...], bool]]:
    """Return (name, accepted classes, is_tuple) for each field of `cls` that holds interned nodes."""
    hints = get_type_hints(cls)
    child_fields = []
    for name in (declared.name for declared in fields(cls)):
        hint = hints[name].__value__ if isinstance(hints[name], TypeAliasType) else hints[name]
        is_tuple = getattr(hint, "__origin__", None) is tuple
        item_hint = get_args(hint)[0] if is_tuple else hint
        classes = get_args(item_hint) or (item_hint,)
        if any(isinstance(accepted, InternedType) for accepted in classes):
            child_fields.append((name, classes, is_tuple))
    return child_fields
