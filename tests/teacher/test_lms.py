"""Downloads in, gradebooks out. Every name and id is made up."""

import io
import json
import subprocess
import sys
import zipfile
from datetime import datetime

import openpyxl
import pytest
from helpers import CONFINEMENT, RIGHT, cli, document, needs_posix, notebook, write
from hypothesis import given
from hypothesis import strategies as st
from in_process import grade_here

from checker.batch.roster import find_students
from checker.catalogue.course import open_course
from checker.errors import Unusable
from checker.lms.gradebooks import Export, fill_gradebook
from checker.output.student_result import Attention, StudentScore
from checker.sheets.cells import unescape_formula
from checker.sheets.csv_files import to_csv
from checker.sheets.files import read_sheet

DOWNLOADS = {
    "canvas": (
        ["doejane_LATE_4821_990017_lab-2.ipynb", "doejane_LATE_4821_990018_my_1_tools.py", "李明_007_990019_a.ipynb",
         "roe_12_text.html", "anon_Xy7_990020_lab.ipynb"],
        {"anon_Xy7": ("anon_Xy7", None, False, ["lab.ipynb"]), "roe_12": ("12", None, False, []),
         "doejane_4821": ("4821", None, True, ["lab-2.ipynb", "my_1_tools.py"]), "李明_007": ("007", None, False, ["a.ipynb"])},
    ),
    "moodle": (
        ["Jane Doe_7731_assignsubmission_file/lab.ipynb", "Jane Doe_7732_assignsubmission_file_/a.ipynb",
         "Al Roe_9_assignsubmission_file_my_lab.ipynb"],
        {"Jane Doe_7731": ("7731", None, None, ["lab.ipynb"]), "Jane Doe_7732": ("7732", None, None, ["a.ipynb"]),
         "Al Roe_9": ("9", None, None, ["my_lab.ipynb"])},
    ),
    "blackboard": (
        ["HW_1_j_doe_attempt_2026-03-01-09-05-09_old.ipynb", "HW_1_j_doe_attempt_2026-03-01-21-05-09_lab.ipynb",
         "HW_1_j_doe_attempt_2026-03-01-21-05-09.txt", "HW_1_007_attempt_2026-02-01-21-05-09_lab.ipynb"],
        {"j_doe": ("j_doe", 2, True, ["lab.ipynb"]), "007": ("007", 1, False, ["lab.ipynb"])},
    ),
    "brightspace": (
        ["index.html", "5120-8804 - Jane Doe - Mar 1, 2026 110 PM - old.ipynb",
         "5120-8804 - Jane Doe - Mar 1, 2026 905 PM - lab - final.ipynb", "51-8804 - Al Roe-Li - Mar 1, 2026 110 PM/a.ipynb"],
        {"Jane Doe_5120": ("5120", 2, True, ["lab - final.ipynb"]), "Al Roe-Li_51": ("51", 1, False, ["a.ipynb"])},
    ),
    "plain": (
        ["hw_1_2026_ann.ipynb", "hw_1_2026_bob.ipynb"],
        {f"hw_1_2026_{name}": (None, None, None, [f"hw_1_2026_{name}.ipynb"]) for name in ("ann", "bob")},
    ),
}  # fmt: skip


def download(path, names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, "Name: Jane Doe (j_doe)\n" if name.endswith(".txt") else document(*RIGHT))
    return path


@pytest.mark.parametrize("lms", DOWNLOADS)
def test_downloads_are_recognised(course, tmp_path, lms):
    names, expected = DOWNLOADS[lms]
    roster = find_students(
        open_course(course).outline, [download(tmp_path / "a.zip", names)], tmp_path, datetime(2026, 3, 1, 14)
    )
    found = {
        s.id: (*map(s.details.get, ("lms_id", "attempt", "late")), [entry.name for entry in s.entries])
        for s in roster.students
    }
    assert (found, roster.ignored) == (expected, [])


