"""The rows that plots add to the table of findings."""

from checker.judge import diagnoses
from checker.judge.diagnoses import Diagnosis

_DATA = "A plot of other data"
_FOR_THE_TEACHER = "A plot that could not be judged"

NO_FIGURE = Diagnosis("no_figure", ["the cell for {it} draws no figure."], "No figure")
EMPTY = Diagnosis("plot_empty", ["{it} is empty: nothing is drawn in it."], NO_FIGURE.for_teachers)
PANELS = Diagnosis(
    "plot_panels", ["{it} has {count:panel}. How many does the task ask for?"], "Another number of panels"
)
KIND = Diagnosis(
    "plot_kind", ["{it} shows {shapes}. Which kind of plot does the task ask for?"], "Another kind of plot"
)
LOOK = Diagnosis("plot_look", ["{it} has the right numbers, but is not {look}."], KIND.for_teachers)
COLUMN = Diagnosis(
    "plot_column",
    ["{it} is not right. The {shapes_show} `{column}`. Which column does the task ask for?"],
    "A plot of another column",
)
EXCHANGED = Diagnosis(
    "plot_axes", ["{it} is not right. What should go across, and what upwards?"], "The axes of a plot exchanged"
)
PLACES = Diagnosis("plot_places", ["{it} has the right numbers, but at other places or under other names."], _DATA)
UNNAMED = Diagnosis("plot_unnamed", ["{it} has the right numbers, but does not say what each stands for."], _DATA)
NAMES = Diagnosis(
    "plot_names", ["{it} has the right data, but is {label:label} the right name for what it labels?"], _DATA
)
NO_GUIDE = Diagnosis("plot_guide", ["{it} lacks a line across it at the place that the task asks for."], _DATA)
ORDER = Diagnosis("plot_order", ["{it} has the right {noun}s, but in another order."], diagnoses.ORDER.for_teachers)
MISSING = Diagnosis("plot_missing", ["{it} has {count}; some are missing."], diagnoses.MISSING_ROWS.for_teachers)
EXTRA = Diagnosis("plot_extra", ["{it} has {count}; some are extra."], diagnoses.EXTRA_ROWS.for_teachers)
LACKS = Diagnosis("plot_series", ["{it} lacks something. What else does the task ask you to draw in it?"], _DATA)
DATA = Diagnosis("plot_data", ["{it} is the right kind of plot, but of other data."], _DATA)
GROUPS = Diagnosis(
    "plot_groups", ["{it} has the right points, but not in the groups that the task asks you to tell apart."], _DATA
)
BINS = Diagnosis("plot_bins", ["{it} counts the right values, but in other bins than the task asks for."], "Other bins")
HEIGHTS = Diagnosis(
    "plot_heights",
    ["{it} counts the right values. Should its heights be counts, shares or densities?"],
    BINS.for_teachers,
)
RANGE = Diagnosis("plot_range", ["{it} has the right data, but its axes show another part of it."], "Other limits")
SCALE = Diagnosis(
    "plot_scale", ["{it} has the right data. Which scale does the task ask for on its {axis} axis?"], "Another scale"
)
TEXT = Diagnosis("plot_text", ["{it} has no {texts}."], "A plot without a label, title or legend")

UNREAD = Diagnosis(
    "plot_unread", ["{it} could not be read, so your teacher will look at it."], _FOR_THE_TEACHER, "needs_review"
)
UNSURE = Diagnosis(
    "plot_unsure",
    ["{it} is close to the solution, but is drawn in another way. Your teacher will look at it."],
    _FOR_THE_TEACHER,
    "needs_review",
)

WITH_RIGHT_DATA = (TEXT, SCALE, RANGE, LOOK)
ROWS = tuple(row for row in list(vars().values()) if isinstance(row, Diagnosis))
