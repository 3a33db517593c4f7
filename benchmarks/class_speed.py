"""A class: `check grade` against nbgrader, otter, stock nbclient, and the cells alone."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import peers
import psutil
from made_up import COURSE, write_class

CHECK = Path(sys.executable).with_name("check")


def course_copy(folder, second_data):
    peers.timed([CHECK, "init", folder], folder.parent)
    catalogue = folder / "exercises.yaml"
    if not second_data:
        catalogue.write_text(catalogue.read_text().replace("second_data: reference/second_data\n", ""))
    return folder


def grade(course, submissions, *options):
    """Seconds and the grader's own peak memory in MB, with nothing cached but the key."""
    out = Path(tempfile.mkdtemp(dir=course.parent))
    peers.timed([CHECK, "grade", next(submissions.iterdir()), "--out", out / "key"], course)
    began, peak = time.perf_counter(), 0
    command = [CHECK, "grade", submissions, "--out", out / "class", *options]
    with psutil.Popen(command, cwd=course, env=peers.ENVIRONMENT, stdout=subprocess.DEVNULL) as grader:
        while grader.poll() is None:
            peak = max(peak, grader.memory_info().rss)
            time.sleep(0.05)
    seconds = time.perf_counter() - began
    assert (out / "class" / "grades.csv").read_text().count(",graded,") == len(list(submissions.iterdir()))
    shutil.rmtree(out)
    return seconds, peak / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, help="a folder for the peers' environment; it is reused")
    parser.add_argument("--sample", type=int, default=10, help="how many of the 100 submissions the peers grade")
    parser.add_argument("--large", type=int, default=1000, help="the size of the large class; 0 leaves it out")
    options = parser.parse_args()
    programs, each = peers.install(options.peers.resolve()), len(COURSE.catalogue.notebooks)
    rates = {}

    def report(name, students, seconds, peak=None):
        rates[name] = students * each / seconds
        ratios = [f"{rates[name] / rates[peer]:6.1f} x {peer}" for peer in list(rates)[:2]]
        print(f"{name:32} {rates[name]:6.2f} notebooks/s", *ratios, f"{peak:.0f} MB" if peak else "", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        write_class(work / "class", 100)
        sample = sorted((work / "class").iterdir())[: options.sample]
        report("nbgrader", len(sample), peers.nbgrader_autograde(programs, work / "nbgrader", sample))
        bare = peers.bare_copies(work / "bare", sample)
        seconds, _ = peers.timed([programs / "python", "-c", peers.STOCK_NBCLIENT, *bare], work / "bare")
        report("nbclient", len(sample), seconds)
        report("otter", len(sample[:2]), peers.otter_run(programs, work / "otter", sample[:2]))
        _, printed = peers.timed([sys.executable, "-c", peers.CELLS_ALONE, *bare], work / "bare")
        report("the cells alone, one core", len(sample), float(printed))
        once, twice = course_copy(work / "once", False), course_copy(work / "twice", True)
        for label, course in (("check", once), ("check, second data", twice)):
            report(label, 100, *grade(course, work / "class"))
            report(f"{label}, --jobs 1", 100, *grade(course, work / "class", "--jobs", "1"))
        if options.large:
            write_class(work / "large", options.large)
            report(f"check, {options.large} submissions", options.large, *grade(once, work / "large"))


if __name__ == "__main__":
    main()
