"""Pictures that are pasted into Markdown, from the notebook's file to the marking page."""

import base64
import re

import pytest
from helpers import LOAD, TOTAL, document, markdown, write
from in_process import Tab, grade_here
from made_up_class import make_rainfall

from checker.notebooks.pictures import links_to_a_file, pictures_in, without_pictures
from checker.notebooks.reading import read_notebook

PNG, JPEG = b"\x89PNG\r\n\x1a\n" + b"one" * 40, b"\xff\xd8\xff\xe0other"
ONE, OTHER, SVG = (base64.b64encode(content).decode() for content in (PNG, JPEG, b"<svg onload='x()'/>"))


def pasted(content, text="See ![it](attachment:my%20plot.png)"):
    return markdown(text) | {"attachments": {"my plot.png": {"image/png": content}}}


def pictures(cell):
    return pictures_in(read_notebook("lab.ipynb", document(cell).encode()).cells)


CASES = {
    "an attachment": (pasted(ONE), [ONE]),
    "one in lines": (pasted([ONE[:76] + "\n", ONE[76:]]), [ONE]),
    "one whose link was deleted": (pasted(ONE, "No picture."), []),
    "attachments of another shape": (markdown("attachment:a") | {"attachments": {"a": 1}}, []),
    "a data: URL": (markdown(f"![](data:image/png;base64,{ONE})"), [ONE]),
    "HTML, in lines": (markdown(f'<img src="data:image/png;base64,{ONE[:76]}\n{ONE[76:]}">'), [ONE]),
    "a reference": (markdown(f"![][1]\n\n[1]: data:image/jpeg;base64,{OTHER}\nMore words."), [OTHER]),
}


@pytest.mark.parametrize("cell, expected", CASES.values(), ids=CASES)
def test_pictures_are_found(cell, expected):
    assert pictures(cell) == (expected, "") and "base64" not in without_pictures(cell["source"])


def test_those_that_cannot_be_shown_still_differ():
    found = [pictures(pasted(content)) for content in (SVG, "not base64!", "é")]
    assert not any(shown for shown, _ in found) and len({line for _, line in found}) == 3


def test_a_link_to_a_file_is_told_from_one_to_the_same_picture_for_all():
    assert links_to_a_file("![a](plot.png)") and links_to_a_file('<img width=9 src="a/plot.png">')
    assert not links_to_a_file('![a](attachment:a.png) <img src="https://example.org/a.png"> [a](plot.png)')


@pytest.mark.slow
def test_different_pictures_under_the_same_words_are_different_answers(tmp_path):
    cells = {"ann": pasted(ONE), "bob": pasted(OTHER), "cy": pasted(ONE)}
    cells |= {name: markdown(f"See ![](data:image/png;base64,{each})") for name, each in (("di", ONE), ("ed", OTHER))}
    cells |= dict.fromkeys(("flo", "gus"), markdown("See ![it](plot.png)"))
    for name, cell in cells.items():
        answer = cell | {"metadata": {"tags": ["exercise-3"]}}
        write(
            tmp_path / "in" / f"{name}.ipynb",
            document(LOAD, TOTAL, markdown("### Exercise 3: Draw it\n\nPlot the numbers."), answer),
        )
    out = tmp_path / "out"
    grade_here(make_rainfall(tmp_path / "course"), tmp_path / "in", out=out)
    tab = Tab(out)
    paths = {name: tab.open(name, "the plot").path for name in cells}
    assert paths["ann"] == paths["cy"] and len(set(paths.values())) == 6
    for name, content, kind in (("ann", PNG, "png"), ("bob", JPEG, "jpeg"), ("ed", JPEG, "jpeg")):
        reply = tab.client.get(re.search(r'src="([^"]*/figure/.*?)"', tab.open(name, "the plot").page)[1])
        assert (reply.data, reply.mimetype) == (content, f"image/{kind}") and "base64" not in tab.page
        assert [path.read_bytes() for path in (out / "figures" / name).glob(f"*.{kind}")] == [content]
