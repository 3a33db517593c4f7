"""Makes a course of an assignment, and says what it could not carry over.

Tries a draft on its own solution, and changes it until the solution earns all of it.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from checker.author.importing import from_cells, from_tests
from checker.author.importing.draft import LEFT_OUT, Draft, DraftExercise
from checker.author.importing.from_tests import share_names
from checker.author.importing.sources import Source, copy_files, read_sources
from checker.catalogue.answers.base import Answer
from checker.catalogue.course import Course, open_course
from checker.catalogue.shape import Limits
from checker.causes.errors import about_failed_cell
from checker.errors import Unusable
from checker.grade.grader import Grader
from checker.grade.key import key_from
from checker.grade.sentences import sentence
from checker.grade.solution import imported_libraries, marked_solution, observe_solution
from checker.judge.notebook_run import NotebookRun
from checker.judge.verdict import DONE, Verdict
from checker.kernel.observation import Observation
from checker.notebooks.cells import MAY_RAISE, Notebook, Part
from checker.notebooks.course_folder import STARTERS
from checker.notebooks.handin import stem
from checker.notebooks.layout import Layout
from checker.run.isolation import sandbox_if_any
from checker.run.job import Runner
from checker.run.launcher import Launcher
from checker.run.runner import run
from checker.values.show import plural

MAX_ROUNDS = 8
_WHILE_TRYING = Limits(cell_seconds=300, notebook_seconds=1500, memory_mb=4096)
_ROOM_FOR_SLOWER_CODE = 5


def try_out(draft: Draft, runner: Runner) -> None:
    longest = 0.0
    for source in draft.sources:
        trying = _Trying(draft, source, runner)
        for _ in range(MAX_ROUNDS):
            if not any(exercise.source is source for exercise in draft.carried) or not trying.changes_something():
                break
        longest = max(longest, trying.longest_step_seconds)
    if longest * _ROOM_FOR_SLOWER_CODE > Limits().cell_seconds:
        seconds = 10 * math.ceil(longest * _ROOM_FOR_SLOWER_CODE / 10)
        draft.top["limits"] = {"cell_seconds": seconds, "notebook_seconds": 4 * seconds}
    draft.write()


@dataclass
class _Trying:
    draft: Draft
    source: Source
    runner: Runner
    longest_step_seconds: float = 0

    def __post_init__(self) -> None:
        self._failures: dict[Part, str] = {}  # the cells that stop, each with how

    def changes_something(self) -> bool:
        self.draft.write()
        course = open_course(self.draft.folder)
        course = replace(course, catalogue=course.catalogue.model_copy(update={"limits": _WHILE_TRYING}))
        observation = observe_solution(course, self.source.name, self.runner, course.supplied)
        self.longest_step_seconds = max(self.longest_step_seconds, observation.longest_step_seconds)
        self._note_failed_cells(course, observation)
        failures = {cell: failure for cell, failure in observation.failures.items() if failure.cause != "exception"}
        lost = self._lost(course, observation.model_copy(update={"failures": failures}))
        for exercise in self._exercises():
            self._mend(exercise, lost.get(exercise.id, {}))
        return bool(lost) or self._hides_tests_that_need_hidden_ones(course)

    def _exercises(self) -> list[DraftExercise]:
        return [exercise for exercise in self.draft.carried if exercise.source is self.source]

    def _note_failed_cells(self, course: Course, observation: Observation) -> None:
        """Each gets the tag that lets a cell raise. Messages number the cells as the author's own notebook does."""
        parts = dict(enumerate(self.draft.reference(self.source), 1))
        cells = marked_solution(course, self.source.name, Layout()).notebook.cells
        run = NotebookRun(Notebook(name=self.source.name, cells=cells), observation, tuple(course.supplied.content))
        for cell in (cell for cell in cells if cell.number in observation.failures):
            part, finding = parts[cell.number], about_failed_cell(cell, run)
            if part not in self._failures:
                self._failures[part] = sentence(replace(finding, place=run.notebook.place(part.number or 0)))
                part.tags = tuple(dict.fromkeys([*part.tags, MAY_RAISE]))
                self.draft.remarks.append(f"In {self.source.path.name}, {self._failures[part]}")

    def _lost(self, course: Course, observation: Observation) -> dict[str, dict[str, str]]:
        """The answers that the solution does not earn when it is graded as a student is, each with why not."""
        key = key_from(course, {self.source.name: observation}, course.supplied)
        exercises = [exercise for exercise in course.asked[self.source.name] if exercise.answers]
        solution = marked_solution(course, self.source.name, key.layouts.get(self.source.name, Layout()))
        verdicts = Grader(course, exercises, key).grade({self.source.name: solution}, self.runner).verdicts
        drafts = {exercise.id: exercise for exercise in self._exercises()}
        lost: dict[str, dict[str, str]] = {}
        for exercise in exercises:
            for answer in exercise.answers:
                if reason := self._why_lost(drafts[exercise.id], answer, verdicts[exercise.id][answer.key]):
                    lost.setdefault(exercise.id, {})[answer.name] = reason
        return lost

    def _why_lost(self, exercise: DraftExercise, answer: Answer, verdict: Verdict) -> str | None:
        stopped = next((self._failures[part] for part in exercise.question.cells if part in self._failures), None)
        is_earned = verdict.status in DONE or (
            verdict.status == "not_attempted" and answer.question.kind in ("source", "figures")
        )
        if stopped and (exercise.is_guessed or not is_earned):
            return f"its own solution does not run: {stopped}"
        if is_earned:
            return None
        if verdict.finding and verdict.status == "fault":
            return f"{answer.label} cannot be checked: {verdict.finding.facts['reason']}."
        if answer.question.kind != "test":
            return f"{answer.label} differs from one run to the next, and needs a seed."
        failure = verdict.reading.failure if verdict.reading else None
        cause = f" It stops with {failure.type}: {failure.message}" if failure and failure.message else ""
        return f'its own solution does not pass "{answer.label}".{cause}'

    def _mend(self, exercise: DraftExercise, lost: dict[str, str]) -> None:
        has_failed_cell = any(part in self._failures for part in exercise.question.cells)
        if lost and exercise.alternatives and not has_failed_cell:
            kept = [answer for answer in exercise.answers if answer["name"] not in lost]
            exercise.answers = kept or exercise.alternatives.pop(0)
            if not exercise.alternatives and not kept:
                self.draft.remarks.append(f"{exercise.name} is marked by hand, because {next(iter(lost.values()))}")
            return
        for answer in [answer for answer in exercise.answers if answer["name"] in lost]:
            exercise.leave_out(answer, lost[answer["name"]])

    def _hides_tests_that_need_hidden_ones(self, course: Course) -> bool:
        """Such a test could never pass for a student at home."""
        shown = course.as_students_get_it()
        if not shown.is_for_students or not any(exercise.answers for exercise in shown.asked[self.source.name]):
            return False
        lost = self._lost(shown, observe_solution(shown, self.source.name, self.runner, shown.supplied))
        for exercise in self._exercises():
            for answer in (answer for answer in exercise.answers if answer["name"] in lost.get(exercise.id, {})):
                answer["hidden"] = True
                self.draft.remarks.append(
                    f'In {exercise.name}, "{answer["name"]}" needs a hidden test, and is now hidden too.'
                )
        return bool(lost)


