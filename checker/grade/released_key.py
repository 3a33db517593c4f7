"""exercises.key, the key in a release. It is compressed and not encrypted, so a student can decode it."""

import base64
import zlib
from collections.abc import Sequence

from checker.catalogue.course import Course
from checker.catalogue.key import Key
from checker.catalogue.shape import Exercise
from checker.errors import Unusable
from checker.notebooks.course_folder import CATALOGUE, KEY


def _header(key: Key) -> bytes:
    return f"check-key {key.format}".encode()


def encode_key(key: Key) -> bytes:
    return _header(key) + b"\n" + base64.encodebytes(zlib.compress(key.model_dump_json().encode()))


def read_released_key(course: Course, exercises: Sequence[Exercise]) -> Key:
    path = course.root / KEY
    header, _, body = path.read_bytes().partition(b"\n")
    try:
        key = Key.model_validate_json(zlib.decompress(base64.b64decode(body)))
    except (ValueError, zlib.error):
        key = None
    if key is None or header.strip() != _header(key):
        raise Unusable(f"{path} is damaged, or needs a newer check. Download the course again, or upgrade.")
    for exercise in exercises:
        if any(answer.key not in key.answers.get(exercise.id, {}) for answer in exercise.answers):
            raise Unusable(f"{path} was made for another {CATALOGUE}. Download the course again.")
    return key
