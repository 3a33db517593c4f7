"""Finds the choices in a plot that the solution has made. One that it has left to its library does not count."""

import ast
import re
from collections.abc import Sequence

from checker.catalogue.answers.plot import PlotAnswer
from checker.catalogue.tasks import Task
from checker.values.plots import Panel

# For each choice, the names of the functions and options by which code makes it.
_MADE_BY = {
    "x label": r"\w*xlabels?|set_axis_labels|labels|xaxis\w*|\w*xaxes|title_text|[XY]",
    "y label": r"\w*ylabels?|set_axis_labels|labels|yaxis\w*|\w*yaxes|title_text|[XY]",
    "title": r"(set_|sup)?titles?|title_text",
    "legend": r"\w*legend",
    "bins": r"n?bins[xy]?|[xy]bins|maxbins|binwidth|step",
    "heights": r"density|stat|histnorm|norm_hist|normed",
    "density curve": r"kde\w*|density|plot|lineplot",
    "stacked": r"stack\w+|bottom|left|multiple|barmode",
    "filled": r"area|mark_area|stackplot",
    "band": r"fill_betweenx?|[xy]err|error_[xy]",
}
# A task must ask for these too, if it is in English.
_ASKED_BY = {
    "bins": r"bins?|bars|buckets?|intervals?|classes|wide|width",
    "heights": r"densit\w+|normali\w+|relative|probabilit\w+|shares?|percent\w*|proportions?",
}
# These count if the task asks for them, however the solution comes by them.
_MADE_BY_TASK = {
    "direction": r"horizontal\w*|vertical\w*|barh|(as|on|along|in) (the )?[xy][- ]?ax\w*",
    "stacked": r"(?<!not )stack\w*",
    "grouped": r"grouped bar\w*|side[- ]by[- ]side|clustered",
    "twin axes": r"twin\w*|(second\w*|two|dual) ([xy][- ]?)?ax\w+",
    "diagonal": r"diagonal|chance|random|identity|baseline|reference",
    "rise or fall": r"\w+scending|(in|de)creasing|\w+est (to|first|at|on)|(high|low) to (high|low)",
}


def choices_in(
    answer: PlotAnswer, solution: Sequence[ast.stmt], panels: Sequence[Panel], task: Task
) -> tuple[str, ...]:
    """`solution` is the code behind the figure, and `panels` are what it shows."""
    words = set(_words_in(solution))
    made = {choice for choice, names in _MADE_BY.items() if any(re.fullmatch(names, word) for word in words)}
    made -= {choice for choice, words in _ASKED_BY.items() if task.is_understood and not task.says(words)}
    if any(len([one for one in panel.series if one.kind == panel.series[0].kind]) > 1 for panel in panels):
        made.add("legend")  # nothing else tells the series apart
    if "data" not in answer.plot or "kind" not in answer.plot or "scale" not in answer.plot:  # the author's own list
        made |= {"x label", "y label", "title", "legend"}
    made |= {choice for choice, words in _MADE_BY_TASK.items() if task.says(words)}
    if task.asks_for_sorting or "rise or fall" in made:
        made.add("order")
    return tuple(sorted(made))


def _words_in(statements: Sequence[ast.stmt]) -> list[str]:
    """The names of the functions that the code calls, and of the options that it turns on."""
    words = []
    for call in (node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Call)):
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
        options = {keyword.arg or "": getattr(keyword.value, "value", True) for keyword in call.keywords}
        if name in ("X", "Y"):  # an axis in Altair
            words += [name] if options.pop("title", None) else []
        else:
            words += [name, *(["bins"] if name == "hist" and len(call.args) > 1 else [])]
        words += [str(options.get("kind")), *(option for option, value in options.items() if value)]
    return words
