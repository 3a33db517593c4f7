"""The names that an expression passes to functions."""

import ast

from checker.syntax.parsing import parse


def names_in_arguments(expression: str) -> tuple[str, ...]:
    """Each name whose data a function could alter: `xs`, `rows` and `more` in `f(xs, first=rows[0], *more)`.

    In `len(stack.pop())`, `stack` is not among them: the author means that call to change it.
    """
    calls = _calls(expression)
    receivers = {_start_of(call.func) for call in calls}
    arguments = [argument for call in calls for argument in (*call.args, *call.keywords)]
    passed = (node for argument in arguments for node in ast.walk(argument) if node not in receivers)
    return tuple(sorted({node.id for node in passed if isinstance(node, ast.Name)}))


def _start_of(function: ast.expr) -> ast.expr:
    """`stacks` in `stacks[0].pop`."""
    while isinstance(function, ast.Attribute | ast.Subscript):
        function = function.value
    return function


def positional_names(expression: str) -> tuple[str, ...]:
    """Only those that are a whole positional argument: `xs` in `f(xs, first=rows[0])`."""
    arguments = (argument for call in _calls(expression) for argument in call.args)
    return tuple(sorted({argument.id for argument in arguments if isinstance(argument, ast.Name)}))


def _calls(expression: str) -> list[ast.Call]:
    return [node for node in ast.walk(parse(expression)) if isinstance(node, ast.Call)]
