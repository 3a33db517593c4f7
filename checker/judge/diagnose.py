"""Whether one value is a right answer and, if not, the likeliest cause."""

from checker.catalogue.shape import Answer
from checker.judge.compare import difference
from checker.judge.numbers import within_noise
from checker.records.key import Expected, Mistaken
from checker.records.verdict import Finding
from checker.values import Node, Value, is_a, is_number, leaves
from checker.values.show import describe, show


def diagnose(got: Value, want: Value, answer: Answer) -> Finding | None:
    if answer.is_bounded:
        return _bounds(got, answer)
    if answer.choices:
        return _choice(got, want, answer)
    problem = difference(got, want, answer)
    if problem is None:
        return None
    if isinstance(got, Node) and problem.code not in ("not_rounded", "kind"):
        transposed = _transposed(got)
        if transposed and not difference(transposed, want, answer):
            return Finding(code="transposed")
        if not answer.any_order and not difference(got, want, answer.model_copy(update={"any_order": True})):
            return Finding(code="order")
        mine, right = leaves(got), leaves(want)
        if len(mine) == len(right) > 1 and all({a, b} == {0, 1} for a, b in zip(mine, right, strict=True)):
            return Finding(code="inverted")
    return problem.finding()


def known_mistake(got: Value, expected: Expected, answer: Answer) -> Mistaken | None:
    """The author's mistake that has this value, rounded or not."""
    unrounded = answer.model_copy(update={"decimals": None})
    for mistake in expected.mistakes:
        if answer.choices and answer.choice(got):
            if answer.choice(got) == answer.choice(mistake.value):
                return mistake
        elif not difference(got, mistake.value, answer) or not difference(got, mistake.value, unrounded):
            return mistake
    return None


def _choice(got: Value, want: Value, answer: Answer) -> Finding | None:
    if is_a(want, "sequence", "set"):  # several choices
        chosen = [_chosen(side, answer) for side in (got, want)]
        problem = difference(chosen[0], chosen[1], answer)
        return problem.finding() if problem else None
    choice = answer.choice(got)
    if choice is not None and choice == answer.choice(want):
        return None
    return Finding(code="choice" if choice else "not_a_choice", facts={"value": show(got)})


def _chosen(value: Value, answer: Answer) -> Value:
    if not is_a(value, "sequence", "set"):
        return value
    return Node(value.kind, tuple(answer.choice(item) or item for item in value.items), type=value.type)


def _bounds(got: Value, answer: Answer) -> Finding | None:
    if not is_number(got):
        return Finding(code="kind", facts={"got": describe(got), "want": "a number"})
    for bound, code in ((answer.at_least, "too_low"), (answer.at_most, "too_high")):
        if bound is not None and (got < bound if code == "too_low" else got > bound) and not within_noise(got, bound):
            return Finding(code=code, facts={"value": show(got)})
    return None


def _transposed(value: Node) -> Node | None:
    rows = [row.items for row in value.items if is_a(row, "sequence")]
    if len(rows) != len(value.items) or len({len(row) for row in rows}) != 1:
        return None
    turned = tuple(Node("sequence", column) for column in zip(*rows, strict=True))
    return Node("table", turned, value.columns, value.labels) if value.kind == "table" else Node("sequence", turned)
