"""Grades one student's notebooks: plans the questions, runs, judges, and makes the result.

What only some callers want, such as causes or credit for follow-through, is a further step that they pass to `grade`.
"""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise, by_notebook
from checker.causes.comparing import Comparer, RightSolutions
from checker.causes.find import FurtherRuns
from checker.causes.flow import Flow
from checker.causes.method import mistakes_of_method
from checker.causes.search import Searcher
from checker.errors import Fault, Unusable
from checker.files import fingerprint
from checker.grade.limits import limits_for_students
from checker.grade.notes import notes_on_run, what_grading_lacks
from checker.grade.plan import make_job, plan_for_student
from checker.grade.result import CheckResult, NotebookResult, score
from checker.grade.sentences import sentence
from checker.grade.starters import Openings, given_statements, likely_placeholders
from checker.grade.verdicts import add_causes, judge_exercise, judged_answers, updated, without_explanations
from checker.grade.withholding import has_nothing_to_tell, is_alike, shows_nothing, what_may_show
from checker.judge import diagnoses
from checker.judge.diagnoses import Finding
from checker.judge.notebook_run import NotebookRun, Placeholders
from checker.judge.verdict import AnswerId, Verdict, Verdicts, fault, not_passed
from checker.kernel.observation import Observation
from checker.kernel.question import Question
from checker.notebooks.cells import Notebook, Submission
from checker.notebooks.layout import Layout, Located
from checker.notebooks.leftovers import fingerprints_within, without_leftovers
from checker.notebooks.locating import locate
from checker.notebooks.parsing import statement_fingerprint
from checker.run.job import Job, Runner

# What a student handed in for each of the course's notebooks, or why it cannot be read.
HandedIn = Mapping[str, Submission | Unusable]

NO_OPENINGS = Openings()


@dataclass(frozen=True)
class Graded:
    """One student's result, with the verdicts and the runs that it was made from."""

    result: CheckResult
    verdicts: Verdicts
    runs: dict[str, NotebookRun]  # by the course's name for the notebook
    shown_runs: dict[str, NotebookRun] = field(default_factory=dict)  # the same, with nothing that is hidden


@dataclass(frozen=True)
class JudgedFile:
    """One of a student's files after it has been run and judged. A further step gives back a changed copy."""

    grader: "Grader"
    submission: Submission
    exercises: Sequence[Exercise]  # those that it is graded on
    sources: Sequence[Exercise]  # other exercises that these are computed from
    job: Job
    runner: Runner
    run: NotebookRun
    verdicts: Verdicts  # of the sources too
    warnings: Sequence[str] = ()
    # If something hidden came before something visible: a run without it, with the answers that are alike in both.
    without_hidden: "JudgedFile | None" = None
    withheld: frozenset[AnswerId] = frozenset()  # visible answers whose value or message may show what is hidden

    @cached_property
    def shown_run(self) -> NotebookRun:
        """The run as far as a note may tell of it."""
        without_hidden = (self.without_hidden or self).run.observation
        return what_may_show(self.run, without_hidden, self.grader.visible_questions)

    @property
    def visible_answers(self) -> set[str]:
        """The names of the answers that a note may mention."""
        return {answer.name for exercise in self.exercises for answer in exercise.visible().answers}


GradingStep = Callable[[JudgedFile], JudgedFile]


def with_causes(file: JudgedFile) -> JudgedFile:
    """The step that looks for the cause of each failing answer. The search meets nothing that is hidden."""
    seen = file.without_hidden or file
    further = FurtherRuns(Searcher(seen.job, seen.runner), Comparer(seen.job, seen.runner, file.grader.right_solutions))
    explained = seen.grader.explained(seen.exercises, seen.sources, seen.verdicts, seen.run, further)
    changes = {}
    for exercise in seen.exercises:
        for answer in exercise.answers:
            own, found = file.verdicts[exercise.id][answer.key], explained[exercise.id][answer.key]
            changes[exercise.id, answer.key] = replace(found, reading=own.reading, credit=own.credit)
    return replace(file, verdicts=updated(file.verdicts, changes))


def with_warnings(file: JudgedFile) -> JudgedFile:
    """The step that warns a student, before handing in, of what grading will lack."""
    return replace(file, warnings=file.grader.warnings(file.run, file.visible_answers))


