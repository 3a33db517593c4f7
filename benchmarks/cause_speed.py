"""How long a student's check of a wrong notebook takes, as a ratio to that of a right one.

    python benchmarks/cause_speed.py FOLDER [COUNT]

FOLDER has a lab and attempts at it, as for causes.py. The checks are made in a release, on COUNT wrong attempts.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import causes
import labs
import peers

CHECK = Path(sys.executable).with_name("check")
RIGHT_NOTEBOOKS = 4  # the first only warms up


def main(folder, count):
    with tempfile.TemporaryDirectory() as scratch:
        course, release, notebook = (Path(scratch, name) for name in ("course", "release", "lab.ipynb"))
        attempts = causes.write_lab(folder, course)
        peers.timed([CHECK, "release", release], course, (0,))

        def seconds(attempt):
            labs.write_notebook(notebook, attempt["cells"])
            return peers.timed([CHECK, "all", "--notebook", notebook], release, (0, 1))[0]

        right = [attempt for attempt in attempts if not attempt.get("causes")][:RIGHT_NOTEBOOKS]
        wrong = [attempt for attempt in attempts if attempt.get("causes")]
        usual = statistics.median([seconds(attempt) for attempt in right][1:])
        ratios = sorted(seconds(attempt) / usual for attempt in wrong[:: max(len(wrong) // count, 1)])
    print(f"A right notebook takes {usual:.1f} s. {len(ratios)} wrong ones take, as a multiple of that:")
    print(f"median {statistics.median(ratios):.2f}; all:", *(f"{ratio:.1f}" for ratio in ratios))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 50)
