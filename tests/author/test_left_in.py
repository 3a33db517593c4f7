import json

import pytest
from helpers import document, make_course, markdown, named, notebook, write, zipped

from checker.author.left_in import left_in_release
from checker.catalogue.course import open_course
from checker.catalogue.key import Expected, Key

CATALOGUE = """
    exercises:
      - id: 1
        notebook: lab.ipynb
        task: Why is the mean higher than the median?
        answers:
          - mean
          - {name: why, review: One wet day pulls the mean up and leaves the median alone.}
          - {name: twice(31337), hidden: true}
          - {name: t, hidden: true, test: assert mean + 4711 > 4712}
"""
KEY = Key(answers={"1": {"mean": Expected(value=10.6667)}})
LOAD = "numbers = [int(line) for line in open('data/numbers.txt')]"
MEAN = "mean = sum(numbers) / len(numbers)"
WHY = "why = 'A single large number weighs on the sum but not on the middle.'"


def solution(*lines):
    return "\n".join(["### BEGIN SOLUTION", *lines, "### END SOLUTION"])


def given(cell):
    return (cell if isinstance(cell, dict) else {"source": cell}) | {"metadata": {"tags": ["given"]}}


def problems(folder, *below, catalogue=CATALOGUE):
    course = make_course(folder, catalogue, [LOAD, solution(WHY), solution(LOAD, MEAN), *below])
    return list(left_in_release(open_course(course), "lab.ipynb", KEY))


LEFT_IN = {
    "another marker": (["# BEGIN ANSWER\nlow = min(numbers)\n# END ANSWER"], "`# BEGIN ANSWER` / `low = min(numbers)`"),
    "a marker in words": (["# solution starts here\nlow = min(numbers)\n# solution ends here"], "here` / `low = min(numbers)`."),
    "the value in a comment": (["# should be 10.67\nprint(mean)"], "the value of an answer"),
    "the value in a cell of comments": (["# 10.67 is right"], "the value of an answer"),
    "a misspelt marker": (["### BEGIN SOLUTON\nlow = 7\n### END SOLUTON"], "`low = 7`"),
    "one at the end of a line": (["low = min(numbers)  # SOLUTON"], "`low = min(numbers) # SOLUTON`"),
    "one in Markdown": ([markdown("<!-- START ANSWER -->\nIt rains.\n<!-- END ANSWER -->")], "`It rains.`"),
    "a label": ([markdown("Is it wet?\n\n**Answer:** Very.")], "`**Answer:** Very.`"),
    "the solution in a comment": ([f"# {MEAN}"], "the solution's code"),
    "the solution under another name": (['average = sum(numbers)/len(numbers)'], "the solution's code"),
    "the solution in Markdown": ([markdown(f"```\n{MEAN}\n```")], "the solution's code"),
    "another solution in a comment": (["# mean = statistics.mean(numbers)"], "a solution in a comment"),
    "the value in Markdown": ([markdown("So the mean is 10.67, as you can see.")], "the value of an answer"),
    "the solution's words": ([markdown("# End\n\nA single large number weighs on the sum, but not on the middle")], "words of a model"),
    "the rubric's words": ([markdown("# End\n\nOne wet day pulls the mean up, and leaves the median.")], "words of a rubric"),
    "a reply in the next cell": ([markdown("## 2\nIs it a dry month?"), markdown("It is wetter than most.")], "`It is wetter than most.`"),
    "a reply in the same cell": ([markdown("## 2\nWhy is it wet?\n\nThe wind comes from the sea.")], "`The wind comes from the sea.`"),
    "a hidden call": (["twice(31337)"], "a hidden call"),
    "a hidden test": (["assert mean + 4711 > 4712"], "a hidden test"),
}  # fmt: skip
HARMLESS = [
    LOAD,
    "print(mean)  # the mean of the numbers",
    "# BEGIN ANSWER\nlow = ...\n# END ANSWER",
    "# mean = ...",
    "# solution starts here\nlow = ...\n# solution ends here\nprint(low)",
    "# Solution starts here",
    "width = 10.67  # 10.67 inches",
    "x = solve(a)  # solution of the system",
    markdown("**Answer:** *Type your answer here.*"),
    markdown("Say why one wet day pulls the mean up and leaves the median alone."),
    markdown("Is it a dry month?"),
    markdown("Hint: the table has a row for each day."),
    markdown("The data come from a garden in Leeds."),
]


