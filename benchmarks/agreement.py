"""Compares our scores with those of nbgrader or otter, on one of their own assignments.

    python benchmarks/agreement.py PEERS_FOLDER WORK_FOLDER nbgrader ASSIGNMENT_FOLDER [SAMPLE_FOLDER]
    python benchmarks/agreement.py PEERS_FOLDER WORK_FOLDER otter NOTEBOOK [SAMPLE_FOLDER]

The other tool makes its own handout. The submissions are that handout untouched, solved, and solved with one made-up
fault each, and any real ones in SAMPLE_FOLDER. PEERS_FOLDER is an environment with both tools and the assignment's
libraries. Their scores are kept in WORK_FOLDER, so that a second run repeats only ours.
"""

import ast
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from pathlib import Path

import nbformat
import yaml

from checker.notebooks import markers
from checker.notebooks.markers import without, without_lines_ending_in

BROKEN = int(os.environ.get("BROKEN", "20"))
OTHER_OPERATOR = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.FloorDiv, ast.Pow: ast.Mult}
OTHER_COMPARISON = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq}
SCORES_OF_NBGRADER = """
    SELECT a.student_id, c.name, g.auto_score FROM grade g JOIN base_cell c ON g.cell_id = c.id
    JOIN grade_cells k ON k.id = c.id JOIN submitted_notebook n ON g.notebook_id = n.id
    JOIN submitted_assignment a ON n.assignment_id = a.id WHERE g.auto_score IS NOT NULL
"""


