"""The package as a user gets it, outside the checkout."""

import subprocess
import sys

import pytest
from helpers import LARKFIELD, ROOT, needs_posix, snapshot

from checker.catalogue.course import open_course

pytestmark = [pytest.mark.slow, needs_posix]


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True, timeout=400)


def test_from_a_wheel(tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, tmp_path / "env")
    uv("pip", "install", "--python", tmp_path / "env" / "bin" / "python", wheel)
    check, course = tmp_path / "env" / "bin" / "check", tmp_path / "course"
    subprocess.run([check, "init", course], cwd=tmp_path, check=True)
    assert snapshot(course) == {name: path.read_bytes() for name, path in open_course(ROOT).all_paths().items()}
    data = ["--data", LARKFIELD] if LARKFIELD.is_dir() else []
    for name, status, words in (
        ("all_right", 0, "Check passed: (precision_3, recall_3) is right."),
        ("typical_mistakes", 1, "That is a percentage"),
    ):
        command = [check, "exercise", "4", "--notebook", ROOT / "examples" / "submissions" / f"{name}.ipynb", *data]
        done = subprocess.run(command, cwd=course, capture_output=True, text=True)
        assert done.returncode == status and words in done.stdout, done.stdout + done.stderr
