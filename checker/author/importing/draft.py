"""A course while it is being drafted, and the files that it makes."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from checker.author.build import notebook_bytes
from checker.author.importing.sources import Source
from checker.author.yaml_files import SCHEMA_LINE, to_yaml
from checker.files import save
from checker.notebooks.cells import Part, exercise_tag, is_exercise_tag
from checker.notebooks.check_cells import check_cell
from checker.notebooks.course_folder import CATALOGUE, REFERENCES
from checker.notebooks.foreign.assignment import ForeignQuestion

LEFT_OUT = "not_carried_over.yaml"

Entry = dict[str, Any]  # an answer, as in the catalogue


@dataclass(eq=False)
class DraftExercise:
    id: str
    source: Source
    question: ForeignQuestion
    answers: list[Entry] = field(default_factory=list)
    points: float | None = None
    # For a cell without tests: other sets of answers, to be tried in order if these cannot be checked.
    alternatives: list[list[Entry]] = field(default_factory=list)
    is_guessed: bool = False
    left_out: list[Entry] = field(default_factory=list)
    problem: str | None = None  # why it was not carried over whole

    @property
    def name(self) -> str:
        return f"{self.id} ({self.source.path.name}, cell {self.question.first_cell})"

    def leave_out(self, answer: Entry, problem: str) -> None:
        """The answer's share of the points goes with it."""
        sharing = [other for other in self.answers if "points" not in other]
        if self.points is not None:
            to_share = self.points - sum(other.get("points", 0) for other in self.answers)
            answer.setdefault("points", round(to_share / max(len(sharing), 1), 6))
            self.points = max(round(self.points - answer["points"], 6), 0)
        self.answers.remove(answer)
        self.left_out.append(answer)
        self.problem = self.problem or problem

    def entry(self, answers: list[Entry]) -> Entry:
        entry: Entry = {"id": int(self.id) if self.id.isdecimal() and self.id[0] != "0" else self.id}
        entry["notebook"] = self.source.name
        has_sharers = any("points" not in answer for answer in answers)
        entry |= {"points": _tidy(self.points)} if self.points is not None and has_sharers else {}
        entry |= {"all_or_nothing": True} if self.question.all_or_nothing else {}
        entry |= {} if self.question.seed is None else {"seed": self.question.seed}
        tidied = [{key: _tidy(item) for key, item in answer.items()} for answer in answers]
        return entry | {"answers": [answer if len(answer) > 1 else answer["name"] for answer in tidied]}


def _tidy(item: object) -> object:
    return int(item) if isinstance(item, float) and item.is_integer() else item


@dataclass
class Draft:
    folder: Path
    top: dict[str, Any]  # the catalogue's keys above its exercises
    sources: list[Source]
    exercises: list[DraftExercise] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    has_tags: bool = True  # not where the author has named the answers, and their cells follow from those

    @property
    def carried(self) -> list[DraftExercise]:
        return [exercise for exercise in self.exercises if exercise.answers]

    def reference(self, source: Source) -> list[Part]:
        """Its cells, with a tag on those of each exercise, and a check cell at the place where that is checked."""
        exercises = [exercise for exercise in self.carried if exercise.source is source and self.has_tags]
        tags = {part: exercise_tag(e.id) for e in exercises for part in e.question.cells}
        parts: list[Part] = []
        for position, part in enumerate([*source.assignment.parts, None]):
            parts += [Part(check_cell(exercise.id)) for exercise in exercises if exercise.question.end == position]
            if part:
                others = tuple(tag for tag in part.tags if not is_exercise_tag(tag))
                part.tags = (*others, tags[part]) if part in tags else others
                parts.append(part)
        return parts

    def write(self) -> None:
        for source in self.sources:
            save(self.folder / REFERENCES / source.name, notebook_bytes(source.name, self.reference(source)))
        entries = [exercise.entry(exercise.answers) for exercise in self.carried]
        save(self.folder / CATALOGUE, SCHEMA_LINE + to_yaml({**self.top, "exercises": entries}))
        if left_out := [exercise.entry(exercise.left_out) for exercise in self.exercises if exercise.left_out]:
            save(
                self.folder / LEFT_OUT,
                f"# Once the reference passes these, move them to {CATALOGUE}.\n{to_yaml(left_out)}",
            )