_SAYS_NOTHING = ("source", "src", "solution", "solutions")  # as a course's title


def import_course(folder: Path, path: Path, answer_names: Sequence[str]) -> Draft:
    """Writes the references, the files and the catalogue."""
    if answer_names and path.is_dir():
        raise Unusable("--answers names the variables of one notebook. Give that notebook with --from.")
    sources = read_sources(path)
    name = stem(path.resolve().name)
    title = folder.resolve().name if name.lower() in _SAYS_NOTHING else name
    draft = Draft(folder, {"format": 1, "title": title}, sources.notebooks, remarks=sources.remarks)
    if answer_names:
        _draft_from_names(draft, answer_names)
    else:
        _draft_from_questions(draft)
    if not draft.exercises:
        raise Unusable(f"Nothing in {path} sets, displays or prints an answer. Name the answers with --answers NAME...")
    draft.sources[:] = [source for source in draft.sources if any(e.source is source for e in draft.exercises)]
    copied = copy_files(sources, folder)
    draft.top |= copied.catalogue_keys()
    draft.remarks += copied.remarks
    draft.write()
    if draft.carried:
        course = open_course(folder)
        with Launcher(imported_libraries(course, course.catalogue.notebooks), sandbox_if_any([folder])) as launcher:
            try_out(draft, partial(run, launcher=launcher))
    draft.remarks += _on_functions(draft)
    return draft


def _on_functions(draft: Draft) -> Iterator[str]:
    for exercise in draft.carried:
        is_automatic = exercise.is_guessed and not any("review" in answer for answer in exercise.answers)
        for name in from_cells.functions_of(exercise.question) if is_automatic else ():
            yield (
                f"Exercise {exercise.name} tries {name} only as your notebook uses it, so a wrong {name} may pass. "
                f"Add more calls to its answers, or the name {name} with `inputs`."
            )


