import itertools
import json

import pytest
from helpers import document, markdown
from hypothesis import given
from hypothesis import strategies as st
from without_kernel import notebook_of

from checker.catalogue.variants import Variant, Variants
from checker.errors import Unusable
from checker.notebooks.cells import Files
from checker.notebooks.reading import read_notebook

CUT = Variant(7, {"cut": 0.2, "town": "Köln"}, {})
TABLE = "Tickets\nid,note\n" + "".join(f'{n},"a\nb"\n' for n in range(10))


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3))
def test_the_variants_go_through_every_combination_once(sizes):
    variants = Variants(count=200, parameters={f"p{n}": tuple(range(size)) for n, size in enumerate(sizes)})
    found = [tuple(variants.variant(number).parameters.values()) for number in variants.numbers]
    assert sorted(found) == list(itertools.product(*map(range, sizes)))


def test_a_variant_never_changes():
    variants = Variants(parameters={"a": (1, 2, 3), "b": ("x", "y")}, sample={"t.csv": 0.3})
    assert [str(variants.variant(n)) for n in (2, 4)] == [
        "a = 2, b = 'y', 30% of t.csv",
        "a = 1, b = 'y', 30% of t.csv",
    ]
    sampled = variants.variant(2).sampled(Files({"t.csv": TABLE.encode(), "other.csv": b"a\n1\n2\n"})).content
    assert sampled == {"t.csv": b'Tickets\nid,note\n2,"a\nb"\n3,"a\nb"\n7,"a\nb"\n', "other.csv": b"a\n1\n2\n"}


@pytest.mark.parametrize("files", [{}, {"t.csv": b"\0\1\2"}])
def test_a_sample_of_what_is_no_table_is_refused(files):
    with pytest.raises(Unusable, match="`sample` names t"):
        Variant(1, {}, {"t.csv": 0.5}).sampled(Files(files))


def test_only_the_values_change_in_the_tagged_cell():
    sources = ["cut = 9", "town: str = 'é'; cut = (\n0.5)  # the limit\ntwice = 2 * cut"]
    assert CUT.in_cells(sources, [False, True]) == [
        "cut = 9",
        "town: str = 'Köln'; cut = (\n0.2)  # the limit\ntwice = 2 * cut",
    ]
    assert CUT.in_cells(["cut = 1"], [True]) == ["cut = 0.2\ntown = 'Köln'"]


def test_without_the_tag_a_parameter_changes_where_it_is_first_written_out():
    assert CUT.in_cells(["town = towns[0]", "cut = 1", "cut = 2"], [False] * 3) == [
        "town = towns[0]",
        "cut = 0.2",
        "cut = 2",
    ]


def test_a_students_own_variable_with_a_parameters_name_is_left_alone():
    own, bare = notebook_of(["cut = 0\ncut += 1"]), notebook_of(["cut, town = 0, ''", "cut = 0"])
    assert CUT.in_notebook(own, is_students=True) == own
    assert [cell.source[-13:] for cell in CUT.in_notebook(bare, is_students=True).cells] == ["town = 'Köln'", "cut = 0"]


def test_a_starter_shows_its_parameters_and_names_its_variant():
    cells = [
        markdown("Above {{cut}} in {{ town }}, ${{n}}$"),
        "check.setup('T')  # run this first",
        "cut = 1\nf'{{ cut }}'",
    ]
    starter = CUT.in_starter("lab.ipynb", document(*cells).encode())
    text, _, code = ("".join(cell["source"]) for cell in json.loads(starter)["cells"])
    assert (text, code) == ("Above 0.2 in Köln, ${{n}}$", "cut = 0.2\nf'{{ cut }}'")
    assert Variants(sample={"t": 0.5}).named_by([read_notebook("lab.ipynb", starter)]) == 7
