"""Follows the steps of a cell as it runs: each call, selection or calculation, with what goes in and what comes out.

Every run follows the few steps that fit and score models (`models.py`). A further run, made only to explain a wrong
answer, follows them all (`tracing.py`).
"""
