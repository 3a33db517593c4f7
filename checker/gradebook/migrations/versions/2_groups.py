"""Groups of equal answers, and marks that are for a group and no student. Once released, this file never changes."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "answer_group",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("exercise", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("exact", sa.Text(), nullable=False),
        sa.Column("sums", sa.JSON(), nullable=False),
        sa.Column("first_sum", sa.Double(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("key_text", sa.Text(), nullable=False),
        sa.Column("is_foreseen", sa.Boolean(), nullable=False),
        sa.Column("is_disputed", sa.Boolean(), nullable=False),
        sa.Column("right_step_from", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_answer_group_signature", "answer_group", ["exercise", "answer", "exact", "first_sum"])
    op.add_column("result", sa.Column("group_id", sa.Text(), nullable=True))
    op.add_column("result", sa.Column("source_id", sa.Text(), nullable=True))
    op.add_column("result", sa.Column("is_right_step", sa.Boolean(), nullable=False, server_default=sa.false()))
    for table in ("mark", "sheet_row"):
        with op.batch_alter_table(table) as changes:
            changes.alter_column("student_id", existing_type=sa.Integer(), nullable=True)
    op.execute("DELETE FROM student_view")
