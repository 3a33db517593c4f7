"""Has pytest run test functions and classes that lie in no file. It is slow to load, so import it only for that."""

import os
import types
from collections.abc import Mapping
from unittest import mock

import pytest

# Without "skipping", the marks `skip` and `xfail` do nothing, and such a test runs like any other.
_PLUGINS_OFF = ("skipping", "cacheprovider", "stepwise", "faulthandler", "unraisableexception", "threadexception")
_OPTIONS = ("--exitfirst", "--capture=sys", "--assert=plain", "--tb=no", "--noconftest", "-c", os.devnull)
_OWN_SETTINGS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


def run_with_pytest(definitions: Mapping[str, object]) -> None:
    """Runs these tests with these fixtures, and raises the first error. A test that skips itself raises one too."""
    plugin = _Plugin(definitions)
    options = [*_OPTIONS, "--rootdir=.", *(f"-pno:{name}" for name in _PLUGINS_OFF)]
    with mock.patch.dict(os.environ, _OWN_SETTINGS):
        outcome = pytest.main(options, plugins=[plugin])
    if plugin.errors:
        raise plugin.errors[0]
    if outcome != pytest.ExitCode.OK:
        raise pytest.UsageError


class _Plugin:
    """Gives pytest its tests, and keeps the errors that it would only print."""

    def __init__(self, definitions: Mapping[str, object]) -> None:
        self._definitions = definitions
        self.errors: list[BaseException] = []

    def pytest_collection(self, session: pytest.Session) -> bool:
        module = types.ModuleType("test")
        vars(module).update(self._definitions)
        collector = pytest.Module.from_parent(session, path=session.path / "test.py")
        collector.obj = module
        session.items = list(session.genitems(collector))
        session.testscollected = len(session.items)
        return True

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo:
            self.errors.append(call.excinfo.value)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.errors.append(excinfo.value)
