"""Traces a notebook in a further run, to compare its wrong answers with right solutions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from checker.catalogue.answers.base import Answer
from checker.catalogue.answers.bounded import BoundedAnswer
from checker.catalogue.answers.choice import ChoiceAnswer
from checker.catalogue.answers.value import ValueAnswer
from checker.causes.differences import LIKELY, POSSIBLE
from checker.causes.flow import Flow, JudgedAnswer, Subject
from checker.causes.parting import Parting, where_it_parts
from checker.causes.trace import Trace, Work, behind, without_words
from checker.errors import Fault
from checker.kernel.trace import RightSolution
from checker.notebooks.names import needed_imports
from checker.run.job import Job, Runner

_DATA_LIBRARIES = {"numpy", "pandas", "sklearn"}  # each of them brings NumPy, which makes the fingerprints

# Gives the solutions that are known to be right for an answer.
RightSolutions = Callable[[Answer], Sequence[RightSolution]]


def can_be_traced(answer: Answer) -> bool:
    """Whether it is a variable or a displayed value, and has only one right value."""
    has_one_value = isinstance(answer, ValueAnswer) and not isinstance(answer, BoundedAnswer | ChoiceAnswer)
    return has_one_value and not answer.hidden and (answer.question.is_variable or answer.own_output == "shown")


@dataclass(frozen=True)
class Comparer:
    """Runs with the files and the limits of the job that ran the notebook."""

    job: Job
    runner: Runner
    right_solutions: Sequence[RightSolutions]  # the course's own comes first

    def partings(self, failing: Sequence[Subject], flow: Flow) -> dict[Subject, Parting]:
        """Where the work parts from the right solutions, for those of the subjects for which that can be told."""
        if not self.right_solutions or not works_on_data(self.job):
            return {}
        wrong = {subject: subject.simplest.answer for subject in failing if self._can_compare(subject.simplest)}
        own = traced_work(self.job, self.runner, flow, wrong.values())
        found = {}
        for subject, answer in wrong.items():
            if answer.question.id in own and (parting := self._parting(own[answer.question.id], answer, flow)):
                found[subject] = parting
        return found

    def _can_compare(self, judged: JudgedAnswer) -> bool:
        is_wrong = judged.verdict.status == "wrong"
        return is_wrong and can_be_traced(judged.answer) and bool(self.right_solutions[0](judged.answer))

    def _parting(self, own: Work, answer: Answer, flow: Flow) -> Parting | None:
        """Among many solutions, one differs by chance. So classmates count only for a clear difference."""
        right = [_work_in(solution, answer.question.id) for solution in self.right_solutions[0](answer)]
        parting = where_it_parts(own, right, flow.run.notebook)
        if parting is None or parting.doubt <= POSSIBLE:
            return parting
        others = (solution for solutions_to in self.right_solutions[1:] for solution in solutions_to(answer))
        more = [_work_in(solution, answer.question.id) for solution in others]
        again = where_it_parts(own, [*right, *more], flow.run.notebook) if more else None
        return parting._replace(cause=again.cause) if again and again.doubt <= LIKELY else parting


def traced_work(job: Job, runner: Runner, flow: Flow, answers: Collection[Answer]) -> dict[str, Work]:
    """Runs the cells that the answers come from. An answer that comes out otherwise this time is absent."""
    if not answers or not works_on_data(job):
        return {}
    questions = tuple(question for question in job.questions if question.id in {a.question.id for a in answers})
    try:
        again = runner(replace(_tracing(job, flow, set[int]().union(*map(flow.behind, answers))), questions=questions))
    except Fault:  # the run was stopped, or the machine failed
        return {}
    trace = Trace(again.steps)
    found = {}
    for question in questions:
        first, second = flow.run.observation.readings.get(question.id), again.readings.get(question.id)
        if not first or not second or repr(first.value) != repr(second.value):
            continue
        in_cell = [step for step in trace.steps if step.traced.cell == second.cell]
        if (question.code, second.cell) in trace.answers:
            found[question.id] = Work(trace, *trace.answers[question.code, second.cell or 0])
        elif question.is_output and in_cell:
            found[question.id] = Work(trace, in_cell[-1].result, trace.maker_of(in_cell[-1].result))
    return found


def _tracing(job: Job, flow: Flow, positions: Collection[int]) -> Job:
    """The job that traces the student's cells with these statements, and skips those that these cannot need."""
    traced = {flow.statements[position].cell for position in positions if flow.is_own(position)}
    last = max((flow.statements[position].cell for position in positions), default=0)
    own = {statement.cell for position, statement in enumerate(flow.statements) if flow.is_own(position)}
    skipped = {n for n, code in job.cells.items() if n > last or (n in own - traced and not needed_imports(code))}
    skipped -= set(list(job.cells)[: len(job.opening.cells)])
    cells = {number: "pass" if number in skipped else code for number, code in job.cells.items()}
    return replace(job, cells=cells, traced=tuple(sorted(traced)))


def as_right_solution(work: Mapping[str, Work]) -> RightSolution:
    """The steps behind these answers, which are right, with none of their words."""
    steps = {step for each in work.values() for step in behind(each.last)}
    in_order = sorted(steps, key=lambda step: step.number)
    answers = {id: (each.answer, in_order.index(each.last)) for id, each in work.items() if each.last}
    return RightSolution(steps=tuple(without_words(step.traced) for step in in_order), answers=answers)


def _work_in(solution: RightSolution, id: str) -> Work:
    trace, (answer, last) = Trace(solution.steps), solution.answers[id]
    return Work(trace, answer, trace.steps[last])


def works_on_data(job: Job) -> bool:
    return any(not _DATA_LIBRARIES.isdisjoint(needed_imports(code)) for code in job.cells.values())
