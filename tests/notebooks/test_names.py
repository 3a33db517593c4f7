import pytest

from checker.notebooks.names import alters, names_read_first, needed_imports, settings
from checker.notebooks.parsing import parse


def test_only_global_names_count_as_set():
    assert list(settings("import os.path\ndef f(a):\n    b = a\nxs = [c for c in 'ab']")) == ["os", "f", "xs"]


@pytest.mark.parametrize(
    ("code", "is_altered"),
    [("xs[0].total = 1", True), ("xs.sort()", True), ("ys = sorted(xs)", False), ("def f():\n    xs.sort()", False)],
)
def test_a_name_is_altered_by_assigning_into_it_or_by_calling_its_method(code, is_altered):
    assert alters(code, ["xs"]) == is_altered


def test_a_name_that_is_set_before_it_is_read_is_not_taken_from_earlier_code():
    assert names_read_first(parse("a = b\ntotal += a").body) == ["b", "total"]


def test_an_import_under_try_is_not_needed():
    assert needed_imports("import os.path\ntry:\n    import rich\nexcept ImportError:\n    pass") == {"os"}
