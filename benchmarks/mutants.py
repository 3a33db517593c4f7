"""Plants a seeded sample of faults in the judging and scoring code, and counts those that the tests find.

    python dev.py python benchmarks/mutants.py SEED [SIZE]

pyproject.toml names the code and its tests. `python dev.py mutmut show NAME` shows a survivor. A fault that changes
nothing counts as a survivor too. mutmut leaves out decorated functions, and tables at the top of a module.
"""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

MUTANTS = Path("mutants")
ANY_MUTANT = "checker.judge.verdict.x_fault__mutmut_1"
SURVIVED, NO_TEST = 0, 33  # mutmut's exit codes


def exit_codes():
    files = sorted(MUTANTS.rglob("*.meta"))
    return {name: code for file in files for name, code in json.loads(file.read_text())["exit_code_by_key"].items()}


def run(*names):
    subprocess.run([Path(sys.executable).with_name("mutmut"), "run", *names], check=True, stdout=subprocess.DEVNULL)


def main(seed, size=150):
    shutil.rmtree(MUTANTS, ignore_errors=True)
    run(ANY_MUTANT)  # this writes all of them, and learns which tests reach each function
    sample = random.Random(seed).sample(sorted(exit_codes()), size)
    run(*sample)
    codes = exit_codes()
    survivors = [name for name in sample if codes[name] in (SURVIVED, NO_TEST, None)]
    print(*survivors, f"{size - len(survivors)} of {size} were found. There are {len(codes)} in all.", sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
