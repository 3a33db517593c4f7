"""Which software a run would use."""

import subprocess
import sys

from checker.run import software
from checker.run.software import Software, differences


def test_a_library_comes_with_all_that_it_always_needs():
    versions = Software().versions(["sklearn.metrics", "json", "absent_library"])
    assert {"Python", "check", "scikit-learn", "scipy", "numpy"} <= versions.keys()
    assert "pytest" not in versions


def test_each_difference_is_a_phrase():
    assert differences({"a": "1", "b": "2"}, {"b": "2", "c": "3"}) == [
        "a is not installed there and 1 here",
        "c is 3 there and not installed here",
    ]


def test_the_digest_of_our_code_covers_each_package_that_a_run_loads():
    code = "import sys, checker.kernel.kernel, checker.run.pool\nprint(*(n for n, m in sys.modules.items() if hasattr(m, '__path__')))"
    packages = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name for name in packages if name.startswith("checker.") and name.count(".") == 1}
    assert ours == {package.__name__ for package in software._PACKAGES_IN_A_RUN}