@dataclass(frozen=True)
class Grader:
    """Grades these exercises of a course against its key."""

    course: Course
    exercises: Sequence[Exercise]
    key: Key
    right_solutions: Sequence[RightSolutions] = ()  # to compare wrong answers with; the course's own comes first

    def grade(
        self, handed_in: HandedIn, runner: Runner, steps: Sequence[GradingStep] = (), openings: Openings = NO_OPENINGS
    ) -> Graded:
        """Runs and judges each file, takes it through the further `steps`, and scores the verdicts.

        `openings` save time where many runs share a server.
        """
        # One file may stand for two of the course's notebooks. It then runs only once.
        by_file: dict[int, list[Exercise]] = {}
        for exercise in self.exercises:
            by_file.setdefault(id(handed_in.get(exercise.notebook)), []).append(exercise)

        verdicts: Verdicts = {}
        files = []
        for exercises in by_file.values():
            submission = handed_in.get(exercises[0].notebook)
            if not isinstance(submission, Submission):
                for exercise in exercises:
                    verdicts |= _for_all_answers([exercise], _without_notebook(exercise.notebook, submission))
                continue
            try:
                file = self._run_and_judge(exercises, submission, runner, openings)
                file = self._compared_with_run_without_hidden(file, openings)
                for step in steps:
                    file = step(file)
            except Fault as error:
                verdicts |= _for_all_answers(exercises, fault(str(error)))
            else:
                verdicts |= {exercise.id: file.verdicts[exercise.id] for exercise in exercises}
                files.append(file)
        runs = {name: file.run for file in files for name in by_notebook(file.exercises)}
        shown_runs = {name: file.shown_run for file in files for name in by_notebook(file.exercises)}
        withheld = {id for file in files for id in file.withheld}
        return Graded(self.result(verdicts, runs, _notes_on(files), withheld), verdicts, runs, shown_runs)

    def failed(self, reason: str) -> Graded:
        """What a student gets who could not be graded: a fault on every answer."""
        verdicts = _for_all_answers(self.exercises, fault(reason))
        return Graded(self.result(verdicts, {}), verdicts, {})

    def _run_and_judge(
        self, exercises: Sequence[Exercise], submission: Submission, runner: Runner, openings: Openings
    ) -> JudgedFile:
        submission = self.course.with_parameters(submission)
        located = self.locate(submission.notebook, exercises)
        sources = self.sources_of(exercises, NotebookRun(submission.notebook, Observation(), located=located))
        job = self.job(submission, exercises, self.questions([*exercises, *sources]), located)
        job = openings.added_to(job, list(by_notebook(exercises)))
        run = self.as_run(submission.notebook, runner(job), exercises)
        files = job.student_files
        run = replace(run, student_files=tuple(files.content), student_modules=files.modules, located=located)
        verdicts = self.judge([*exercises, *sources], run)
        return JudgedFile(self, submission, exercises, sources, job, runner, run, verdicts)

    def _compared_with_run_without_hidden(self, file: JudgedFile, openings: Openings) -> JudgedFile:
        """Runs the file again as a student's own check does, to see which messages owe nothing to what is hidden."""
        if self._for_students is None:
            return file
        answers = [(exercise, answer) for exercise in (*file.exercises, *file.sources) for answer in exercise.answers]
        if has_nothing_to_tell((file.verdicts[e.id][a.key] for e, a in answers), file.run.observation):
            return file
        exercises = [exercise.visible() for exercise in file.exercises]
        again = self._for_students._run_and_judge(exercises, file.submission, file.runner, openings)
        alike, withheld = set(), set()
        for exercise, answer in answers:
            verdict, other = file.verdicts[exercise.id][answer.key], again.verdicts.get(exercise.id, {}).get(answer.key)
            if other and is_alike(answer, verdict, other):
                alike.add((exercise.id, answer.key))
            elif answer.visible() and not shows_nothing(verdict):
                withheld.add((exercise.id, answer.key))
        again = replace(again, exercises=_only(alike, again.exercises), sources=_only(alike, again.sources))
        return replace(file, without_hidden=again, withheld=frozenset(withheld))

    # The parts of grading, in their order. A live notebook, which has run already, calls them one by one.

    def locate(self, notebook: Notebook, exercises: Sequence[Exercise]) -> Located:
        """Finds the exercises' cells in a file, which may hold several of the course's notebooks in a row."""
        layouts = [self.key.layouts[name] for name in by_notebook(exercises) if name in self.key.layouts]
        return locate(notebook, Layout.joined(layouts))

    def sources_of(self, exercises: Sequence[Exercise], run: NotebookRun) -> list[Exercise]:
        """The answers of other exercises that these are computed from. A wrong answer may come from one of them."""
        ids, catalogue = {exercise.id for exercise in exercises}, self.course.catalogue
        others = [e for name in by_notebook(exercises) for e in self.course.asked[name] if e.id not in ids]
        if not others or not (catalogue.explain or catalogue.has_follow_through):
            return []
        flow = Flow(run)
        answers = [answer for exercise in exercises for answer in exercise.answers]
        read = flow.names_read_by(set[int]().union(*map(flow.behind, answers))).union(*(a.names for a in answers))
        sources = {(e.id, answer.key) for e in others for answer in e.answers if answer.variable in read}
        return [exercise for exercise in _only(sources, others) if exercise.answers]

    def questions(self, exercises: Sequence[Exercise]) -> list[Question]:
        return plan_for_student(self.course, exercises, self.key)

    def job(
        self, submission: Submission, exercises: Sequence[Exercise], questions: Sequence[Question], located: Located
    ) -> Job:
        """The job for a file that answers these exercises, with a student's limits and without leftovers."""
        job = make_job(self.course, submission, questions, self.course.supplied, located)
        cells = {number: without_leftovers(code, self._is_in_starter) for number, code in job.cells.items()}
        return replace(job, cells=cells, limits=limits_for_students(self.course, self.key, by_notebook(exercises)))

    def as_run(self, notebook: Notebook, observation: Observation, exercises: Sequence[Exercise]) -> NotebookRun:
        """Joins a notebook and its observation to what the course knows. It is to answer these exercises."""
        placeholders: Placeholders = {}
        for name in by_notebook(exercises):
            placeholders |= self.key.placeholders.get(name, likely_placeholders(self.course.catalogue.notebooks[name]))
        files = tuple((self._for_students or self).course.supplied.content)
        return NotebookRun(notebook, observation, files, self._asked, placeholders, is_given=self._is_in_starter)

    def judge(self, exercises: Sequence[Exercise], run: NotebookRun) -> Verdicts:
        return {exercise.id: judge_exercise(exercise, self.key.answers[exercise.id], run) for exercise in exercises}

    def explained(
        self,
        exercises: Sequence[Exercise],
        sources: Sequence[Exercise],
        verdicts: Verdicts,
        run: NotebookRun,
        further: FurtherRuns | None,
    ) -> Verdicts:
        """The verdicts of `exercises`, with their causes. `verdicts` holds those of the `sources` too."""
        own = {exercise.id: verdicts[exercise.id] for exercise in exercises}
        if not self.course.catalogue.explain:
            return without_explanations(own)
        answers = judged_answers([*exercises, *sources], self.key, verdicts)
        return add_causes(own, answers, run, self.is_given, self.mistakes_of_method(exercises, run), further)

    def is_given(self, statement: ast.stmt) -> bool:
        return statement_fingerprint(statement) in self._given

    def mistakes_of_method(self, exercises: Sequence[Exercise], run: NotebookRun) -> list[Finding]:
        in_solution = {kind for name in by_notebook(exercises) for kind in self.key.model_uses.get(name, ())}
        return mistakes_of_method(run, in_solution)

    def notes_on_method(self, exercises: Sequence[Exercise], run: NotebookRun, verdicts: Verdicts) -> list[str]:
        """A note on each mistake of method that no answer's message names."""
        told = [verdict.cause for e in exercises for verdict in verdicts[e.id].values() if not verdict.follows]
        mistakes = self.mistakes_of_method(exercises, run) if self.course.catalogue.explain else []
        texts = (sentence(mistake) for mistake in mistakes if mistake not in told)
        return [text[0].lower() + text[1:] for text in texts]

    def warnings(self, run: NotebookRun, calls: Collection[str]) -> list[str]:
        """What worked in this run, and will not in grading. `calls` are the questions that may be named."""
        return what_grading_lacks(run, self.key, calls)

    def result(
        self,
        verdicts: Verdicts,
        runs: Mapping[str, NotebookRun],
        notes: Sequence[str] = (),
        withheld: Collection[AnswerId] = (),
    ) -> CheckResult:
        """Scores the verdicts, and says which notebooks, key and data they come from."""
        any_wrong = any(verdict.status == "wrong" for by_answer in verdicts.values() for verdict in by_answer.values())
        if any_wrong and self.key.data != self.course.supplied.digest:
            notes = [*notes, "the data differs from what this course was released with, so answers may differ too."]
        details = {
            "notes": tuple(notes),
            "notebooks": tuple(_about_notebook(name, run) for name, run in runs.items()),
            "fingerprints": self._fingerprints,
        }
        return score(self.exercises, verdicts, withheld).model_copy(update=details)

    @cached_property
    def visible_questions(self) -> frozenset[str]:
        """The ids of the questions that a student may know of, in the whole course."""
        exercises = self.course.catalogue.exercises
        return frozenset(answer.question.id for exercise in exercises for answer in exercise.visible().answers)

    def _is_in_starter(self, statement: ast.stmt) -> bool:
        """Few runs ask this, so the starters are read only then."""
        return statement_fingerprint(statement) in self._given_within

    @cached_property
    def _for_students(self) -> "Grader | None":
        """A grader without the hidden tests and files, if those can make a difference to anything visible."""
        course = self.course if self.course.is_for_students else self.course.as_students_get_it()
        return None if course is self.course else replace(self, course=course)

    @cached_property
    def _asked(self) -> frozenset[str]:
        return frozenset(name for exercise in self.course.catalogue.exercises for name in exercise.variables)

    @cached_property
    def _given(self) -> frozenset[str]:
        return frozenset(given_statements(self.course))

    @cached_property
    def _given_within(self) -> frozenset[str]:
        """With the statements inside the starter's functions, where its cells are known."""
        cells = (cell for layout in self.key.layouts.values() for cell in layout.cells if not cell.is_test)
        return self._given.union(*(fingerprints_within(cell.text) for cell in cells if cell.is_code))

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        right_values = self.key.model_dump_json(include={"answers", "data"})
        return {"catalogue": self.course.digest, "key": fingerprint(right_values)}


