"""`check watch` in a real terminal."""

import contextlib
import os
import time

import pytest
from helpers import (
    CATALOGUE,
    CHECK,
    LOAD,
    RIGHT,
    SECOND_EXERCISE,
    SHARE,
    TOTAL,
    document,
    make_course,
    needs_posix,
    notebook,
    wait_for,
    write,
)


@needs_posix
@pytest.mark.parametrize("kind", ["fork", "cold"])
@pytest.mark.slow
def test_watch_in_a_terminal(tmp_path, kind):
    import pexpect
    import pyte

    course, log = make_course(tmp_path / "course", CATALOGUE + SECOND_EXERCISE), tmp_path / "log"
    count = f"import _io; _io.open({str(log)!r}, 'a').write('x')"  # `open` would not reach it
    path = notebook(course / "exercises" / "lab.ipynb", count, "total = 25")
    screen = pyte.Screen(100, 30)
    stream = pyte.ByteStream(screen)
    environment = os.environ | {"TERM": "xterm", "CHECK_LAUNCHER": kind, "PROMPT_TOOLKIT_NO_CPR": "1"}
    watch = pexpect.spawn(CHECK[0], [*CHECK[1:], "watch"], cwd=course, env=environment, dimensions=(30, 100))

    def see(*phrases):
        def is_shown():
            with contextlib.suppress(pexpect.TIMEOUT):
                stream.feed(watch.read_nonblocking(2**16, 0.05))
            return all(phrase in "\n".join(screen.display) for phrase in phrases)

        wait_for(is_shown)

    with watch:
        see("0 of 2 done", "Exercise 1: Sums", "left out the last row", "h hint", "n next", "q quit")
        watch.send("h")
        see("Hint 1 of 2")
        write(path, document({"source": count, "execution_count": 7, "outputs": [{"text": "new"}]}, "total = 25"))
        time.sleep(1)
        assert log.read_text() == "x"
        notebook(path, count, "import time; time.sleep(1)", LOAD, TOTAL)
        wait_for(lambda: log.read_text() == "xx")
        notebook(path, count, LOAD, TOTAL, SHARE)  # during that run
        see("1 of 2 done", "(total, share) is right", "Exercise 1")
        write(path, "{")
        see("cut off")
        notebook(path, *RIGHT)
        watch.send("n")
        see("Exercise 2: Halves", "there is no half")
        watch.send("q")
        watch.expect(pexpect.EOF)
    assert watch.exitstatus == 0
