"""The steps that have cost a job its kernel. The next pass through the notebook leaves them out.

One pass through a job in one kernel: the cells from the top, and each question at its place or at the end.

Runs a job. A step that takes the kernel down is left out, and the notebook runs again.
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
from checker.kernel.failures import MAX_MESSAGE_CHARACTERS, MAX_TYPE_CHARACTERS
from checker.kernel.observation import Failure, Observation, Reading
from checker.kernel.question import OUTPUT_KINDS, Question
from checker.notebooks.layout import BEFORE_ALL_CELLS
from checker.notebooks.needs import reached_without_import
from checker.run.accidents import name_the_limit
from checker.run.channels import connect
from checker.run.job import Job, Opening
from checker.run.launcher import PLAIN, Kernel, Launcher
from checker.run.parents import Prepared, beginning_of, lay_out, parent_for
from checker.run.recorder import CellReply, Recorder, RequestReply
from checker.run.sharing import NeedsMachine, Patience
from checker.run.supervisor import KernelLost, Supervisor

MAX_CELLS_LEFT_OUT = 3  # after the next one, the notebook runs only as far as that cell
NOT_RUN = Failure(cause="not_run")


@dataclass
class Setbacks:
    job: Job
    count: int = 0  # of the steps that are left out, of any kind
    cells: dict[int, Failure] = field(default_factory=dict)
    questions: dict[str, Failure] = field(default_factory=dict)  # by id
    variables_are_unreadable: bool = False
    seconds: float = 0  # what the cells that are left out took; it still counts toward the notebook's limit
    crashed_once: set[int | str] = field(default_factory=set)  # cells by their number, and calls by their id

    @property
    def allow_another_pass(self) -> bool:
        """The pass that stops short of one cell too many is the last."""
        return self.count <= MAX_CELLS_LEFT_OUT + 1

    def in_cell(self, number: int, failure: Failure, seconds: float) -> None:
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

    def in_variables(self) -> None:
        self.count += 1
        self.variables_are_unreadable = True

    def in_call(self, call: Question, failure: Failure) -> None:
        """Later calls of the same function are left out too, as they would most likely do the same."""
        if self._note_if_first_crash(call.id, failure):
            return
        self.count += 1
        self.questions[call.id] = failure
        for question in self.job.questions[self.job.questions.index(call) :]:
            if question.is_call and call.subject and (question.subject, question.after) == (call.subject, call.after):
                self.questions[question.id] = failure

    def _note_if_first_crash(self, step: int | str, failure: Failure) -> bool:
        """A crash counts only when it comes twice at the same step. Not every system tells what caused one."""
        is_first_crash = failure.cause == "crash" and step not in self.crashed_once
        self.crashed_once.add(step)
        return is_first_crash


SETUP_SECONDS = 60
MAX_CELLS_AT_ONCE = 30
MIN_QUESTION_SECONDS = 2.0  # each question gets this long, even when the notebook has used up its time

_Outcome = TypeVar("_Outcome", CellReply, Reading)


class NeedsPlainKernel(Exception):
    """The kernel crashed or ran out of memory, which may be because it was forked after an opening."""


class NotebookPass:
    def __init__(self, job: Job, parent: Prepared, kernel: Kernel, supervisor: Supervisor, setbacks: Setbacks) -> None:
        self._parent = parent
        self._run_ahead = dict(zip(job.cells, parent.replies, strict=False))  # the replies of such cells
        # Between two messages, the kernel's event loop gets a turn.
        self._may_run_several = supervisor.is_on_shared_machine and not any("async" in c for c in job.cells.values())
        self._job, self._kernel, self._supervisor, self._setbacks = job, kernel, supervisor, setbacks
        self._by_place: dict[int | None, list[Question]] = defaultdict(list)
        self._outputs: dict[int, set[str]] = defaultdict(set)  # the kinds to keep, by cell
        for question in job.questions:
            self._by_place[question.after].append(question)
            for cell in question.cells if question.kind in OUTPUT_KINDS else ():
                self._outputs[cell].add(question.kind)
        self._recorder = Recorder(job.questions)
        self._seconds_left = job.limits.notebook_seconds - setbacks.seconds - parent.seconds
        # Questions between the cells have as much time again, so that one which hangs costs no later cell its turn.
        self._seconds_left_between_cells = job.limits.notebook_seconds
        self._has_reached_time_limit = False
        self._what_it_used = RequestReply()

    async def run(self) -> Observation | None:
        """None if a step cost the kernel, and the notebook is to run again without that step."""
        await self._set_up()
        try:
            await self._ask_at(BEFORE_ALL_CELLS)
            for number, code in self._job.cells.items():
                await self._run_cell(number, code)
                await self._ask_at(number)
            await self._ask_at(None)
            await self._ask_what_it_used()
        except KernelLost as lost:
            if self._parent.name != PLAIN and lost.failure.cause in ("crash", "memory"):
                raise NeedsPlainKernel from None
            if self._setbacks.allow_another_pass:
                return None
            self._make_do_without_kernel()
        details = {
            "isolation": tuple(self._kernel.isolation),
            "modules": self._what_it_used.modules,
            "outside_files": self._what_it_used.outside_files,
            "has_read_data": self._what_it_used.has_read_data,
            "longest_step_seconds": self._supervisor.longest_step_seconds,
        }
        return self._recorder.observation().model_copy(update=details)

    async def _set_up(self) -> None:
        try:
            reply = await self._supervisor.request({"begin": beginning_of(self._job)}, SETUP_SECONDS)
        except KernelLost as lost:
            raise Fault(f"The kernel failed before the first cell ({lost.failure.cause}).") from None
        if reply.failure:
            raise Fault(f"The kernel failed before the first cell ({reply.failure.type or reply.failure.cause}).")

    async def _run_cell(self, number: int, code: str) -> None:
        if self._may_run_several and number not in self._run_ahead and self._seconds_left > 0:
            await self._run_several_from(number)
        if number in self._run_ahead:
            reply = self._run_ahead[number]
        elif number in self._setbacks.cells:
            reply = CellReply(failure=self._setbacks.cells[number])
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
        """A message takes longer than most cells. Any trouble here has the notebook run again, cell by cell."""
        numbers = []
        for number in itertools.dropwhile(lambda number: number != first, self._job.cells):
            numbers.append(number)
            if self._by_place.get(number) or len(numbers) == MAX_CELLS_AT_ONCE:
                break
        cells = [{"code": self._job.cells[number], "special": self._special_about(number)} for number in numbers]
        reply = await self._supervisor.request({"cells": cells}, self._seconds_for_step)
        if reply.failure or not reply.cells:
            raise NeedsMachine
        self._run_ahead |= zip(numbers, map(self._tidied, reply.cells), strict=False)
        self._seconds_left -= self._supervisor.step_seconds

    async def _run_cell_in_kernel(self, number: int, code: str) -> CellReply:
        try:
            if special := self._special_about(number):
                await self._supervisor.request({"next_cell": special}, SETUP_SECONDS)
            reply = self._tidied(await self._supervisor.run_cell(code, self._seconds_for_step))
        except KernelLost as lost:
            failure = self._naming_the_limit(lost.failure)
            self._setbacks.in_cell(number, failure, self._supervisor.step_seconds)
            raise
        self._seconds_left -= self._supervisor.step_seconds
        return reply

    def _special_about(self, number: int) -> dict[str, object]:
        special: dict[str, object] = {"outputs": sorted(self._outputs[number])} if number in self._outputs else {}
        if number in self._job.seeds.by_cell:
            special["seed"] = self._job.seeds.by_cell[number]
        return special

    async def _ask_at(self, place: int | None) -> None:
        questions = self._by_place.get(place, [])
        variables = [question for question in questions if question.is_variable]
        calls = [question for question in questions if question.is_call]
        if calls and self._supervisor.is_on_shared_machine:
            await self._ask_all_at_once(variables, calls)
            return
        if variables:
            await self._read_variables(variables)  # before the calls, which may alter them
        for call in calls:
            await self._make_call(call)

    async def _ask_all_at_once(self, variables: list[Question], calls: list[Question]) -> None:
        """This is quicker, and it costs nothing where any trouble has the notebook run again, step by step."""
        reply = await self._ask([*variables, *calls])
        if reply.failure or any(call.id not in reply.readings for call in calls):
            raise NeedsMachine
        asked = (question.id for question in (*variables, *calls) if question.id in reply.readings)
        self._recorder.answered({id: self._tidied(reply.readings[id]) for id in asked})
        self._recorder.stop_following(variables)
        self._count_time_of(calls[0])

    async def _read_variables(self, variables: list[Question]) -> None:
        reply = None
        if not self._setbacks.variables_are_unreadable:
            try:
                reply = await self._ask(variables)
            except KernelLost:
                self._setbacks.in_variables()
                raise
            self._recorder.answered({q.id: reply.readings[q.id] for q in variables if q.id in reply.readings})
        if reply is None or reply.failure:
            self._recorder.use_last_values_seen(variables)
        self._recorder.stop_following(variables)

    async def _make_call(self, call: Question) -> None:
        """Calls are made one at a time, so that one which hangs costs only its own answer."""
        if call.id in self._setbacks.questions:
            self._recorder.answered({call.id: Reading(failure=self._setbacks.questions[call.id])})
            return
        try:
            reply = await self._ask([call])
        except KernelLost as lost:
            self._setbacks.in_call(call, self._naming_the_limit(lost.failure))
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
        return await self._supervisor.request({"questions": list(map(vars, questions))}, seconds)

    async def _ask_what_it_used(self) -> None:
        """Every answer has been read by now, so a kernel that the notebook has wrecked costs nothing more."""
        with contextlib.suppress(KernelLost):
            self._what_it_used = await self._supervisor.request({"end": True}, MIN_QUESTION_SECONDS)

    def _make_do_without_kernel(self) -> None:
        self._recorder.use_last_values_seen(self._job.questions)
        for number, failure in self._setbacks.cells.items():
            self._recorder.cell_ended(number, "", CellReply(failure=failure))
        for call in self._job.questions:
            if call.is_call and not self._recorder.has_reading(call):
                self._recorder.answered({call.id: Reading(failure=self._setbacks.questions.get(call.id, NOT_RUN))})

    @property
    def _seconds_for_step(self) -> float:
        return min(self._job.limits.cell_seconds, self._seconds_left)

    def _naming_the_limit(self, failure: Failure) -> Failure:
        """A step that had less than a cell's time was stopped by the limit for the whole notebook."""
        if failure.cause == "timeout" and self._seconds_left < self._job.limits.cell_seconds:
            return failure.model_copy(update={"cause": "notebook_timeout"})
        return failure

    def _tidied(self, outcome: _Outcome) -> _Outcome:
        """The scratch folder's path differs from run to run, and means nothing to the reader of a message."""
        if outcome.failure is None:
            return outcome
        failure, box = self._naming_the_limit(outcome.failure), self._kernel.box
        message = failure.message.replace(str(box / "work"), ".").replace(str(box), "..")
        shortened = {"message": message[:MAX_MESSAGE_CHARACTERS], "type": failure.type[:MAX_TYPE_CHARACTERS]}
        return outcome.model_copy(update={"failure": failure.model_copy(update=shortened)})


