"""What comes out of one run of a notebook: values and errors, and no verdict."""

from typing import Literal

from checker.kernel.trace import ModelUse, TracedStep
from checker.values import Value
from checker.values.record import Record

IncidentKind = Literal[
    "course_file_used",  # a path or an address named one of the course's files, and gave that file
    "ambiguous_file",  # it named several of them
    "missing_file",  # it named none, and there was no such file
    "student_file_read",  # a file from beside the notebook that is not the course's
    "outside_file_read",  # a file elsewhere on this machine, which the sandbox would have hidden
    "folder_not_entered",  # a change to a folder that only the student has
    "network_used",
    "network_refused",
    "import_failed",  # the cell went on without it
    "install",  # a command to install packages did nothing
    "colab",
    "upload",  # Colab's files.upload() gave the course's data files
]
FailureCause = Literal["exception", "timeout", "notebook_timeout", "memory", "disk", "crash", "not_run"]


class Incident(Record):
    """Something that a notebook asked of its surroundings, and that went otherwise than on the student's machine."""

    kind: IncidentKind
    subject: str = ""  # the path, address or module, as the notebook named it
    course_files: tuple[str, ...] = ()  # those that it stands for


class Frame(Record):
    """A line inside a function or a module, which was running when something was raised."""

    owner: str  # the notebook's name for the function or its class, or the file of a module beside the notebook
    line: int  # counted from the first line of Python in its cell


class Failure(Record):
    """Why a cell or a question did not finish. All fields but `cause` and `line` describe an exception."""

    cause: FailureCause
    line: int | None = None
    type: str = ""
    bases: tuple[str, ...] = ()  # the names of its type, and of every type that this inherits from
    message: str = ""
    errno: int | None = None  # the number of an OSError
    missing_name: str | None = None  # the name in a NameError
    missing_module: str | None = None  # the module in a ModuleNotFoundError
    is_from_test: bool = False  # whether a test or its helper objected, in words that a student must not see
    is_from_call: bool = False  # whether a function raised it, and not the question's own expression
    is_deliberate: bool = False  # whether a `raise` or an `assert` raised it, so that its words are not Python's
    end_column: int | None = None  # where the step of the question's expression that raised it ends
    frames: tuple[Frame, ...] = ()  # the innermost comes last


class Reading(Record):
    """The reply to one Question: a value, or the failure that kept it from having one."""

    value: Value = None
    failure: Failure | None = None
    printed: bool = False  # whether evaluating it printed anything
    incidents: tuple[Incident, ...] = ()  # those of a call
    cell: int | None = None  # for a variable, the last cell that changed it
    output: str | None = None  # what it printed, if the question asked for that
    parts: tuple["Reading", ...] = ()  # a test's records, a record's operands, the calls on inputs, or cells' outputs
    assertion: int | None = None  # the one that a record is of, or at which a test stopped
    whole: Value = None  # the table that a shown value is a preview of, or the value before it was rounded
    statement: int = 0  # the same for the values that one `print` of a cell shows
    line: str = ""  # the text that this `print` made of them
    is_kept: bool = False  # the cell did not show this value, but left it in a variable


class Observation(Record):
    """All that one run of a notebook gave."""

    readings: dict[str, Reading] = {}  # by the question's id; a variable that was never set is absent
    history: dict[str, tuple[Reading, ...]] = {}  # what each variable held, oldest first
    failures: dict[int, Failure] = {}  # by cell
    incidents: dict[int, tuple[Incident, ...]] = {}  # by cell
    warnings: dict[int, tuple[Failure, ...]] = {}  # by cell: those of libraries, described as errors are
    model_uses: tuple[ModelUse, ...] = ()
    steps: tuple[TracedStep, ...] = ()  # of the cells that the job had traced
    isolation: tuple[str, ...] = ()  # the guards of the sandbox that were in force
    modules: tuple[str, ...] = ()  # those that the notebook loaded, if the job asked for them
    outside_files: tuple[str, ...] = ()  # modules and files that it used, other than its own and installed ones
    has_read_data: bool | None = None  # whether it opened a data file of the course; None if that is unknown
    longest_step_seconds: float = 0
    seconds: float = 0  # of all steps that count toward the notebook's limit

    @property
    def all_failures(self) -> list[Failure]:
        """Those of cells, then those of questions."""
        return [*self.failures.values(), *(reading.failure for reading in self.readings.values() if reading.failure)]

    @property
    def all_incidents(self) -> list[Incident]:
        of_cells = [incident for incidents in self.incidents.values() for incident in incidents]
        return of_cells + [incident for reading in self.readings.values() for incident in reading.incidents]

    @property
    def met_a_limit(self) -> bool:
        """Whether anything ended at a limit or in a crash, as opposed to an ordinary exception."""
        return any(failure.cause != "exception" for failure in self.all_failures)
