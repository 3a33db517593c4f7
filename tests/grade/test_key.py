"""exercises.key is read back as it was written, and a key of format 1 is converted when it is opened."""

from dataclasses import replace

import pytest
from helpers import write
from without_kernel import course_of

from checker.catalogue.key import Expected, Key
from checker.errors import Unusable
from checker.grade.key import KeyOptions, encode_key, obtain_key
from checker.grade.plan import plan_for_student

CALL = "f(xs, first=ys)"
KEY = Key(answers={"1": {CALL: Expected(value=5)}})


def opened(folder, content, answer=CALL):
    write(folder / "exercises.key", content)
    course = replace(course_of({"answers": [answer]}), root=folder)
    return course, obtain_key(course, course.exercises(), None, KeyOptions())


def test_a_key_is_read_back_as_it_was_written(tmp_path):
    assert opened(tmp_path, encode_key(KEY))[1] == KEY


@pytest.mark.parametrize(("format", "copied"), [(1, ("xs",)), (2, ("xs", "ys"))])
def test_a_call_is_asked_as_it_was_when_the_key_was_made(tmp_path, format, copied):
    course, key = opened(tmp_path, encode_key(KEY.model_copy(update={"format": format})))
    assert plan_for_student(course, course.exercises(), key)[0].arguments == copied


@pytest.mark.parametrize("content", [b"", encode_key(KEY)[:40], encode_key(KEY).replace(b"key 2", b"key 3")], ids=len)
def test_a_damaged_or_newer_key_is_refused(tmp_path, content):
    with pytest.raises(Unusable, match="is damaged, or needs a newer check"):
        opened(tmp_path, content)


def test_a_key_for_other_answers_is_refused(tmp_path):
    with pytest.raises(Unusable, match="was made for another"):
        opened(tmp_path, encode_key(KEY), answer="total")