def test_the_latest_attempt_with_a_notebook_counts_or_there_is_no_score(course, tmp_path):
    newer = download(tmp_path / "a.zip", ["bo_LATE_412_9600_b.ipynb", "bo_LATE_412_9601_tools-1.py"])
    older = download(tmp_path / "b.zip", ["bo_412_9002_a_longer_name.ipynb"])
    names = ["1-8 - Al - Mar 1, 2026 905 PM - a.ipynb", "1-8 - Al - Mar 1, 2026 907 PM - plot.png"]
    names += ["2-8 - Cy - 2 mars 2026 2105 - a.ipynb", "2-8 - Cy - 10 mars 2026 2105 - a.ipynb"]
    al, bo, cy = find_students(
        open_course(course).outline, [newer, older, download(tmp_path / "c.zip", names)], tmp_path, None
    ).students
    assert ([entry.name for entry in bo.entries], bo.details["late"]) == (["b.ipynb", "tools.py"], True)
    assert (al.entries[0].name, al.details["attempt"], al.details["attempts"]) == ("a.ipynb", 1, 2)
    assert "cannot be read" in cy.doubt


WHOSE_FILES = {
    "numbers in Canvas file names": (
        [["roebob_LATE_4822_99001713_hw_1_202654321_Bob.ipynb", "wuli_4823_99001714_hw_1_202677777_Li.ipynb"]],
        ["roebob_4822", "wuli_4823"],
    ),
    "Devanagari": ([["शर्माप्रिया_4824_99001715_lab.ipynb", "wuli_4823_99001714_lab.ipynb"]], ["wuli_4823", "शर्माप्रिया_4824"]),
    "plain files with student numbers": (
        [["hw_1_202654321_Bob.ipynb", "hw_1_202677777_Li.ipynb", "HW_1_202611111_Al.ipynb"]],
        ["HW_1_202611111_Al", "hw_1_202654321_Bob", "hw_1_202677777_Li"],
    ),
    "plain files with a course number": (
        [["cs_101_202654321_Bob.ipynb", "cs_101_202677777_Li.ipynb"]], ["cs_101_202654321_Bob", "cs_101_202677777_Li"],
    ),
    "one Canvas student with several files": (
        [["wuli_4823_9901_lab.ipynb", "wuli_4823_9902_lab-1.ipynb", "wuli_4823_9903_data.zip"]], ["wuli_4823"],
    ),
    "a Moodle team with a participant's number": (
        [["Team Red_12_assignsubmission_file/a.ipynb"], ["Ann Ash_12_assignsubmission_file/a.ipynb"]],
        ["Ann Ash_12", "Team Red_12"],
    ),
    "Blackboard usernames that end alike": (
        [["HW_j_doe_attempt_2026-03-01-21-05-09_a.ipynb", "HW_j_doe_attempt_2026-03-01-21-05-09.txt"],
         ["HW_m_doe_attempt_2026-03-02-21-05-09_a.ipynb"]],
        ["doe", "j_doe"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", WHOSE_FILES)
def test_each_person_in_a_download_is_one_student(course, tmp_path, case):
    downloads, expected = WHOSE_FILES[case]
    paths = [download(tmp_path / f"{number}.zip", names) for number, names in enumerate(downloads)]
    assert [
        student.id for student in find_students(open_course(course).outline, paths, tmp_path, None).students
    ] == expected


def test_a_team_is_no_participant_and_replaced_grades_are_listed(tmp_path):
    text = 'Identifier,Full name,Groups,Grade,Maximum Grade\nParticipant 12,Ann Ash,"1,2",,"1,000.00"\nParticipant 5,Bo,,{},\n'
    students = [scored("t", lms="moodle", id="12", name="Team Red"), scored("b", 1.001, "moodle", "5", "Bo")]
    filled, remarks = fill("moodle", write(tmp_path / "a.csv", text.format(3)), students, None, True)
    assert filled.decode() == text.format(500.5) and "Replaced 3 with 500.5: Bo (row 3)." in remarks


def scored(student, score=1.5, lms=None, id=None, name=None, is_final=True, attention=()):
    return StudentScore(student, name, lms, id, "graded", score, 2, is_final, attention)


def fill(lms, path, students, column=None, scale=False, left_out=(), target=None, replace_grades=False):
    return fill_gradebook(Export(lms, path, target or path, column, scale, replace_grades), students, left_out)


# @ is the cell that must be filled; everything else must stay, byte for byte.
GRADEBOOKS = {
    "canvas": (
        'Student,ID,SIS Login ID,Section,Lab (55),Current Score\r\n,,,,Manual Posting,\r\n'
        '    Points Possible,,,,2.00,(read only)\r\n"Doe, Zoë",007,zd,"A ""1""",@,\r\n"Doe, Zoë",7,zd2,A,,\r\n',
        scored("doezoe_007", lms="canvas", id="007"),
    ),
    "moodle": (
        "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)\nParticipant 7731,Zoë Doe,@,2.00,-\n"
        "Participant 77,Zoë Doe,,2.00,-\n",
        scored("Zoë Doe_7731", lms="moodle", id="7731", name="Zoë Doe"),
    ),
    "blackboard": (
        '"Last Name","First Name","Username","Total [Total Pts: up to 2 Score] |1","Lab [Total Pts: 2 Score] |48"\n'
        '"Doe","Zoë","zdoe","","@"\n"Roe","Al","aroe","","Needs Grading"',
        scored("zdoe", lms="blackboard", id="zdoe"),
    ),
    "brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:2>,End-of-Line Indicator\r\n"
        "#007,#zdoe,Doe,Zoë,@,#\r\n#5120,#aroe,Roe,Al,,#\r\n",
        scored("Zoë Doe_5120", lms="brightspace", id="5120", name="Zoë Doe"),
    ),
}  # fmt: skip
SAVED = {
    "plain": (lambda text: text, "utf-8"),
    "BOM, title and empty rows": (lambda text: "My class,,\n\n" + text + "\n,,,\n", "utf-8-sig"),
    "semicolons": (lambda text: text.replace(",", ";"), "cp1252"),
    "tabs": (lambda text: text.replace(",", "\t"), "utf-16"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("lms", GRADEBOOKS)
def test_one_cell_is_filled_and_nothing_else_changes(tmp_path, lms, saved):
    (text, student), (change, encoding) = GRADEBOOKS[lms], SAVED[saved]
    path = write(tmp_path / "book.csv", change(text).replace("@", "").encode(encoding))
    filled, remarks = fill(lms, path, [student, scored("stranger")], None, False)
    assert filled == change(text).replace("@", "1.5").encode(encoding)
    assert [remark.partition(":")[0] for remark in remarks[1:]] == ["Not in the gradebook", "No submission"]


def test_doubt_faults_and_unfinished_reviews_stay_blank(tmp_path):
    text = "Student;ID;SIS Login ID;A (1);B (2)\nPoints Possible;;;5,00;10,00\n"
    text += '"Doe, Jo";1;a;;\n"Doe, Jo";2;b;;\nAl;3;c;;\nBo;4;d;;\nCy;5;e;;EX\nDi;6;f;;{}\nEd;7;g;;\n'
    students = [scored("Jo Doe"), scored("c", None), scored("d", is_final=False), scored("e"), scored("f")]
    students += [scored("g"), scored("Ed")]
    path = write(tmp_path / "book.csv", text.format(""))
    with pytest.raises(Unusable, match="--column"):
        fill("canvas", path, students, None, False)
    filled, remarks = fill("canvas", path, students, "b", False)
    assert filled.decode() == text.format("1,5")
    assert all(w in "\n".join(remarks) for w in ("Jo Doe could be", "fault", "unfinished", "excused", "--scale"))
    assert fill("canvas", path, students, "B", True)[0].decode() == text.format("7,5")


CANVAS = "Student,ID,Lab (5)\nPoints Possible,,10\n"


def column_after(tmp_path, grades, student, **options):
    """Exports the same score over each of these grades."""
    path = write(tmp_path / "book.csv", CANVAS + "".join(f"S,s{n},{grade}\n" for n, grade in enumerate(grades)))
    students = [scored(f"s{n}", **student) for n in range(len(grades))]
    filled, remarks = fill("canvas", path, students, **options)
    return [line.split(",")[2] for line in filled.decode().splitlines()[2:]], "\n".join(remarks)


def test_a_student_who_needs_attention_replaces_no_grade_unasked(tmp_path):
    grades, student = ["", "-", "0", "9", "B+"], {"attention": (Attention(reason="a", message="It is the starter."),)}
    column, remarks = column_after(tmp_path, grades, student)
    assert column == ["1.5", "1.5", "0", "9", "B+"]
    assert "Left at 9: S (row 6). It is the starter. To write 1.5, give --replace-grades." in remarks
    assert column_after(tmp_path, grades, student, replace_grades=True)[0] == ["1.5"] * 5


@pytest.mark.parametrize("left_out", [["2", "3"], None], ids=["known", "a folder of the first release"])
def test_a_partial_run_lowers_no_grade_unasked(tmp_path, left_out):
    column, remarks = column_after(tmp_path, ["", "1", "10"], {}, left_out=left_out)
    assert column == ["1.5", "1.5", "10"] and "partial" in remarks
    assert column_after(tmp_path, ["10"], {}, left_out=left_out, replace_grades=True)[0] == ["1.5"]
    assert column_after(tmp_path, ["10"], {}, left_out=[])[0] == ["1.5"]


def test_ids_that_a_spreadsheet_made_decimal_match_and_absent_ids_are_named(tmp_path):
    student = scored("doejane_4821", lms="canvas", id="4821", name="doejane")
    filled, _ = fill("canvas", write(tmp_path / "a.csv", CANVAS + "Jane Doe,4821.0,\n"), [student])
    assert filled.endswith(b"4821.0,1.5\n")
    _, remarks = fill("canvas", write(tmp_path / "b.csv", "Student,Lab (5)\nJane Doe,\n"), [student])
    assert (
        remarks[0].startswith("Filled in 0") and "no `ID` column" in remarks[1] and "nothing to upload" in remarks[-1]
    )


def test_the_maximum_is_found_in_any_column_order_and_number_format(tmp_path):
    path = write(tmp_path / "a.csv", "Lab (5),ID,Student\n2.0E+01,,Points Possible\n,1,Al\n")
    assert fill("canvas", path, [scored("Al")], scale=True)[0].endswith(b"15,1,Al\n")


def test_names_that_differ_only_in_their_vowel_signs_are_two_people(tmp_path):
    filled, _ = fill("canvas", write(tmp_path / "a.csv", CANVAS + "रीमा,1,\nराम,2,\n"), [scored("राम")])
    assert filled.decode().endswith("रीमा,1,\nराम,2,1.5\n")


def test_a_workbook_is_filled_and_keeps_all_else(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["My notes", "=1+1"])
    sheet = book.create_sheet("Grades")
    for row in (["Student", "ID", "Lab (5)", "Twice"], ["Jane Doe", 4821.0, None, "=C2*2"], ["Al", "007", 3]):
        sheet.append(row)
    sheet["C2"].font = openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "book.xlsx")
    students = [scored("doejane_4821", lms="canvas", id="4821")]
    filled = openpyxl.load_workbook(io.BytesIO(fill("canvas", tmp_path / "book.xlsx", students)[0]))
    assert list(filled["Grades"].values)[1:] == [("Jane Doe", 4821, 1.5, "=C2*2"), ("Al", "007", 3, None)]
    assert filled["Grades"]["C2"].font.bold and filled.worksheets[0]["B1"].value == "=1+1"
    as_csv, _ = fill("canvas", tmp_path / "book.xlsx", students, target=tmp_path / "upload.csv")
    assert as_csv.splitlines()[1:] == [b"Jane Doe,4821,1.5,'=C2*2", b"Al,007,3,"]


def test_text_is_not_saved_under_the_name_of_another_kind_of_spreadsheet(tmp_path):
    with pytest.raises(Unusable, match=r"ending \.csv or \.xlsx"):
        fill("canvas", write(tmp_path / "book.csv", CANVAS), [], target=tmp_path / "upload.xls")
    assert fill("canvas", write(tmp_path / "book.xls", CANVAS), [], target=tmp_path / "upload.xls")[0]


def test_a_csv_gradebook_becomes_a_workbook_in_which_text_stays_text(tmp_path):
    path = write(tmp_path / "book.csv", CANVAS + "=1+1,007,\n")
    filled, _ = fill("canvas", path, [scored("007")], target=tmp_path / "upload.xlsx")
    cells = openpyxl.load_workbook(io.BytesIO(filled)).active[3]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=1+1", "s"), ("007", "s"), (1.5, "n")]


@pytest.mark.parametrize(("size", "cause"), [(1, "damaged"), (51 * 2**20, "past the limit")], ids=["damaged", "huge"])
def test_a_workbook_that_cannot_be_read_is_refused(tmp_path, size, cause):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", b" " * size)
    with pytest.raises(Unusable, match=cause):
        fill("canvas", tmp_path / "book.xlsx", [])


@given(st.lists(st.lists(st.text("a=+-@'\",;\n é", max_size=6), min_size=2, max_size=2), max_size=4))
def test_what_we_write_to_a_sheet_is_no_formula_and_reads_back(tmp_path_factory, cells):
    data = ("\ufeff" + to_csv([["id", "text"], *cells])).encode()
    sheet = read_sheet(write(tmp_path_factory.getbasetemp() / "sheet.csv", data), lambda row: row[0] == "id", "id")
    assert sheet.to_bytes() == data
    for at, row in sheet.body():
        assert not any(cell.startswith(("=", "+", "-", "@")) and cell != "-" for cell in row)
        assert [unescape_formula(cell).strip() for cell in row] == [cell.strip() for cell in cells[at - 1]]


def test_from_a_download_to_a_gradebook(course, tmp_path):
    grade_here(course, download(tmp_path / "submissions.zip", DOWNLOADS["canvas"][0]), out=tmp_path / "out")
    book = write(tmp_path / "book.csv", GRADEBOOKS["canvas"][0].replace("@", ""))
    done = cli("export", "canvas", tmp_path / "out", "--gradebook", book, "--to", tmp_path / "filled.csv")
    assert (tmp_path / "filled.csv").read_bytes() == GRADEBOOKS["canvas"][0].replace("@", "2").encode()
    assert "Not in the gradebook: doejane_4821" in done.stdout


@needs_posix
@pytest.mark.slow
def test_the_gradescope_scripts_run_in_the_documented_layout(course, tmp_path):
    root = tmp_path / "autograder"
    assert cli("export", "gradescope", course, "--to", tmp_path / "a.zip", *CONFINEMENT).returncode == 0
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(root / "source")
        write(root / "run_autograder", archive.read("run_autograder")).chmod(0o755)
    subprocess.run(["bash", root / "source" / "setup.sh"], check=True, timeout=400)
    times = {"created_at": "2026-03-02T00:00:00-08:00", "assignment": {"due_date": "2026-03-02T07:00:00+00:00"}}
    write(root / "submission_metadata.json", json.dumps(times))

    def results():
        subprocess.run([root / "run_autograder"], cwd=root, timeout=120)
        return json.loads((root / "results" / "results.json").read_bytes())

    notebook(root / "submission" / "mine.ipynb", *RIGHT, "total = 25")
    graded = results()
    assert (graded["score"], graded["tests"][0]["status"], graded["output_format"]) == (1, "failed", "text")
    assert "last row" in graded["tests"][0]["output"] and "after the due date" in graded["output"]
    extended = {"users": [{"assignment": {"due_date": "2026-03-05T07:00:00+00:00"}}]}
    write(root / "submission_metadata.json", json.dumps(times | extended))
    assert "after the due date" not in results()["output"]
    version = subprocess.check_output([root / "source" / ".venv" / "bin" / "python", "-V"], text=True)
    assert version.startswith(f"Python {sys.version_info.major}.{sys.version_info.minor}.")
    notebook(root / "source" / "course" / "reference" / "lab.ipynb", "1 / 0")
    assert "score" not in results()