@pytest.mark.parametrize(("cells", "said"), **named(LEFT_IN))
def test_what_is_left_in_is_shown_unless_it_is_given(tmp_path, cells, said):
    [problem] = problems(tmp_path, *cells)
    assert said in problem and f"In reference/lab.ipynb that is cell {3 + len(cells)}" in problem
    assert problems(tmp_path, *map(given, cells)) == []


def test_set_up_tasks_and_placeholders_are_no_solution(tmp_path):
    assert problems(tmp_path, *HARMLESS) == []


@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        ('print(rain["mm"].sum())', True),
        ("print(f'{rain.mm.sum():.1f} mm')", True),
        ("rain.mm.sum()", True),
        ("print(rain.mm.max())", False),
        ("shares = rain.mm / rain.mm.sum()", False),
    ],
)
def test_given_code_may_not_show_what_the_solution_works_out(tmp_path, code, is_found):
    course = make_course(tmp_path, CATALOGUE, [solution(WHY), solution("mean = rain.mm.sum()"), code])
    assert bool(list(left_in_release(open_course(course), "lab.ipynb", KEY))) is is_found


@pytest.mark.parametrize(
    ("task", "is_found"),
    [
        (f"Use `{MEAN}`.", True),
        (f"Use `{MEAN}`. <!-- check: given -->", False),
        ("Write `mean = ...` with `sum(numbers)` and `len(numbers)`.", False),
        ("It is like `mean = sum(xs) / 2`.", False),
    ],
)
def test_a_task_may_not_hold_the_solutions_line(tmp_path, task, is_found):
    catalogue = CATALOGUE.replace("Why is the mean higher than the median?", json.dumps(task))
    assert ["the task has" in problem for problem in problems(tmp_path, catalogue=catalogue)] == [True] * is_found


def test_a_remark_on_a_result_may_be_a_written_answer_that_has_no_marker(tmp_path):
    remark = markdown("The one wet day matters most.")
    without_question = CATALOGUE.replace("task:", "title:").replace("?", "")
    assert problems(tmp_path, remark, catalogue=without_question) == []
    with_text = without_question + "      - {id: 2, notebook: lab.ipynb, answers: [{name: reason, cell: text}]}"
    [problem] = problems(tmp_path, remark, catalogue=with_text)
    assert "model answer" in problem


def test_an_edited_starter_may_keep_the_outputs_of_its_set_up_only(tmp_path):
    def showing(code, text):
        return {"source": code, "outputs": [{"output_type": "stream", "name": "stdout", "text": [text]}]}

    notebook(
        tmp_path / "exercises" / "lab.ipynb", showing(LOAD, "3 rows"), "mean = ...", showing("print(mean)", "10.6")
    )
    [problem] = problems(tmp_path)
    assert "saved output" in problem and "cell 3: `10.6`" in problem


FILES = {
    "data/solved.ipynb": document(MEAN),
    "data/solved.ipynb.bak": document(solution("x = 1")),
    "data/solved.html": f"<pre>{MEAN.replace('sum', '<b>sum</b>')}</pre>",
    "data/all.zip": zipped({"lab/solved.py": MEAN}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_solution_among_the_released_files_is_found(tmp_path, name):
    write(tmp_path / name, FILES[name])
    write(tmp_path / "data" / "tools.py", LOAD)
    write(tmp_path / "data" / "meant.py", f"{MEAN}  # check: given")
    [problem] = problems(tmp_path)
    assert problem.startswith(name)
    assert problems(tmp_path, catalogue=CATALOGUE + f"    hidden_files: {json.dumps([name])}") == []
