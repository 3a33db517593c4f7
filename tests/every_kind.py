"""A made-up course with one exercise for each kind of answer, and a student's notebook for it."""

import json

from helpers import make_course, markdown, write

CATALOGUE = """
seed: 7
limits: {cell_seconds: 20, notebook_seconds: 60}
exercises:
  - {id: first, notebook: lab.ipynb, task: Make a list., answers: [{name: xs, at: cell}]}
  - {id: again, notebook: lab.ipynb, task: Add to it., answers: [xs]}
  - id: pair
    notebook: lab.ipynb
    task: Choose two numbers.
    answers:
      - name: the pair adds up
        test: |
          assert len(pair) == 2
          assert sum(pair) == 10, "The two should add up to ten."
          ### BEGIN HIDDEN TESTS
          assert min(pair) > -4711
          ### END HIDDEN TESTS
  - id: biggest
    notebook: lab.ipynb
    task: Find the largest.
    answers: [{name: biggest, inputs: "[(list(range(-n, 0)),) for n in range(1, 9)]", avoids: [max], uses: [for]}]
  - {id: greet, notebook: lab.ipynb, task: Greet., answers: [{name: "greet('Bo')", printed: true}]}
  - {id: shown, notebook: lab.ipynb, task: Display the total., answers: [{name: the total, cell: shown}]}
  - {id: printed, notebook: lab.ipynb, task: Print them., answers: [{name: the report, cell: printed}]}
  - {id: dice, notebook: lab.ipynb, task: Throw dice., answers: [{name: throws, label: your throws}]}
  - id: plot
    notebook: lab.ipynb
    task: Draw them.
    answers:
      - {name: the plot, cell: figure, review: [{say: Aardvarks label the axes., points: 1}, {say: A title., points: 2}]}
  - {id: why, notebook: lab.ipynb, task: Say why., answers: [{name: your reasoning, cell: text, review: Aardvarks.}]}
"""
SOLUTIONS = {
    "first": "xs = [1, 2]",
    "again": "xs.append(3)",
    "pair": "pair = [3, 7]",
    "biggest": "def biggest(ns):\n    best = ns[0]\n    for n in ns:\n        best = n if n > best else best\n    return best",
    "greet": "def greet(name):\n    print('Hello,', name)",
    "shown": "sum(numbers)",
    "printed": "for n in numbers:\n    print(n)",
    "dice": "throws = [random.randint(1, 6), *np.random.default_rng().integers(1, 600, 4)]",
    "plot": "import matplotlib.pyplot as plt\nplt.plot(numbers)",
    "why": "Because they grow.",
}
GIVEN = "import random\nimport numpy as np\nnumbers = [int(line) for line in open('data/numbers.txt')]"
WRONG = {
    "first": "xs = [2, 1]",
    "pair": "pair = [3, 8]",
    "biggest": "def biggest(ns):\n    best = 0\n    for n in ns:\n        best = n if n > best else best\n    return best",
    "greet": "def greet(name):\n    print('Bye,', name)",
    "shown": "sum(numbers) + 5",
    "printed": "for n in numbers[1:]:\n    print(n)",
    "dice": "throws = [random.randint(1, 6), *np.random.default_rng().integers(1, 60, 4)]",
}
BY_HAND = {"plot": "needs_review", "why": "needs_review"}
ALL_RIGHT = dict.fromkeys(SOLUTIONS, "passed") | BY_HAND
ALL_WRONG = dict.fromkeys(SOLUTIONS, "wrong") | BY_HAND


def make_every_kind(folder):
    cells = [(markdown(text) if id == "why" else {"source": text}) | _tagged(id) for id, text in SOLUTIONS.items()]
    return make_course(folder, CATALOGUE, [GIVEN, *cells])


def _tagged(id):
    return {"metadata": {"tags": [f"exercise-{id}"]}}


def filled_in(starter, work):
    """The starter's cells, with this work in the answer cells."""
    cells = json.loads(starter)["cells"]
    for cell in cells:
        ids = [tag.removeprefix("exercise-") for tag in cell["metadata"].get("tags", ())]
        cell["source"] = next((work[id] for id in ids if id in work), "".join(cell["source"]))
    return cells


def saved(path, cells):
    return write(path, json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}))


def statuses(result):
    result = result if isinstance(result, dict) else result.model_dump()
    return {exercise["id"]: exercise["status"] for exercise in result["exercises"]}