def _draft_from_names(draft: Draft, names: Sequence[str]) -> None:
    draft.has_tags = False
    questions = from_cells.questions_for_names(draft.sources[0].assignment, names)
    for number, (question, answers) in enumerate(questions.items(), 1):
        draft.exercises.append(DraftExercise(str(number), draft.sources[0], question, answers))


def _draft_from_questions(draft: Draft) -> None:
    for source in draft.sources:
        if not source.assignment.questions:
            from_cells.mark_solutions(source.assignment)
            draft.remarks += [_on_a_guess(source)] if source.assignment.questions else []
        draft.exercises += [DraftExercise("", source, question) for question in source.assignment.questions]
    _give_ids(draft.exercises)
    has_points = any(e.question.tests or e.question.points for e in draft.exercises)
    for source in draft.sources:
        provided = share_names(source.assignment)
        for exercise in (exercise for exercise in draft.exercises if exercise.source is source):
            _add_answers(exercise, provided, has_points)
    _carry_over_seeds(draft)


def _on_a_guess(source: Source) -> str:
    return (
        f"{source.path.name} has no markers, so its questions are a guess. "
        f"Before you hand out {STARTERS}/{source.name}, read it for answers that are still there, as in its text."
    )


def _add_answers(exercise: DraftExercise, provided: dict[int, list[str]], course_has_points: bool) -> None:
    question = exercise.question
    from_tests.add_tests(exercise, provided)
    if question.is_marked_by_hand:
        from_tests.add_marking_by_hand(exercise)
    elif not question.tests:
        exercise.answers, *exercise.alternatives = from_cells.possible_answers(question, exercise.source.assignment)
        exercise.is_guessed = True
    if course_has_points and not question.tests:
        exercise.points = question.points or 0  # what earned nothing there earns nothing here
    elif not course_has_points:
        exercise.points = None


def _give_ids(exercises: Sequence[DraftExercise]) -> None:
    """A question keeps its name, after its notebook's if another notebook has that name too. The rest get numbers."""
    notebooks_with = Counter(name for name, _ in {(e.question.name, e.source) for e in exercises})
    taken = {exercise.question.name for exercise in exercises}
    used: set[str] = set()
    for number, exercise in enumerate(exercises, 1):
        name = exercise.question.name
        id = re.sub(r"""["'(),\s]+""", "_", str(name).strip()) if from_tests.is_meaningful(name) else ""
        if id and notebooks_with[name] > 1:
            id = re.sub(r"[^\w.-]+", "_", stem(exercise.source.name)) + f":{id}"
        while not id or id in used:
            id, number = "" if str(number) in taken else str(number), number + len(exercises)
        exercise.id = id
        used.add(id)


def _carry_over_seeds(draft: Draft) -> None:
    seeds = [_seed_keys(source) for source in draft.sources]
    if all(keys == seeds[0] for keys in seeds):
        draft.top |= seeds[0]
    for exercise in draft.exercises:
        own = seeds[draft.sources.index(exercise.source)].get("seed")
        if "seed" in draft.top or own is not None:
            exercise.question.seed = None if "seed" in draft.top else own


def _seed_keys(source: Source) -> dict[str, Any]:
    match source.assignment.settings:
        case {"seed": {"variable": str(variable), "autograder_value": int(seed)}}:
            _set_in_code(source, variable, seed)
            return {"seed": seed, "seed_variable": variable}
        case {"generate": {"seed": int(seed), "seed_variable": str(variable)}}:
            return {"seed": seed, "seed_variable": variable}
        case {"generate": {"seed": int(seed)}} | {"seed": int(seed)}:
            return {"seed": seed}
    return {}


def _set_in_code(source: Source, variable: str, seed: int) -> None:
    for part in (part for part in source.assignment.parts if part.is_code):
        part.source = re.sub(rf"(?m)^([ \t]*{re.escape(variable)}[ \t]*=[ \t]*)\d+", rf"\g<1>{seed}", part.source)


def closing_lines(draft: Draft) -> list[str]:
    lost = [exercise for exercise in draft.exercises if exercise.problem]
    count = f"{len(draft.exercises) - len(lost)} of {plural(len(draft.exercises), 'question')} carried over"
    if not lost:
        return [f"{count}."]
    return [f"{count}. The answers that were left out are in {LEFT_OUT}.", *(f"  {e.name}: {e.problem}" for e in lost)]
