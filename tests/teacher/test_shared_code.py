"""Made-up copies, disguised as students do it."""

import random
from itertools import combinations

import pytest

from checker.notebooks.cells import Cell
from checker.notebooks.parsing import parse, statement_fingerprint
from checker.teacher.shared_code import line_fingerprint, own_code_in, shared_code

ORIGINAL = """
def streak(days, limit):
    best = run = 0
    wet = [day > limit for day in days]
    for position, is_wet in enumerate(wet):
        run = run + 1 if is_wet else 0
        if run > best and position % 7 != 6:
            best = run
    return {"best": best, "share": round(sum(wet) / len(days), 3)}
"""


RENAMED = ORIGINAL.replace("best", "top").replace('"top"', '"best"').replace("run", "n").replace("wet", "w")


DISGUISES = {
    "a comment": ORIGINAL + "# mine",
    "renamed": RENAMED,
    "reordered": RENAMED.replace("    top = n = 0\n", "").replace("    for pos", "    top = n = 0\n    for pos"),
    "padded": RENAMED.replace("        if n", "        print(n)\n        unused = 3\n        if n")
    + "x = sorted([3, 1])[0] + 7",
    "padded with work": RENAMED.replace(
        "        if n", "        spare = sorted([len('abc') + 1, 2 * 3, max(4, 5), 6 - 7])\n        if n"
    ),
}


USUAL = "total = 0\nfor number in numbers:\n    if number > 0 and number < 100:\n        total += number * 2\nshare = numbers[0] / total"


def own_work(seed, lines=6):
    dice = random.Random(seed)
    return "\n".join(
        f"v{n} = {dice.choice(['min', 'max', 'sum'])}(xs[{dice.randrange(99)}:]) {dice.choice('+-*/')} {dice.randrange(99)}"
        for n in range(lines)
    )


def groups_among(notebooks, given=()):
    """Each notebook is a list of cells, and its student is its position."""
    cells = [[Cell(number=n, source=code) for n, code in enumerate(codes, 1)] for codes in notebooks]
    groups = shared_code({student: own_code_in("lab", own, frozenset(given)) for student, own in enumerate(cells)})
    return [sorted(group.students) for group in groups]


def honest_class(size):
    return [[USUAL, own_work(n)] for n in range(size)]


@pytest.mark.parametrize("disguise", DISGUISES)
def test_one_disguised_cell_is_found_and_what_many_write_is_not(disguise):
    notebooks = honest_class(20)
    notebooks[3].append(ORIGINAL)
    notebooks[7].insert(0, DISGUISES[disguise])
    assert groups_among(notebooks) == [[3, 7]]


def test_six_who_each_disguise_one_cell_are_one_group():
    notebooks = honest_class(30)
    for student, code in enumerate([ORIGINAL, *DISGUISES.values()]):
        notebooks[student].append(code)
    assert groups_among(notebooks) == [[0, 1, 2, 3, 4, 5]]


@pytest.mark.parametrize("copiers", [1, 11])
def test_a_copy_that_is_renamed_reordered_and_cut_into_short_cells_is_found(copiers):
    notebooks = honest_class(30)
    notebooks[0] = [own_work(0, lines=8)]
    for student in range(1, copiers + 1):
        notebooks[student] = own_work(0, lines=8).replace("v", f"mine_{student}_").split("\n")[::-1]
    assert groups_among(notebooks) == [list(range(copiers + 1))]


def test_a_long_answer_of_usual_parts_counts_only_if_it_is_nearly_the_same():
    parts = [own_work(seed) for seed in range(6)]
    notebooks = [[f"{first}\n{second}"] for first, second in combinations(parts, 2)]
    assert groups_among(notebooks) == []
    assert groups_among([*notebooks, notebooks[4]]) == [[4, 15]]


def test_two_groups_with_one_student_in_common_stay_apart():
    notebooks = honest_class(20)
    notebooks[0] += [ORIGINAL, own_work(99)]
    notebooks[1].append(ORIGINAL)
    notebooks[2].append(own_work(99))
    assert sorted(groups_among(notebooks)) == [[0, 1], [0, 2]]


def test_one_statement_is_a_short_answer_however_long_and_rare():
    notebooks = honest_class(30)
    for student in (0, 1):
        notebooks[student].append(
            "top = rain[(rain.mm > 3) & (rain.town != 'York') & ~rain.day.isna()].groupby('town').mm.agg(['min', 'max'])"
            ".sort_values('max', ascending=False).round(2).head(3)"
        )
    assert groups_among(notebooks) == []


def test_what_most_of_the_class_has_is_no_evidence_however_long():
    lecture = "\n".join(map(own_work, range(100, 106)))
    assert groups_among([[lecture, own_work(n)] for n in range(6)]) == []


def test_an_answer_that_is_worked_out_inside_print_counts():
    notebooks = honest_class(20)
    for student in (0, 1):
        notebooks[student] += [f"print({line.partition(' = ')[2]})" for line in own_work(99).split("\n")]
        del notebooks[student][1]
    assert groups_among(notebooks) == [[0, 1]]


def test_the_starter_is_no_evidence_even_where_students_write_inside_its_functions():
    notebooks = [[ORIGINAL, own_work(1)], [ORIGINAL, own_work(2)]]
    assert groups_among(notebooks) and not groups_among(notebooks, {statement_fingerprint(parse(ORIGINAL).body[0])})
    stub = ORIGINAL.replace("best = run\n", "...\n")
    assert not groups_among(notebooks, map(line_fingerprint, stub.split("\n")))


def test_the_lines_that_differ_are_not_marked():
    cells = [Cell(number=1, source=ORIGINAL), Cell(number=2, source=DISGUISES["padded"])]
    original, copy = own_code_in("lab", cells, frozenset())
    assert original.lines_shared_with(copy) == {2, 3, 4, 5, 6, 7, 8, 9}
    assert copy.lines_shared_with(original) == {2, 3, 4, 5, 6, 9, 10, 11}
