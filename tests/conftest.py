import gc
import logging
import os
import traceback
from pathlib import Path

import psutil
import pytest
from helpers import BROWSER_FLAGS, check, has_sandbox, make_course, notebook, snapshot, tool
from hypothesis import settings
from notebook_cases import everyday_course, filled_in, students_machine

from checker.judge.assertions.splitting import split
from checker.run.launcher import Launcher, Sandbox

settings.register_profile("quick", max_examples=80, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    """As in the command: what is loaded by now stays, so collecting garbage need not go through it again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHECK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PYTHONUTF8", "1")
        for name in [name for name in os.environ if name.startswith(("GITHUB_", "FORCE_COLOR", "PYTHONDONTWRITE"))]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def warm(own_environment):
    """As in `check grade`: forked and confined where the system can."""
    with Launcher(["pandas"] if has_sandbox() else [], Sandbox() if has_sandbox() else None) as launcher:
        yield launcher


@pytest.fixture(scope="session")
def cold(own_environment):
    """The path that Windows and macOS take."""
    with Launcher(cold=True) as launcher:
        yield launcher


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course")


@pytest.fixture(scope="session")
def runs_for_all(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture
def shared_runs(runs_for_all, monkeypatch):
    """Each notebook runs once for all the tests that ask for this."""
    monkeypatch.setattr("checker.teacher.grading.SAVED_RUNS", runs_for_all)


@pytest.fixture
def teacher(tmp_path, shared_runs):
    from teacher_at_work import Teacher

    return Teacher(tmp_path)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with students_machine(tmp_path_factory.mktemp("disk")) as places:
        yield places


@pytest.fixture(scope="module")
def everyday(tmp_path_factory, machine):
    return everyday_course(tmp_path_factory.mktemp("course"), machine)


@pytest.fixture
def checked(everyday, machine, tmp_path, warm):
    """Checks cells, or a file, and requires that no file was changed."""

    def result(*cells, path=None, launcher=warm):
        path = path or notebook(tmp_path / "work" / "mine.ipynb", *(filled_in(cell, machine) for cell in cells))
        folders = (tmp_path, everyday, Path(machine["DISK"]))
        before = list(map(snapshot, folders))
        outcome = check(everyday, path, launcher)
        assert list(map(snapshot, folders)) == before
        return outcome

    return result


@pytest.fixture(scope="session", autouse=True)
def logged_errors():
    """What the search for causes has logged, in any thread and in fixtures of any scope."""
    errors = []

    def note(record):
        errors.append(f"{record.getMessage()}\n{traceback.format_exc()}")
        return True

    for name in ("checker.grade.verdicts", "checker.causes.search"):
        logging.getLogger(name).addFilter(note)
    return errors


@pytest.fixture(autouse=True)
def errors_in_finding_causes_fail_the_test(logged_errors):
    """Grading only logs them, so a test that expects no cause would pass on a bug."""
    yield
    errors, logged_errors[:] = logged_errors[:], []
    assert not errors, errors[0]


@pytest.fixture(autouse=True)
def nothing_is_split_yet():
    """mutmut forks after a clean run, whose cached results would hide every fault in splitting."""
    split.cache_clear()


@pytest.fixture
def start():
    """Starts processes, and ends those that are left when the test does."""
    processes = []

    def started(command, **options):
        processes.append(psutil.Popen(list(map(str, command)), **options))
        return processes[-1]

    yield started
    for process in processes:
        if process.poll() is None:
            process.kill()
        process.wait()


@pytest.fixture
def browser():
    """Its tabs share their storage. An error in a script, or a breach of a page's policy, fails the test.

    While it is open, this thread can start no kernel.
    """
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=tool("chromium"), args=BROWSER_FLAGS)
        context, errors = chromium.new_context(), []
        context.set_default_timeout(20_000)
        context.on("weberror", lambda error: errors.append(error.error.message))
        context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        yield context
    assert errors == []
