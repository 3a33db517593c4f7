"""Runs a job. A step that takes the kernel down is left out, and the notebook runs again."""

import asyncio

import psutil

from checker.errors import Fault
from checker.records.job import Job
from checker.records.observation import Observation
from checker.run.channels import connect
from checker.run.launcher import Kernel, Launcher
from checker.run.meter import Meter
from checker.run.notebook_pass import NotebookPass
from checker.run.setbacks import Setbacks
from checker.run.supervisor import Supervisor
from checker.run.workspace import lay_out

START_TRIES = 3


def run(job: Job, launcher: Launcher) -> Observation:
    """Raises a Fault if no kernel can be had."""
    setbacks = Setbacks(job)
    failed_starts = 0
    while True:
        try:
            observation = _one_pass(job, launcher, setbacks)
        except (Fault, OSError, psutil.Error) as error:
            failed_starts += 1
            if failed_starts == START_TRIES or launcher.closed:
                raise Fault(str(error)) from error
            continue
        if launcher.closed:  # we ended the kernel, which is not the notebook's doing
            raise Fault("The run was stopped.")
        if observation is not None:
            return observation


def _one_pass(job: Job, launcher: Launcher, setbacks: Setbacks) -> Observation | None:
    # ZeroMQ needs a selector loop, which is not the default on Windows.
    with launcher.kernel() as kernel, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop:
        lay_out(job, kernel.box)
        return loop.run(_connect_and_run(job, kernel, setbacks))


async def _connect_and_run(job: Job, kernel: Kernel, setbacks: Setbacks) -> Observation | None:
    async with connect(kernel) as channels:
        supervisor = Supervisor(channels, Meter(kernel, job.limits.memory_mb))
        return await NotebookPass(job, kernel, supervisor, setbacks).run()
