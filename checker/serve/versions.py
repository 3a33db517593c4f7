"""Validated copies of a course. The server grades with a copy, so that editing the course changes nothing at once."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from checker.author.release import write_release
from checker.catalogue.course import Course, files_below, open_course
from checker.catalogue.shape import Server
from checker.errors import Unusable
from checker.files import fingerprint, save, save_if_changed, zipped
from checker.gradebook.variant_list import VariantList
from checker.notebooks.file_names import VARIANT_LIST

_COPIES = Path(".check", "courses")


@dataclass(frozen=True, eq=False)
class Version:
    out: Path  # the assignment's output folder
    id: str  # the fingerprint of its files

    @property
    def folder(self) -> Path:
        return self.out / _COPIES / self.id

    @cached_property
    def course(self) -> Course:
        return open_course(self.folder / "course")

    @property
    def zone(self) -> ZoneInfo | None:
        """None is the server's own."""
        name = self.course.catalogue.timezone
        return ZoneInfo(name) if name else None

    @property
    def due(self) -> datetime | None:
        due = self.course.catalogue.due
        return self.in_utc(due) if due else None

    def in_utc(self, local: datetime) -> datetime:
        return local.replace(tzinfo=self.zone).astimezone(UTC).replace(tzinfo=None)

    def local(self, time: datetime) -> datetime:
        return time.replace(tzinfo=UTC).astimezone(self.zone)

    def in_words(self, time: datetime) -> str:
        """Such as "Sun 1 Mar 2026, 23:59 CET"."""
        local = self.local(time)
        return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"

    def starter_zip(self, url: str, variant: int | None = None) -> Path:
        """The release for the server at this address. Making it validates the course, and raises its problems.

        In a course with variants, those of all variants are made at once, and by default this is the first.
        """
        variants = self.course.catalogue.variants
        by_folder = {f"-{number}": number for number in variants.numbers} if variants else None
        zips = {each: self.folder / f"release-{fingerprint(url)[:12]}{each}.zip" for each in by_folder or [""]}
        if not all(path.exists() for path in zips.values()):
            release, name = self.folder / "release", self.out.name
            shutil.rmtree(release, ignore_errors=True)
            if problems := write_release(self.course, release, True, None, Server(url=url, assignment=name), by_folder):
                raise Unusable(*problems)
            for each, path in zips.items():
                save(path, zipped({inner: file.read_bytes() for inner, file in files_below(release / each, name)}))
            shutil.rmtree(release)
        return zips[f"-{variant or 1}" if variants else ""]

    def variant_list(self) -> VariantList | None:
        """Those whom the server has given a variant, and those who had one from `check release`."""
        paths = (self.course.root / VARIANT_LIST, self.out / VARIANT_LIST)
        return VariantList(self.course, *paths) if self.course.catalogue.variants else None

    def remove_the_others(self) -> None:
        for other in set(self.folder.parent.iterdir()) - {self.folder}:
            shutil.rmtree(other, ignore_errors=True)


def version_id(course: Course) -> str:
    return fingerprint(*(fingerprint(name, path.read_bytes()) for name, path in sorted(course.all_paths().items())))


def validated_copy(source: Path, out: Path, url: str) -> Version:
    """Copy the course as it is now, and validate that. Its problems are raised, with the places in `source`."""
    course = open_course(source)
    if course.is_release:
        raise Unusable(f"{source} is a release. Serve the course that it was made from.")
    version = Version(out, version_id(course))
    for name, path in course.all_paths().items():
        save_if_changed(version.folder / "course" / name, path.read_bytes())
    try:
        version.variant_list()  # which refuses a change to the variants that students have
        version.starter_zip(url)
    except Unusable as error:
        copy = str((version.folder / "course").resolve())
        raise Unusable(*(problem.replace(copy, str(source)) for problem in error.args)) from None
    return version
