"""Changes that can be redone, and indexes for the pages of a large class. Once released, this file never changes."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    with op.batch_alter_table("change") as changes:
        changes.alter_column("tab", new_column_name="visit")
        changes.drop_column("place")
        changes.add_column(sa.Column("undone_at", sa.DateTime(), nullable=True))
    for table in ("mark", "rubric", "decision"):
        op.execute(f"UPDATE change SET undone_at = time WHERE id IN (SELECT change_id FROM {table} WHERE is_undone)")
    op.create_table(
        "received_form",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.execute("DELETE FROM student_view")
    with op.batch_alter_table("student_view") as changes:
        changes.add_column(sa.Column("version", sa.Text(), nullable=False))
    op.create_index("ix_student_view_version", "student_view", ["is_current", "version"])
    op.drop_index("ix_result_answer", "result")
    op.create_index("ix_result_answer", "result", ["exercise", "answer", "standing", "status", "group_id"])
    op.create_index("ix_result_group_id", "result", ["group_id"])
    op.create_index("ix_result_source_id", "result", ["source_id"])
    op.create_index("ix_mark_answer", "mark", ["exercise", "answer"])