MAX_ACCIDENTS = 3


class _LoadedTooMuch(Exception):
    """What the kernel has loaded ahead might make up for an import that the notebook lacks."""


def run(job: Job, launcher: Launcher) -> Observation:
    """Runs the job with the machine to itself. Raises a Fault if the machine keeps it from ending."""
    with contextlib.suppress(NeedsPlainKernel):
        return _run_to_its_end(job, launcher)
    return _run_to_its_end(replace(job, opening=Opening()), launcher)


def _run_to_its_end(job: Job, launcher: Launcher) -> Observation:
    setbacks = Setbacks(job)
    if job.is_search:  # it is not worth a second pass
        return _one_pass(job, launcher, setbacks, None) or Observation()
    accidents = 0
    while True:
        try:
            observation = _one_pass(job, launcher, setbacks, None)
        except Fault:
            accidents += 1
            if accidents == MAX_ACCIDENTS or launcher.closed:
                raise
            continue
        if observation is not None:
            return observation


def run_shared(job: Job, launcher: Launcher, patience: Patience) -> Observation | None:
    """Tries the job once, beside others. None if it met any trouble, which may be the others' doing."""
    try:
        observation = _one_pass(job, launcher, Setbacks(job), patience)
    except (NeedsMachine, Fault):
        return None
    return None if observation is None or observation.met_a_limit else observation