def run(peers, folder, *command):
    environment = os.environ | {"PATH": f"{peers / 'bin'}{os.pathsep}{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        print(f"{' '.join(map(str, command))} failed: {done.stderr[-600:]}")


def with_one_fault(code, chance):
    """None if the code offers nothing to change."""
    try:
        tree = ast.parse(code)
    except SyntaxError:
        return None
    nodes = list(ast.walk(tree))
    chance.shuffle(nodes)
    return ast.unparse(ast.fix_missing_locations(tree)) if any(spoil(node, chance) for node in nodes) else None


def spoil(node, chance):
    match node:
        case ast.BinOp(op=operator) if type(operator) in OTHER_OPERATOR:
            node.op = OTHER_OPERATOR[type(operator)]()
        case ast.Compare(ops=[operator]) if type(operator) in OTHER_COMPARISON:
            node.ops = [OTHER_COMPARISON[type(operator)]()]
        case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
            node.value = number + 1
        case ast.Return(ast.expr() as value) | ast.Assign(value=value):
            wrapper = chance.choice(["str", "print", "tuple", "float", "list"])
            node.value = ast.Call(ast.Name(wrapper, ast.Load()), [value], [])
        case _:
            return False
    return True


def made_up_submissions(handouts, solutions):
    """`solutions` has the code for each answer cell, by its notebook and position. Yields each student's notebooks."""
    chance = random.Random(1)
    students = {"untouched": {}, "solved": solutions}
    for _ in range(BROKEN * 10):
        place = chance.choice(sorted(solutions))
        broken = with_one_fault(solutions[place], chance)
        if broken and len(students) < BROKEN + 2:
            students[f"broken{len(students) - 1}"] = solutions | {place: broken}
    for student, cells in students.items():
        notebooks = {path.name: nbformat.read(path, 4) for path in handouts}
        for (name, position), code in cells.items():
            notebooks[name].cells[position].source = code
        yield student, notebooks


def solved(source):
    return without_lines_ending_in("IGNORE|SEED", without("PROMPT", markers.unmarked(source)))


def by_nbgrader(peers, work, assignment, samples):
    """The score of each test cell."""
    source = shutil.copytree(assignment, work / "source" / "a")
    for tests in assignment.parents[1].glob("autotests.yml"):
        shutil.copy(tests, work)
    (work / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'c'\nc.ExecutePreprocessor.timeout = 30\n")
    run(peers, work, "nbgrader", "update", "source")
    for path in source.glob("*.ipynb"):
        notebook = nbformat.read(path, 4)
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, path)
    run(peers, work, "nbgrader", "generate_assignment", "a")
    handouts = sorted((work / "release" / "a").glob("*.ipynb"))
    solutions = {
        (path.name, position): solved(cell.source)
        for path in handouts
        for position, cell in enumerate(nbformat.read(source / path.name, 4).cells)
        if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution")
    }
    for student, notebooks in made_up_submissions(handouts, solutions):
        folder = shutil.copytree(work / "release" / "a", work / "submitted" / student / "a")
        for name, notebook in notebooks.items():
            nbformat.write(notebook, folder / name)
    for sample in samples:
        shutil.copytree(next(sample.iterdir()), work / "submitted" / sample.name / "a")
    run(peers, work, "nbgrader", "autograde", "a")
    rows = sqlite3.connect(work / "gradebook.db").execute(SCORES_OF_NBGRADER)
    return list(rows)


def by_otter(peers, work, notebook, samples):
    """The score of each question."""
    source = shutil.copytree(notebook.parent, work / "source") / notebook.name
    master = nbformat.read(source, 4)
    master.cells[0].source = "# ASSIGNMENT CONFIG\n" + yaml.safe_dump(
        without_exports(yaml.safe_load(master.cells[0].source))
    )
    nbformat.write(master, source)
    run(peers, source.parent, "otter", "assign", "--no-run-tests", "--no-pdfs", source.name, work / "dist")
    handout = work / "dist" / "student" / notebook.name
    answer_cells = [
        n for n, cell in enumerate(nbformat.read(handout, 4).cells) if is_answer_cell(cell, "otter_answer_cell")
    ]
    with_solutions = nbformat.read(work / "dist" / "autograder" / notebook.name, 4).cells
    code = [solved(cell.source) for cell in with_solutions if is_answer_cell(cell, "otter_assign_solution_cell")]
    solutions = {(notebook.name, position): text for position, text in zip(answer_cells, code, strict=True)}
    (work / "submitted").mkdir()
    for student, notebooks in made_up_submissions([handout], solutions):
        nbformat.write(notebooks[notebook.name], work / "submitted" / f"{student}.ipynb")
    for sample in samples:
        shutil.copy(sample, work / "submitted")
    rows = []
    for path in sorted((work / "submitted").iterdir()):
        run(peers, work, "otter", "run", "-a", next((work / "dist" / "autograder").glob("*.zip")), path)
        if (work / "results.json").exists():  # `run` has said why not
            tests = json.loads((work / "results.json").read_bytes())["tests"]
            rows += [(path.stem, test["name"], test["score"]) for test in tests if "max_score" in test]
            (work / "results.json").unlink()
    return rows


def without_exports(settings):
    """Only what bears on the scores, since a PDF needs LaTeX."""
    generate = settings["generate"] if isinstance(settings.get("generate"), dict) else {}
    kept = {key: settings[key] for key in ("files", "tests", "seed") if key in settings}
    return kept | {"export_cell": False, "generate": {"seed": generate["seed"]} if "seed" in generate else True}


def is_answer_cell(cell, tag):
    return cell.cell_type == "code" and tag in cell.metadata.get("tags", ())


def our_scores(work, source, by_test):
    for made in ("course", "out"):
        shutil.rmtree(work / made, ignore_errors=True)
    check = [sys.executable, "-m", "checker"]
    subprocess.run([*check, "new", work / "course", "--from", source], capture_output=True, check=True)
    command = [*check, "grade", work / "submitted", "--course", work / "course", "--out", work / "out"]
    subprocess.run(command, capture_output=True, check=False)
    scores = {}
    for path in (work / "out" / "results").iterdir():
        for exercise in json.loads(path.read_bytes())["exercises"]:
            for part in exercise["answers"] if by_test else [exercise]:
                scores[path.stem, part["name" if by_test else "id"]] = part["score"]
    return scores


def main(peers, work, tool, source, samples=None):
    peers, work, source = Path(peers).resolve(), Path(work).resolve(), Path(source).resolve()
    saved = work / "their_scores.json"
    if not saved.exists():
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir(parents=True)
        grade = by_nbgrader if tool == "nbgrader" else by_otter
        saved.write_text(json.dumps(grade(peers, work, source, sorted(Path(samples).iterdir()) if samples else [])))
    ours, counts = our_scores(work, source, by_test=tool == "nbgrader"), Counter()
    for student, test, theirs in json.loads(saved.read_bytes()):
        if (student, test) not in ours:
            counts["marked by hand or left out"] += 1
        elif ours[student, test] is not None and abs(ours[student, test] - theirs) < 1e-3:
            counts["equal"] += 1
        else:
            counts["different"] += 1
            print(f"{student}, {test}: {theirs:g} from {tool}, and {ours[student, test]} from us")
    print(f"{len({student for student, _ in ours})} submissions: {dict(counts)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
