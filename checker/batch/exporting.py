"""`check export`: from an output folder to a filled gradebook."""

from pathlib import Path

from checker.batch.publish import publish
from checker.files import save
from checker.lms.feedback_zip import FeedbackZip
from checker.lms.gradebooks import Export, fill_gradebook
from checker.output.folder import OutputFolder
from checker.output.guarding import locked, refuse_as_target


def export_grades(out: Path, export: Export) -> list[str]:
    """Take in any new marks, write the gradebook, and return what the teacher should know."""
    with locked(_to_export(out, export.target)):
        summary = publish(out)
    content, remarks = fill_gradebook(export, summary.students, summary.left_out)
    save(export.target, content)
    return remarks + summary.notes


def export_feedback(out: Path, target: Path) -> list[str]:
    """The same for the zip of feedback pages."""
    pages = FeedbackZip()
    with locked(_to_export(out, target)):
        summary = publish(out, pages.add)
    save(target, pages.to_bytes())
    return pages.remarks() + summary.notes


def _to_export(out: Path, target: Path) -> OutputFolder:
    folder = OutputFolder(out)
    if not folder.is_used:  # checked before locking, which would leave a file in somebody else's folder
        raise folder.not_ours()
    refuse_as_target(folder, target)
    return folder
