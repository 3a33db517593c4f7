"""What the cells of real notebooks do, in real kernels."""

import pytest
from helpers import CATALOGUE, RIGHT, answers, check, job_of, make_course, named, notebook, said
from notebook_cases import FULL_MARKS, MISTAKES

from checker.errors import Unusable
from checker.run.runner import run


@pytest.mark.parametrize(("cells", "note"), **named(FULL_MARKS))
def test_right_answers_count_whatever_else_happens(checked, cells, note):
    result = checked(*cells)
    assert result.score == 2, said(result)
    assert note in " ".join(result.notes) if note else result.notes == ()


@pytest.mark.parametrize(("cells", "status", "words"), **named(MISTAKES))
def test_the_cause_is_named(checked, cells, status, words):
    result = checked(*cells)
    assert answers(result)["total"].status == status
    assert words in said(result)


@pytest.mark.slow
def test_a_cold_kernel_that_dies_twice_costs_no_other_cell(checked, cold):
    cells, note = FULL_MARKS["dies twice"]
    result = checked(*cells, launcher=cold)
    assert result.score == 2 and note in " ".join(result.notes)


def test_a_notebook_may_turn_warnings_into_errors(warm):
    observation = run(job_of("import warnings\nwarnings.simplefilter('error')", "x = 1\nx", asking=["x"]), warm)
    assert (observation.failures, observation.readings["x"].value) == ({}, 1)


def test_plots_open_no_window_and_behave_as_in_jupyter(tmp_path, warm):
    course = make_course(tmp_path, CATALOGUE.replace("cell_seconds: 3", "cell_seconds: 60"))
    plot = "%matplotlib tk\nimport matplotlib.pyplot as plt\nplt.switch_backend('TkAgg')\nplt.plot([1])\nplt.show()"
    path = notebook(tmp_path / "a.ipynb", plot, "plt.plot([2])", "assert not plt.get_fignums()", *RIGHT)
    result = check(course, path, warm)
    assert (result.score, result.notes) == (2, ())


@pytest.mark.slow
def test_a_notebook_that_dirties_all_it_can_leaves_no_trace(course, tmp_path, warm):
    dirty = """
        import builtins, os, random, signal, sys, tempfile, numpy, pandas
        builtins.left = pandas.left = sys.modules["left"] = os.environ["LEFT"] = "x"
        random.seed(1), numpy.random.seed(1), os.umask(0o777), signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for folder in (".", "..", tempfile.gettempdir(), os.environ["TMPDIR"] + "/../home"):
            os.mkdir(folder + "/left")
        os.umask(0)
        system = sys.modules[os.name]
        for _ in range(1200 if os.name == "posix" else 5):
            system.mkdir("deep"), system.chdir("deep")
    """
    clean = """
        import builtins, glob, os, random, sys, numpy, pandas
        assert not {"left"} & {*dir(builtins), *dir(pandas), *sys.modules} and "LEFT" not in os.environ
        assert not glob.glob("../**/left", recursive=True) and not os.path.exists("deep") and os.umask(0) != 0o777
        assert len(In) == 2 and random.random() != random.Random(1).random()
    """
    assert check(course, notebook(tmp_path / "a.ipynb", *RIGHT, dirty), warm).notes == ()
    assert check(course, notebook(tmp_path / "b.ipynb", clean, *RIGHT), warm).notes == ()


def test_two_exercises_cannot_ask_for_a_variable_that_the_reference_sets_twice(tmp_path, warm):
    text = "exercises:\n- {id: 1, notebook: lab.ipynb, answers: [x]}\n- {id: 2, notebook: lab.ipynb, answers: [x]}"
    with pytest.raises(Unusable, match=r"yaml:3: Exercises 1 and 2 need different values of x"):
        check(make_course(tmp_path, text, ["x = 1", "x = 2"]), notebook(tmp_path / "a.ipynb", "x = 2"), warm)
