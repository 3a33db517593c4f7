"""Runs a job. A cell that takes the kernel down is left out, and the notebook runs again."""

import asyncio
import time

import psutil

from checker.errors import Fault
from checker.records.run import Failure, Job, Observation, Reading
from checker.run.launcher import Kernel, Launcher
from checker.run.layout import lay_out
from checker.run.session import KernelLost, Report, Session, connect
from checker.syntax.names import roots

START_TRIES = 3
MAX_RERUNS = 3
MAX_HISTORY = 20
MIN_READ_SECONDS = 2.0  # each answer may be read even when the notebook has used up its time
_NAMES = "..."  # the step that reads all plain names


def run(job: Job, launcher: Launcher) -> Observation:
    state = _Run(job)
    failed_starts = 0
    while True:
        try:
            # ZeroMQ needs a selector loop, which is not the default on Windows.
            with launcher.kernel() as kernel, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
                lay_out(job, kernel.box)
                finished = loop.run(state.attempt(kernel))
        except (Fault, OSError, psutil.Error) as error:
            failed_starts += 1
            if failed_starts == START_TRIES or launcher.closed:
                raise Fault(str(error)) from error
            continue
        if launcher.closed:  # we ended the kernel, which is not the notebook's doing
            raise Fault("The run was stopped.")
        if finished:
            return state.observation(kernel)


class _Run:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.names = [expression for expression in job.expressions if expression.isidentifier()]
        self.fatal: dict[int | str, Failure] = {}  # by cell or by expression
        self.lost_seconds = 0.0
        self.losses = 0
        self.modules: tuple[str, ...] = ()

    async def attempt(self, kernel: Kernel) -> bool:
        """Run from the top. False if the kernel was lost and another try is due."""
        self.readings: dict[str, Reading] = {}
        self.history: dict[str, list[Reading]] = {}
        self.reports: dict[int, Report] = {}
        async with connect(kernel, self.job.memory_mb) as session:
            try:
                await session.ask(60, watch=self.names, modules=self.job.lists_modules)
            except KernelLost as lost:
                raise Fault(f"The kernel failed before the first cell ({lost.failure.cause}).") from None
            self.deadline = time.monotonic() + self.job.notebook_seconds - self.lost_seconds
            try:
                await self._run_cells(session)
                await self._read_answers(session)
                if self.job.lists_modules and not self.losses:
                    self.modules = (await session.ask(MIN_READ_SECONDS, modules=True)).modules
            except KernelLost as lost:
                self._blame(lost.failure)
                return self.losses > MAX_RERUNS + 1
        return True

    def _begin(self, step: int | str) -> float:
        self.step, self.began = step, time.monotonic()
        return min(self.job.cell_seconds, self.deadline - self.began)

    def _named(self, failure: Failure) -> Failure:
        out_of_time = failure.cause == "timeout" and time.monotonic() >= self.deadline
        whole_limit = self.deadline - self.began < self.job.cell_seconds
        return failure.model_copy(update={"cause": "notebook_timeout"}) if out_of_time and whole_limit else failure

    def _blame(self, failure: Failure) -> None:
        self.losses += 1
        failure = self._named(failure)
        self.fatal[self.step] = failure
        if isinstance(self.step, str):  # the function's other calls would most likely do the same
            function = roots(self.step)[:1]
            self.fatal |= {e: failure for e in self.job.expressions if e not in self.names and roots(e)[:1] == function}
        elif self.losses > MAX_RERUNS or failure.cause == "notebook_timeout":
            later = [number for number, _ in self.job.cells if number > self.step]
            self.fatal = {**dict.fromkeys(later, Failure(cause="not_run")), **self.fatal}
        else:
            self.lost_seconds += time.monotonic() - self.began

    async def _run_cells(self, session: Session) -> None:
        for number, code in self.job.cells:
            if number in self.fatal:
                continue
            if (seconds := self._begin(number)) <= 0:
                told = any(r.failure and r.failure.cause == "notebook_timeout" for r in self.reports.values())
                self.reports[number] = Report(failure=Failure(cause="not_run" if told else "notebook_timeout"))
                continue
            report = await session.execute(code, seconds)
            failure = report.failure and self._named(report.failure)
            self.reports[number] = Report(failure=failure, skipped=report.skipped)
            for name in report.readings.keys() & self.names:
                versions = self.history.setdefault(name, [])
                versions.append(Reading(value=report.readings[name].value, cell=number))
                del versions[:-MAX_HISTORY]

    async def _read_answers(self, session: Session) -> None:
        # Names come first and together, because a call may alter them.
        if _NAMES in self.fatal:
            self._trust_history()
        else:
            report = await session.ask(max(self._begin(_NAMES), MIN_READ_SECONDS), read=self.names)
            self.readings = {name: report.readings[name] for name in self.names if name in report.readings}
            if report.failure:
                self._trust_history()
        for expression in self.job.expressions:
            if expression not in self.names and expression not in self.fatal:
                report = await session.ask(max(self._begin(expression), MIN_READ_SECONDS), read=[expression])
                reading = None if report.failure else report.readings.get(expression)
                self.readings[expression] = reading or Reading(failure=report.failure or Failure(cause="crash"))

    def _trust_history(self) -> None:
        self.readings = {name: versions[-1] for name, versions in self.history.items()} | self.readings

    def observation(self, kernel: Kernel) -> Observation:
        if self.losses > MAX_RERUNS + 1:
            self._trust_history()
            unread = [e for e in self.job.expressions if e not in self.names and e not in self.readings]
            self.fatal = {**dict.fromkeys(unread, Failure(cause="not_run")), **self.fatal}
        failures = {number: report.failure for number, report in self.reports.items() if report.failure}
        failures |= {step: failure for step, failure in self.fatal.items() if isinstance(step, int)}
        readings = {e: Reading(failure=self.fatal[e]) for e in self.job.expressions if e in self.fatal}
        for name, reading in self.readings.items():
            cell = self.history[name][-1].cell if name in self.history else None
            failure = reading.failure and _tidy(reading.failure, kernel)
            readings[name] = reading.model_copy(update={"cell": cell, "failure": failure})
        return Observation(
            readings=readings,
            history={name: tuple(versions) for name, versions in self.history.items()},
            failures={number: _tidy(failures[number], kernel) for number in sorted(failures)},
            skipped={number: report.skipped for number, report in self.reports.items() if report.skipped},
            isolation=tuple(kernel.isolation),
            modules=self.modules,
        )


def _tidy(failure: Failure, kernel: Kernel) -> Failure:
    """The scratch folder differs from run to run, and means nothing to the reader."""
    message = failure.message.replace(str(kernel.box / "work"), ".").replace(str(kernel.box), "..")
    return failure.model_copy(update={"message": message[:300], "type": failure.type[:100]})