def _one_pass(job: Job, launcher: Launcher, setbacks: Setbacks, patience: Patience | None) -> Observation | None:
    """A notebook that may have forgotten an import gets a kernel that has loaded no library ahead."""
    with contextlib.suppress(_LoadedTooMuch):
        return _in_a_new_kernel(job, launcher, setbacks, patience)
    return _in_a_new_kernel(job, launcher.without_imports(), setbacks, patience)


def _in_a_new_kernel(job: Job, launcher: Launcher, setbacks: Setbacks, patience: Patience | None) -> Observation | None:
    try:
        parent = parent_for(job, launcher)
        # ZeroMQ needs a selector loop, which is not the default on Windows.
        with launcher.kernel(parent.name) as kernel, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
            if kernel.extra_parts and reached_without_import(job.cells.values()).intersection(kernel.extra_parts):
                raise _LoadedTooMuch
            if not parent.replies:  # otherwise the files are there, as the given cells left them
                lay_out(job, kernel.box)
            observation = loop.run(_connect_and_run(job, parent, kernel, setbacks, patience))
    except (OSError, zmq.ZMQError) as error:
        raise Fault(name_the_limit(error.errno) or str(error)) from error
    except psutil.Error as error:
        raise Fault("The kernel was gone before its first cell.") from error
    if launcher.closed:  # we ended the kernel, which is not the notebook's doing
        raise Fault("The run was stopped.")
    return observation


async def _connect_and_run(
    job: Job, parent: Prepared, kernel: Kernel, setbacks: Setbacks, patience: Patience | None
) -> Observation | None:
    async with connect(kernel) as channels:
        return await NotebookPass(job, parent, kernel, Supervisor(channels, kernel, job, patience), setbacks).run()
