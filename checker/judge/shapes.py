"""The same content in another shape or form."""

from checker.judge.compare import difference
from checker.judge.options import Options
from checker.records import diagnoses
from checker.records.finding import Finding
from checker.values import Node, Value, is_a, leaves, sorts_of_items, sorts_of_leaves


def other_shape(given: Node, right: Value, options: Options) -> Finding | None:
    """For two regular arrays with another number of dimensions, or with as many items in another shape."""
    shape, right_shape = _shape_of(given), _shape_of(right)
    if not shape or not right_shape or shape == right_shape or min(len(shape), len(right_shape)) < 2:
        return None
    items, right_items = (Node("sequence", tuple(leaves(value))) for value in (given, right))
    facts = {"shape": " by ".join(map(str, shape))}
    if difference(items, right_items, options) is None:
        return Finding(diagnoses.RESHAPED, facts)
    is_no_matter_of_count = len(shape) != len(right_shape) or len(items.items) == len(right_items.items)
    return Finding(diagnoses.OTHER_SHAPE, facts) if is_no_matter_of_count else None


def _shape_of(value: Value) -> tuple[int, ...] | None:
    """None if it is ragged."""
    if not is_a(value, "sequence"):
        return None if isinstance(value, Node) else ()
    inner = {_shape_of(item) for item in sorts_of_items(value.items)} or {()}
    shape = inner.pop() if len(inner) == 1 else None
    return None if shape is None else (len(value.items), *shape)


def has_positions_for_mask(given: Value, right: Value, options: Options) -> bool:
    is_mask = all(isinstance(flag, bool) for flag in sorts_of_leaves(right))
    if not is_mask or not all(type(position) is int for position in sorts_of_leaves(given)):
        return False
    mask = leaves(right)
    return len(mask) > 1 and leaves(given) == [position for position, is_on in enumerate(mask) if is_on]


def has_mask_for_positions(given: Value, right: Value, options: Options) -> bool:
    return has_positions_for_mask(right, given, options)
