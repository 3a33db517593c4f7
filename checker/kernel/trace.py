"""What a kernel reports of the steps of a notebook. A released key holds a trace, so its field names cannot change."""

from typing import Literal

from pydantic import Field

from checker.values.record import Record


class Fingerprint(Record):
    """What is known of a value. Each text is a digest, from which the value cannot be worked out."""

    # An item is one number or text. An option is written out in the code.
    kind: Literal["table", "column", "item", "option", "model", "pipeline", "object"]
    whole: str
    any_order: str = ""  # the same for the same items in any order
    rows: str = ""  # of their number
    columns: dict[str, str] = {}  # by the digest of each one's name; or the steps of a pipeline
    words: tuple[str, ...] = ()  # of a text or an option, or the keys of a dict
    traits: tuple[str, ...] = ()  # such as "missing", if it has missing values


class StepInput(Record):
    value: Fingerprint
    code: str = ""


class InCode(Record):
    """A step's place in the notebook."""

    source: str = ""  # the digest of its cell's code, by which the kernel names the cell
    cell: int = 0
    line: int = 0  # or 0 if it is not known


class TracedStep(InCode):
    """A call, a selection or a calculation, as it ran once."""

    action: str  # the digest of its name
    inputs: dict[str, StepInput] = {}  # by the digest of the parameter's name; an option at its default is absent
    results: tuple[Fingerprint, ...] = Field(min_length=1)  # the whole, and then its items if it has only a few
    # A right solution has none of these, and no place.
    name: str = ""
    code: str = ""
    parameters: tuple[str, ...] = ()


class RightSolution(Record):
    """The trace of work that passes, without any of its words."""

    steps: tuple[TracedStep, ...] = ()
    answers: dict[str, tuple[Fingerprint, int]] = {}  # by the id of the question; with the step that made it


class ModelUse(InCode):
    """Something that was done with a model or a scaler, which has a new number each time that it is fitted."""

    kind: Literal["prepared", "prepared_on_test", "scored_on_fitted", "scored_on_unseen", "target_in_features"]
    model: int
