"""Made-up submissions to the shipped course, each with code of its own and a seeded mix of mistakes."""

import json
import random
import re
from dataclasses import replace
from pathlib import Path

import nbformat

from checker.author.build import notebook_bytes
from checker.catalogue.course import open_course, shipped_root
from checker.notebooks import markers
from checker.notebooks.check_cells import is_check_cell
from checker.notebooks.foreign.reading import read_assignment

COURSE = open_course(shipped_root())
SLIPS = [
    (0.15, "round(tp / (tp + fp), 3)", "round(tp / (tp + fn), 3)"),
    (0.10, "round(tp / (tp + fn), 3)", "tp / (tp + fn)"),
    (0.05, "round(tp / (tp + fn), 3)", "0.29"),
    (0.20, "flag_report(y, points >= 2)", "flag_report(y, points > 2)"),
    (0.30, "matrix_3 = confusion_matrix(y, points >= 3)", "matrix_3 = confusion_matrix(points >= 3, y)"),
    (0.25, 'spam_metric = "precision"', 'spam_metric = "recall"'),
    (0.15, "(ten_flags == ten_truth).mean()", "100 * (ten_flags == ten_truth).mean()"),
    (0.12, "fraud_total - fraud_caught", "fraud_flagged - fraud_total + fraud_caught - 10"),
    (0.08, '["escalated_72h"].agg', '["escalated"].agg'),
    (0.45, "(1 + beta**2) * precision * recall / (beta**2 *", "(1 + beta) * precision * recall / (beta *"),
    (0.20, "called_sick else None", "called_sick else 0"),
]
# Students choose these names, so no two notebooks can share a run or a search.
OWN_NAMES = re.compile(r"\b(ten_flags|ten_truth|tp|fp|fn|tn|by_cutoff|fraud_total|fraud_caught|called_sick|beta)\b")


def solved(notebook):
    """The starter, check cells and all, with the reference's code in the place of each placeholder cell."""
    reference = iter(
        part for part in read_assignment(COURSE.root / "reference" / notebook).cells if part.kind == "code"
    )
    parts = read_assignment(COURSE.starter(notebook)).cells
    return [
        replace(p, source=markers.unmarked(next(reference).source))
        if p.kind == "code" and not is_check_cell(p.source)
        else p
        for p in parts
    ]


def write_class(folder, size):
    """One folder for each student, holding both notebooks."""
    documents = {name: nbformat.reads(notebook_bytes(name, solved(name)), 4) for name in COURSE.catalogue.notebooks}
    for number in range(size):
        dice = random.Random(number)
        slips = [(right, wrong) for chance, right, wrong in SLIPS if dice.random() < chance]
        student = Path(folder, f"made-up-{number:04}")
        student.mkdir(parents=True)
        for name, document in documents.items():
            cells = [nbformat.from_dict(dict(cell)) for cell in document.cells]
            for cell in (cell for cell in cells if cell.cell_type == "code" and cell.metadata.get("tags")):
                for right, wrong in slips:
                    cell.source = cell.source.replace(right, wrong)
                cell.source = OWN_NAMES.sub(rf"\1_{number}", cell.source)
            (student / name).write_text(json.dumps({**document, "cells": cells}), encoding="utf-8")
