"""The limits that the machine puts on the grader, as opposed to those that the course puts on a notebook."""

import contextlib
import errno
import os
import sys
import tempfile

from checker.guest import MAX_FILE_BYTES, MAX_OPEN_FILES

_OPEN_FILES_FOR_GRADER = 16
_OPEN_FILES_FOR_EACH_JOB = 16


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def jobs_that_fit(wanted: int) -> int:
    """How many notebooks can run at once, with the files that this process may have open."""
    needed = _OPEN_FILES_FOR_GRADER + wanted * _OPEN_FILES_FOR_EACH_JOB
    allowed = _allow_open_files(needed)
    return max(1, min(wanted, (allowed - _OPEN_FILES_FOR_GRADER) // _OPEN_FILES_FOR_EACH_JOB))


def name_the_limit(code: int | None) -> str | None:
    """For an error number that means a limit of this machine, a sentence that names it."""
    if code in (errno.ENOSPC, errno.EDQUOT):
        return f"The temporary folder, {tempfile.gettempdir()}, is full. Make room there, or set TMPDIR to another."
    if code == errno.ENFILE:
        return "This machine has too many files open."
    # Where the machine allows as much as the sandbox does, it is the notebook that went too far.
    if code == errno.EMFILE and (files := _limit("RLIMIT_NOFILE")) < MAX_OPEN_FILES:
        return f"This machine allows only {files} open files. Raise that limit with `ulimit -n`."
    if code == errno.EFBIG and (size := _limit("RLIMIT_FSIZE")) < MAX_FILE_BYTES:
        return f"This machine allows no file larger than {size / 2**20:.3g} MB. Raise that limit with `ulimit -f`."
    return None


def _limit(name: str) -> int:
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    soft, _ = resource.getrlimit(getattr(resource, name))
    return sys.maxsize if soft == resource.RLIM_INFINITY else soft


def _allow_open_files(needed: int) -> int:
    """Raises the limit toward `needed`, as far as a process may. Returns the limit."""
    if sys.platform != "win32" and _limit("RLIMIT_NOFILE") < needed:
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            highest = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (highest, hard))
    return _limit("RLIMIT_NOFILE")
