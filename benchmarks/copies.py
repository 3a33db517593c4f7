"""Plants disguised copies among real programs, and counts the pairs that we and copydetect report.

    python benchmarks/copies.py PEERS_FOLDER REFACTORY_FOLDER

Each made-up student hands in one real program for each of the five questions, of which no two students have the same.
A planted student has their own programs too, but for one long one that is a disguised copy of another student's.
"""

import ast
import json
import random
import subprocess
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

from checker.notebooks.cells import Cell
from checker.notebooks.parsing import try_parse
from checker.teacher.shared_code import own_code_in, shared_code

STUDENTS, PLANTED, LONG = 100, 20, 12  # the last is in lines
PEER = """
import copydetect, json, sys
folder, threshold = sys.argv[1], float(sys.argv[2])
detector = copydetect.CopyDetector(test_dirs=[folder], extensions=["py"], display_t=threshold, silent=True)
detector.run()
print(json.dumps([entry[2:4] for entry in detector.get_copied_code_list()]))
"""


def disguised(code, dice):
    """Renamed, with independent lines exchanged, and padded."""
    tree = ast.parse(code)
    nodes = list(ast.walk(tree))
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    new = {
        name: f"item_{number}"
        for number, name in enumerate(sorted(own | {n.arg for n in nodes if isinstance(n, ast.arg)}))
    }
    for node in nodes:
        for field in ("id", "arg") if isinstance(node, ast.Name | ast.arg) else ():
            if hasattr(node, field):
                setattr(node, field, new.get(getattr(node, field), getattr(node, field)))
        if isinstance(node, ast.FunctionDef | ast.For | ast.While):
            rearrange(node.body, dice)
    dice.shuffle(tree.body)
    return f"# My own solution\n{ast.unparse(tree)}"


def rearrange(lines, dice):
    if len(lines) > 1 and all(isinstance(line, ast.Assign) for line in lines[:2]):
        lines[:2] = lines[1::-1]
    padding = dice.choice(["print('here')", "spare = 0", "steps = [1, 2]", "pass", "check = len('abc') + 1"])
    lines.insert(dice.randrange(len(lines)), ast.parse(padding).body[0])


def made_up_class(folder, size, dice):
    students = [[] for _ in range(size)]
    for question in sorted(folder.glob("question_*")):
        programs = [path.read_text() for path in sorted(question.glob("code/correct/*.py"))]
        programs = sorted({ast.unparse(tree) for tree in map(try_parse, programs) if tree})
        dice.shuffle(programs)
        for number, cells in enumerate(students):
            cells.append(programs[number % len(programs)])
    return students


def planted_in(students, dice):
    pairs = {(2 * n, 2 * n + 1) for n in range(PLANTED)}
    for source, copier in sorted(pairs):
        long = [n for n, code in enumerate(students[source]) if code.count("\n") + 1 >= LONG]
        cell = dice.choice(long or [max(range(5), key=lambda n: len(students[source][n]))])
        students[copier][cell] = disguised(students[source][cell], dice)
    return pairs


def ours(students):
    cells = [[Cell(number=n, source=code) for n, code in enumerate(codes, 1)] for codes in students]
    groups = shared_code({number: own_code_in("a", own, frozenset()) for number, own in enumerate(cells)})
    return {pair for group in groups for pair in combinations(sorted(group.students), 2)}


def theirs(students, python, threshold):
    """It gets each program as a file of its own, as one long file would hide a single copy."""
    pairs = set()
    for question in range(5):
        with tempfile.TemporaryDirectory() as folder:
            for number, cells in enumerate(students):
                Path(folder, f"{number}.py").write_text(cells[question])
            done = subprocess.run([python, "-c", PEER, folder, str(threshold)], capture_output=True, check=True)
            pairs |= {tuple(sorted(int(Path(name).stem) for name in pair)) for pair in json.loads(done.stdout)}
    return pairs


def main(peers, folder, seed=2):
    dice = random.Random(int(seed))
    students = made_up_class(Path(folder), STUDENTS, dice)
    planted = planted_in(students, dice)
    found = {"check": ours(students)}
    found |= {f"copydetect at {t}": theirs(students, Path(peers, "bin", "python"), t) for t in (0.33, 0.6, 0.9)}
    for tool, pairs in found.items():
        print(f"{tool:20} {len(pairs & planted)} of {PLANTED} planted pairs, and {len(pairs - planted)} others")
    students, start = made_up_class(Path(folder), 1000, dice), time.perf_counter()
    ours(students)
    print(f"1,000 students: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
