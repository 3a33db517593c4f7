"""After any edits, runs, saves, deletions and restarts, `check(4)` agrees with `check all` or says why not."""

import random
import re

import pytest
from helpers import LOAD, answers, check, make_course

pytestmark = pytest.mark.slow
SEEDS = (0, 3, 5, 57, 65, 69, 81)  # each has shown a fault
CATALOGUE = "exercises: [{id: 4, notebook: lab.ipynb, answers: [total]}]"

ADDING = "def add(n):\n    numbers.append(n)\nadd(100)"

# What a student may write in each cell. The first of each makes the solution.
VERSIONS = {
    "load": [LOAD, f"{LOAD}\nprint(numbers)", f"{LOAD}[1:]"],
    "limit": ["limit = 10", "limit = 7", "limit = 10  # at least", "limits = 10"],
    "test": ["def is_large(n):\n    return n >= limit", "def is_large(n):\n    return n > limit", "is_large = bool"],
    "more": ["numbers.append(100)", "numbers.append(1000)", "numbers = [*numbers, 100]", "pass", ADDING],
    "total": [
        "large = [n for n in numbers if is_large(n)]\ntotal = sum(large)",
        "total = sum(n for n in numbers if is_large(n))",
        "total = sum(large)",
        "totl = sum(n for n in numbers if is_large(n))",
        "total = ...",
        "total = sum(numbers) / 0",
        "total = sum(numbers",
        "total = 0\nfor n in numbers:\n    if is_large(n):\n        total += n",
    ],
}
ADDED = [
    "total += 1",
    "total = 125",
    "limit = 10",
    "limit = 15",
    "large = numbers[:2]",
    "numbers.pop()",
    "print(total)",
]
SOLUTION = {id: versions[0] for id, versions in VERSIONS.items()}
WHY_NOT = re.compile(
    r"changed and not run|has not run yet|ran before|is left over|still has its old value|last saved before"
    r"|ran other code|Restart the kernel|Run the cells above"
)


def do_something(book, chance):
    id = chance.choice(list(book.cells))
    action = chance.choices(["edit", "run", "save", "add", "move", "delete", "restart", "run all"], [8, 10, 4, 2, 1, 1, 1, 2])[0]  # fmt: skip
    if action == "edit":
        versions = VERSIONS.get(id, ADDED)
        book.cells[id] = chance.choice([versions[0], chance.choice(versions)])
    elif action == "add":
        id = f"new-{chance.getrandbits(32)}"
        book.add(id, chance.choice(ADDED), chance.randint(0, len(book.cells)))
    elif action == "move":
        book.add(id, book.cells.pop(id), chance.randint(0, len(book.cells)))
    elif action == "delete" and len(book.cells) > 4:
        book.delete(id)
    elif action == "save":
        book.save()
    elif action == "restart":
        book.restart(set_up=chance.random() < 0.7)
    elif action == "run all":
        book.run(*book.cells)
    if action == "run" or (action in ("edit", "add") and chance.random() < 0.7):
        book.run(id)
    print(action, id, repr(book.cells.get(id)), book.ran.get(id) == book.cells.get(id))


def agree(live, from_the_top):
    """Both pass or neither does, and they tell of no two different values."""
    values = set(re.findall(r"(?:total is|changed it to) (\d+)", live + from_the_top))
    return live.startswith("Check passed") == from_the_top.startswith("Check passed") and len(values) < 2


def require_truth(said, book):
    for count in re.findall(r"cell (\d+) was changed and not run", said):
        id = book.counts[int(count)]
        assert book.saved.get(id) != book.ran[id]
    for number in re.findall(r"cell (\d+) from the top, with .* has not run yet", said):
        id = list(book.saved)[int(number) - 1]
        assert id not in book.ran or (book.ids == "own" and book.saved[id] != book.ran[id])  # then it goes by the code
    for count in re.findall(r"last saved before you \w+ cell (\d+)", said):
        id = book.counts[int(count)]
        assert book.saved.get(id) != book.ran[id]
    for user, name in re.findall(r"cell (\d+)(?:, line \d+)? uses (\w+) before", said):
        above = list(book.saved.values())[: list(book.saved).index(book.counts[int(user)])]
        assert not any(re.search(rf"^(def {name}\(|{name} = )", code, re.M) for code in above)


@pytest.mark.parametrize("ids", ["saved", "own"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_live_check_agrees_with_the_saved_file_or_says_why_not(editor, warm, tmp_path, seed, ids):
    """The steps are printed, so a failure shows them."""
    chance, course = random.Random(f"{seed} {ids}"), make_course(tmp_path, CATALOGUE, SOLUTION.values())
    book = editor(course / "exercises" / "lab.ipynb", SOLUTION, ids)
    book.run(*book.cells)

    def live():
        said = book.ask("check(4)")
        print(said)
        require_truth(said, book)
        return said

    def from_the_top():
        said = answers(check(course, book.file, warm))["total"].message
        print("From the top:", said, book.saved)
        return said

    for _ in range(6):
        for _ in range(chance.randint(1, 4)):
            do_something(book, chance)
        if chance.random() < 0.7:
            print("save")
            book.save()
        said = live()
        assert WHY_NOT.search(said) or agree(said, from_the_top())

        # To do as it says comes to an end.
        for _ in range(2 * len(book.cells)):
            if again := re.search(r"Run cell (\d+) again", said):
                id = book.counts[int(again[1])]
                book.run(id) if id in book.cells else book.save()
                said = live()
        assert "Run cell" not in said

    # A check that always gave a reason would have passed so far.
    book.save()
    book.restart()
    book.run(*book.cells)
    said = live()
    assert agree(said, from_the_top())
    assert not WHY_NOT.search(said.replace("Run the cells above", ""))
