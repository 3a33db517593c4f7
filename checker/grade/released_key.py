"""exercises.key, the key in a release. It is compressed and not encrypted, so a student can decode it."""

import base64
import zlib

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.errors import Unusable
from checker.notebooks.course_folder import KEY
from checker.notebooks.names import positional_names


def read_released_key(course: Course) -> Key:
    """Opens the key of a release, whichever format it was written in."""
    path = course.root / KEY
    header, _, body = path.read_bytes().partition(b"\n")
    try:
        key = Key.model_validate_json(zlib.decompress(base64.b64decode(body)))
    except (ValueError, zlib.error):
        key = None
    if key is None or header.strip() != _header(key):
        raise Unusable(f"{path} is damaged, or needs a newer check. Download the course again, or upgrade.")
    return _from_format_1(key, course) if key.format == 1 else key


def encode_key(key: Key) -> bytes:
    """The content of exercises.key: a line with the format, and the key as compressed JSON."""
    return _header(key) + b"\n" + base64.encodebytes(zlib.compress(key.model_dump_json().encode()))


def _header(key: Key) -> bytes:
    return f"check-key {key.format}".encode()


def _from_format_1(key: Key, course: Course) -> Key:
    """Notes how the values of such a key were made: a call got copies of its positional arguments only."""
    questions = (answer.question for exercise in course.catalogue.exercises for answer in exercise.answers)
    copied = {question.id: positional_names(question.code) for question in questions}
    return key.model_copy(update={"copied_arguments": copied})
