import pytest
from helpers import write
from without_kernel import course_of

from checker.errors import Unusable
from checker.gradebook.variant_list import VariantList
from checker.notebooks.cells import Files


def course_with(*cuts, rows=b"a,b\n1,2\n3,4\n"):
    course = course_of({"answers": ["x"]}, variants={"count": 3, "parameters": {"cut": cuts}, "sample": {"t.csv": 0.5}})
    vars(course)["supplied"] = Files({"t.csv": rows})
    return course


THREE = course_with(1, 2, 3)


def test_students_are_spread_evenly_and_keep_their_variants(tmp_path):
    first = VariantList(THREE, tmp_path / "variants.csv")
    assert [first.give(id, name) for id, name in (("101", "Ann Lee"), ("102", "Bob Roy"))] == [1, 2]
    first.save()
    later = VariantList(THREE, tmp_path / "variants.csv")
    assert [later.give(id, "") for id in ("103", "0102", "104")] == [3, 2, 1]
    assert [later.of(names) for names in (["bob_7", "102"], ["Lee, Ann"], ["leeann"], ["dan"])] == [2, 1, 1, None]


def test_a_change_to_the_variants_that_were_handed_out_is_refused(tmp_path):
    handed_out = VariantList(THREE, tmp_path / "variants.csv")
    handed_out.give("ann", "")
    handed_out.save()
    for changed in (course_with(5, 6), course_with(2, 1, 3), course_with(1, 2, 3, rows=b"a,b\n1,2\n3,4\n5,6\n")):
        with pytest.raises(Unusable, match=r"back as (it was|they were)"):
            VariantList(changed, tmp_path / "variants.csv")


def test_a_teacher_may_type_the_list(tmp_path):
    path = write(tmp_path / "variants.csv", "Lab 3\nStudent;Variant\nann;2,0\n\n")
    assert VariantList(THREE, path).of(["Ann"]) == 2
    with pytest.raises(Unusable, match="the variant of ann must be a number from 1 to 3"):
        VariantList(THREE, write(path, "student,variant\nann,4"))
