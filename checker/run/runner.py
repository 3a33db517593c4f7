"""Runs a job: the cells from the top, and each question at its place or at the end.

That is one pass, in one kernel. A step that takes the kernel down is left out, and there is another pass.
"""

import asyncio
import contextlib
import itertools
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import TypeVar

import psutil
import zmq

from checker.errors import Fault
from checker.kernel.observation import Failure, Observation, Reading
from checker.kernel.question import BEFORE_ALL_CELLS, Question
from checker.kernel.reports import MAX_MESSAGE_CHARACTERS, MAX_TYPE_CHARACTERS
from checker.run.job import Job, Opening
from checker.run.launcher import PLAIN, Kernel, Launcher
from checker.run.limits import name_the_limit
from checker.run.parents import KnownParent, beginning_of, hand_over_hidden_files, kernel_for
from checker.run.recorder import CellReply, Recorder, RequestReply
from checker.run.supervisor import KernelLost, MustRunAlone, Supervisor, Way, connect

MAX_CELLS_LEFT_OUT = 3  # after the next one, the notebook runs only as far as that cell
MAX_ACCIDENTS = 3
SETUP_SECONDS = 60
MAX_CELLS_AT_ONCE = 30
MIN_QUESTION_SECONDS = 2.0  # each question gets this long, even when the notebook has used up its time
NOT_RUN = Failure(cause="not_run")

_Outcome = TypeVar("_Outcome", CellReply, Reading)


class NeedsPlainKernel(Exception):
    """The kernel crashed or ran out of memory, which may be because it was forked after an opening."""


def run(job: Job, launcher: Launcher, way: Way = Way.ALONE) -> Observation:
    """Raises a Fault if the machine keeps the job from ending, and MustRunAlone or NotQuick if it needs another way."""
    left_out, accidents = LeftOut(job), 0
    while True:
        try:
            observation = _one_pass(job, launcher, left_out, way)
        except NeedsPlainKernel:
            job = replace(job, opening=Opening())
            left_out, accidents = LeftOut(job), 0
        except Fault:
            if way is not Way.ALONE:
                raise MustRunAlone from None
            accidents += 1
            if accidents == MAX_ACCIDENTS or launcher.closed or job.is_search:
                raise
        else:
            if observation is not None or job.is_search:  # a search is not worth a second pass
                return observation or Observation()


def _one_pass(job: Job, launcher: Launcher, left_out: "LeftOut", way: Way) -> Observation | None:
    """Runs the job in a new kernel. None if a step cost that kernel, and the job is to run again without the step."""

    async def run_in(kernel: Kernel, parent: KnownParent) -> Observation | None:
        async with connect(kernel) as client:
            supervisor = Supervisor(client, kernel, job, way)
            return await NotebookPass(job, parent, kernel, supervisor, left_out).run()

    try:
        # ZeroMQ needs a selector loop, which is not the default on Windows.
        with kernel_for(job, launcher) as started, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
            observation = loop.run(run_in(*started))
    except (OSError, zmq.ZMQError) as error:
        raise Fault(name_the_limit(error.errno) or str(error)) from error
    except psutil.Error as error:
        raise Fault("The kernel was gone before its first cell.") from error
    if launcher.closed:  # we ended the kernel, which is not the notebook's doing
        raise Fault("The run was stopped.")
    return observation


@dataclass
class LeftOut:
    """The steps that have cost a job its kernel. The next pass through the notebook leaves them out."""

    job: Job
    count: int = 0  # of the steps that are left out, of any kind
    cells: dict[int, Failure] = field(default_factory=dict)
    questions: dict[str, Failure] = field(default_factory=dict)  # by id
    variables_are_unreadable: bool = False
    seconds: float = 0  # what the cells that are left out took; it still counts toward the notebook's limit
    crashed_once: set[int | str] = field(default_factory=set)  # cells by their number, and calls by their id

    @property
    def allow_another_pass(self) -> bool:
        """Whether to try again. The pass that stops short of one cell too many is the last."""
        return self.count <= MAX_CELLS_LEFT_OUT + 1

    def add_cell(self, number: int, failure: Failure, seconds: float) -> None:
        if self._note_if_first_crash(number, failure):
            return
        self.count += 1
        self.cells[number] = failure
        if self.count > MAX_CELLS_LEFT_OUT or failure.cause == "notebook_timeout":
            for later in self.job.cells:
                if later > number:
                    self.cells.setdefault(later, NOT_RUN)
        else:
            self.seconds += seconds

    def add_variables(self) -> None:
        self.count += 1
        self.variables_are_unreadable = True

    def add_call(self, call: Question, failure: Failure) -> None:
        """Leaves out the call, and later calls of the same function, which would most likely do the same."""
        if self._note_if_first_crash(call.id, failure):
            return
        self.count += 1
        self.questions[call.id] = failure
        for question in self.job.questions[self.job.questions.index(call) :]:
            if question.is_call and call.subject and (question.subject, question.after) == (call.subject, call.after):
                self.questions[question.id] = failure

    def _note_if_first_crash(self, step: int | str, failure: Failure) -> bool:
        """Whether the step has crashed for the first time. That does not count, as not every system tells its cause."""
        is_first_crash = failure.cause == "crash" and step not in self.crashed_once
        self.crashed_once.add(step)
        return is_first_crash


