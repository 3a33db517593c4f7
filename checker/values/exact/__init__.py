"""Values that can be made again as the objects that they were, with their types and dtypes.

An ordinary Value says what an answer means. A test's operands and a function's inputs need more, since there a list
is not a tuple. They are packed into the same inert Nodes: each is a sequence of parts, under its type's name.
"""

from checker.values import Value, is_a, leaves


def is_exact(packed: Value) -> bool:
    """Whether all of it could be packed."""
    return not any(is_a(leaf, "opaque", "too_large", "placeholder", "function") for leaf in leaves(packed))
