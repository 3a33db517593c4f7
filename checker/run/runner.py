"""Runs a job. A step that takes the kernel down is left out, and the notebook runs again."""

import asyncio
import contextlib
from dataclasses import replace

import psutil
import zmq

from checker.errors import Fault
from checker.records.job import Job
from checker.records.observation import Observation
from checker.records.opening import Opening
from checker.run.channels import connect
from checker.run.launcher import Kernel, Launcher
from checker.run.notebook_pass import NeedsPlainKernel, NotebookPass
from checker.run.parents import Prepared, parent_for
from checker.run.setbacks import Setbacks
from checker.run.sharing import NeedsMachine, Patience
from checker.run.supervisor import Supervisor
from checker.run.system_limits import name_the_limit
from checker.run.workspace import lay_out
from checker.syntax.modules import reached_without_import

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