class NotebookPass:
    """One pass through a job in one kernel.

    In the quick way, several cells or calls share a message, since any trouble has the notebook run again.
    """

    def __init__(
        self, job: Job, parent: KnownParent, kernel: Kernel, supervisor: Supervisor, left_out: LeftOut
    ) -> None:
        self._parent = parent
        self._run_ahead = dict(zip(job.cells, parent.replies, strict=False))  # the replies of such cells
        # Between two messages, the kernel's event loop gets a turn.
        self._may_run_several = supervisor.way is Way.QUICK and not any("async" in c for c in job.cells.values())
        self._job, self._kernel, self._supervisor, self._left_out = job, kernel, supervisor, left_out
        self._by_place: dict[int | None, list[Question]] = defaultdict(list)
        self._outputs: dict[int, set[str]] = defaultdict(set)  # the kinds to keep, by cell
        for question in job.questions:
            self._by_place[question.after].append(question)
            for cell in question.cells if question.is_output else ():
                self._outputs[cell].add(question.kind)
        self._recorder = Recorder(job.questions)
        self._seconds_left = job.limits.notebook_seconds - left_out.seconds - parent.seconds
        # Questions between the cells have as much time again, so that one which hangs costs no later cell its turn.
        self._seconds_left_between_cells = job.limits.notebook_seconds
        self._has_reached_time_limit = False

    async def run(self) -> Observation | None:
        """Returns None if a step cost the kernel, and the notebook is to run again without that step."""
        try:
            failure = (await self._supervisor.request({"begin": beginning_of(self._job)}, SETUP_SECONDS)).failure
        except KernelLost as lost:
            failure = lost.failure
        if failure:
            raise Fault(f"The kernel failed before the first cell ({failure.type or failure.cause}).")

        used = RequestReply()
        try:
            await self._ask_at(BEFORE_ALL_CELLS)
            for number, code in self._job.cells.items():
                await self._run_cell(number, code)
                await self._ask_at(number)
            await self._ask_at(None)
            with contextlib.suppress(KernelLost):  # every answer has been read, so a wrecked kernel costs nothing more
                used = await self._supervisor.request({"end": True}, MIN_QUESTION_SECONDS)
        except KernelLost as lost:
            if self._parent.name != PLAIN and lost.failure.cause in ("crash", "memory"):
                raise NeedsPlainKernel from None
            if self._left_out.allow_another_pass:
                return None
            self._make_do_without_kernel()
        details = {
            "isolation": tuple(self._kernel.isolation),
            "modules": used.modules,
            "outside_files": used.outside_files,
            "has_read_data": used.has_read_data,
            "longest_step_seconds": self._supervisor.longest_step_seconds,
            "seconds": self._job.limits.notebook_seconds - self._seconds_left,
        }
        return self._recorder.observation().model_copy(update=details)

    async def _run_cell(self, number: int, code: str) -> None:
        """Records the cell's reply. It may have run already, be left out, or come after the notebook's time is up."""
        if self._may_run_several and number not in self._run_ahead and self._seconds_left > 0:
            await self._run_several_from(number)
        if number in self._run_ahead:
            reply = self._run_ahead[number]
        elif number in self._left_out.cells:
            reply = CellReply(failure=self._left_out.cells[number])
        elif self._seconds_left <= 0:
            reply = CellReply(failure=NOT_RUN if self._has_reached_time_limit else Failure(cause="notebook_timeout"))
        else:
            reply = await self._run_cell_in_kernel(number, code)
        if reply.failure and reply.failure.cause == "notebook_timeout":
            self._has_reached_time_limit = True
        if reply.failure and reply.failure.cause == "exception" and number in self._job.may_raise:
            reply = reply.model_copy(update={"failure": None})
        self._recorder.cell_ended(number, code, reply)

    async def _run_several_from(self, first: int) -> None:
        """Sends the cells up to the next question together, since a message takes longer than most cells."""
        numbers = []
        for number in itertools.dropwhile(lambda number: number != first, self._job.cells):
            numbers.append(number)
            if self._by_place.get(number) or len(numbers) == MAX_CELLS_AT_ONCE:
                break
        cells = [{"code": self._job.cells[number], "special": self._special_about(number)} for number in numbers]
        reply = await self._supervisor.request({"cells": cells}, self._seconds_for_step)
        if reply.failure or not reply.cells:
            raise MustRunAlone
        self._run_ahead |= zip(numbers, map(self._tidied, reply.cells), strict=False)
        self._seconds_left -= self._supervisor.step_seconds

    async def _run_cell_in_kernel(self, number: int, code: str) -> CellReply:
        try:
            if special := self._special_about(number):
                await self._supervisor.request({"next_cell": special}, SETUP_SECONDS)
            reply = self._tidied(await self._supervisor.run_cell(code, self._seconds_for_step))
        except KernelLost as lost:
            failure = self._naming_the_limit(lost.failure)
            self._left_out.add_cell(number, failure, self._supervisor.step_seconds)
            raise
        self._seconds_left -= self._supervisor.step_seconds
        return reply

    def _special_about(self, number: int) -> dict[str, object]:
        """The cell's seed, the outputs to keep and whether to trace it, if any of that is special."""
        special: dict[str, object] = {"outputs": sorted(self._outputs[number])} if number in self._outputs else {}
        if number in self._job.seeds.by_cell:
            special["seed"] = self._job.seeds.by_cell[number]
        return special | ({"is_traced": True} if number in self._job.traced else {})

    async def _ask_at(self, place: int | None) -> None:
        """Asks the questions whose place is after the cell with this number, or at the end for None."""
        questions = self._by_place.get(place, [])
        variables = [question for question in questions if question.is_variable]
        calls = [question for question in questions if question.is_call]
        if calls and self._supervisor.way is Way.QUICK:
            for _, alike in itertools.groupby(calls, self._job.needs_hidden_files):
                await self._ask_all_at_once(variables, list(alike))
                variables = []
            return
        if variables:
            await self._read_variables(variables)  # before the calls, which may alter them
        for call in calls:
            await self._make_call(call)

    async def _ask_all_at_once(self, variables: list[Question], calls: list[Question]) -> None:
        """Asks them in one message, which is quicker."""
        reply = await self._ask([*variables, *calls])
        if reply.failure or any(call.id not in reply.readings for call in calls):
            raise MustRunAlone
        asked = (question.id for question in (*variables, *calls) if question.id in reply.readings)
        self._recorder.answered({id: self._tidied(reply.readings[id]) for id in asked})
        self._recorder.stop_following(variables)
        self._count_time_of(calls[0])

    async def _read_variables(self, variables: list[Question]) -> None:
        reply = None
        if not self._left_out.variables_are_unreadable:
            try:
                reply = await self._ask(variables)
            except KernelLost:
                self._left_out.add_variables()
                raise
            self._recorder.answered({q.id: reply.readings[q.id] for q in variables if q.id in reply.readings})
        if reply is None or reply.failure:
            self._recorder.use_last_values_seen(variables)
        self._recorder.stop_following(variables)

    async def _make_call(self, call: Question) -> None:
        """Makes one call on its own, so that one which hangs costs only its own answer."""
        if call.id in self._left_out.questions:
            self._recorder.answered({call.id: Reading(failure=self._left_out.questions[call.id])})
            return
        try:
            reply = await self._ask([call])
        except KernelLost as lost:
            self._left_out.add_call(call, self._naming_the_limit(lost.failure))
            raise
        reading = Reading(failure=reply.failure) if reply.failure else reply.readings.get(call.id)
        self._recorder.answered({call.id: self._tidied(reading or Reading(failure=Failure(cause="crash")))})
        self._count_time_of(call)

    def _count_time_of(self, call: Question) -> None:
        if call.after is None:
            self._seconds_left -= self._supervisor.step_seconds
        else:
            self._seconds_left_between_cells -= self._supervisor.step_seconds

    async def _ask(self, questions: list[Question]) -> RequestReply:
        left = self._seconds_left if questions[0].after is None else self._seconds_left_between_cells
        seconds = max(min(self._job.limits.cell_seconds, left), MIN_QUESTION_SECONDS)
        request: dict[str, object] = {"questions": list(map(vars, questions))}
        if self._job.needs_hidden_files(questions[-1]):
            folder = hand_over_hidden_files(self._job, self._kernel.box)
            request |= {"folder": str(folder), "files": self._job.hidden_files.names}
        return await self._supervisor.request(request, seconds)

    def _make_do_without_kernel(self) -> None:
        """Ends the last pass with the values that were seen, and a failure for all that was not reached."""
        self._recorder.use_last_values_seen(self._job.questions)
        for number, failure in self._left_out.cells.items():
            self._recorder.cell_ended(number, "", CellReply(failure=failure))
        for call in self._job.questions:
            if call.is_call and not self._recorder.has_reading(call):
                self._recorder.answered({call.id: Reading(failure=self._left_out.questions.get(call.id, NOT_RUN))})

    @property
    def _seconds_for_step(self) -> float:
        return min(self._job.limits.cell_seconds, self._seconds_left)

    def _naming_the_limit(self, failure: Failure) -> Failure:
        """Blames the limit for the whole notebook, if the step had less than a cell's time."""
        if failure.cause == "timeout" and self._seconds_left < self._job.limits.cell_seconds:
            return failure.model_copy(update={"cause": "notebook_timeout"})
        return failure

    def _tidied(self, outcome: _Outcome) -> _Outcome:
        """Shortens the failure's message, and takes out the box's path, which differs from run to run."""
        if outcome.failure is None:
            return outcome
        failure, box = self._naming_the_limit(outcome.failure), self._kernel.box
        message = failure.message.replace(str(box / "work"), ".").replace(str(box), "..")
        shortened = {"message": message[:MAX_MESSAGE_CHARACTERS], "type": failure.type[:MAX_TYPE_CHARACTERS]}
        return outcome.model_copy(update={"failure": failure.model_copy(update=shortened)})
