import os

import pytest
from helpers import has_sandbox, make_course
from hypothesis import settings

from checker.run.launcher import Launcher, Sandbox

settings.register_profile("quick", max_examples=80, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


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