def _for_all_answers(exercises: Sequence[Exercise], verdict: Verdict) -> Verdicts:
    return {exercise.id: {answer.key: verdict for answer in exercise.answers} for exercise in exercises}


def _only(ids: Collection[AnswerId], exercises: Sequence[Exercise]) -> list[Exercise]:
    """The exercises with only these of their answers."""
    return [e.model_copy(update={"answers": tuple(a for a in e.answers if (e.id, a.key) in ids)}) for e in exercises]


def _without_notebook(notebook: str, problem: Unusable | None) -> Verdict:
    if problem:
        return not_passed(Finding(diagnoses.UNREADABLE, {"reason": str(problem)}))
    return not_passed(Finding(diagnoses.NO_NOTEBOOK, {"notebook": notebook}))


def _notes_on(files: Sequence[JudgedFile]) -> list[str]:
    remarks = []
    for file in files:
        shown = [exercise.visible() for exercise in file.exercises]
        verdicts = [file.verdicts[exercise.id][answer.key] for exercise in shown for answer in exercise.answers]
        prefix = f"in {file.run.notebook.name}, " if len(files) > 1 else ""
        notes = notes_on_run(file.shown_run, verdicts, file.visible_answers)
        notes += file.grader.notes_on_method(shown, file.shown_run, file.verdicts)
        remarks += [prefix + note for note in (*notes, *file.warnings)]
    return remarks


def _about_notebook(name: str, run: NotebookRun) -> NotebookResult:
    code = fingerprint(*(cell.source.strip() for cell in run.notebook.code))
    return NotebookResult(notebook=name, file=run.notebook.name, fingerprint=code, isolation=run.observation.isolation)
