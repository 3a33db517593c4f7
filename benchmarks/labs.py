"""Made-up labs and made-up classes for them. Each student has code of their own, and a seeded mix of mistakes."""

import random
from dataclasses import dataclass

import nbformat
import numpy as np
import pandas as pd
import peers
import yaml

ROWS = 300_000
STATIONS = [f"{place} {kind}" for place in ("Mill", "Elm", "Dock", "Park") for kind in ("Road", "Lane", "Square")]


@dataclass(frozen=True)
class Lab:
    given: list  # the cells that the starter begins with
    solutions: dict  # the code for each answer, in which NAME stands for a name of the student's choice
    slips: list  # each has its chance, the right code and the wrong
    extra: str = ""  # a last cell, which the reference does not have


READING = """\
import numpy as np
import pandas as pd

trips = pd.read_csv("data/trips.csv", parse_dates=["started"])
trips["hour"] = trips["started"].dt.hour
trips.head()"""
FOREST = """\
from sklearn.ensemble import RandomForestRegressor

features = ["km", "hour", "member"]
learn, held_out = trips.iloc[:20_000], trips.iloc[20_000:22_000]"""
FIT = '\nforest = RandomForestRegressor(20, max_depth=6, random_state=0).fit(learn[features], learn["minutes"])'
PLOT = """\
import matplotlib.pyplot as plt

plt.plot(by_hour.index, by_hour.values)
plt.title("Trips of NAME")
plt.show()"""
SUMMARIES = {
    "mean_minutes": 'NAME = trips["minutes"]\nmean_minutes = NAME.mean()',
    "long_trips": 'NAME = trips["minutes"] >= 30\nlong_trips = NAME.sum()',
    "by_hour": 'NAME = trips.groupby("hour")\nby_hour = NAME["km"].median()',
}
ERROR = 'NAME = forest.predict(held_out[features])\nerror = np.abs(NAME - held_out["minutes"]).mean()'
SLIPS = [(0.1, "NAME.mean()", "NAME.median()"), (0.15, ">= 30", "> 30"), (0.1, '"km"].median', '"km"].mean')]

ORDINARY = Lab([READING, FOREST + FIT], SUMMARIES | {"error": ERROR}, SLIPS, PLOT)
# The same, but that the students read the file and fit the forest themselves.
OWN_WORK = Lab(
    ["import numpy as np\nimport pandas as pd"],
    SUMMARIES
    | {"mean_minutes": READING.partition("\n\n")[2] + "\n" + SUMMARIES["mean_minutes"]}
    | {"error": f"{FOREST}{FIT}\n{ERROR}"},
    SLIPS,
    PLOT,
)
_CLEAN = 'NAME = trips[["started", "station", "km"]]\nclean = NAME.assign(km=NAME["km"] * 1.5)'
LARGE_ANSWER = Lab([READING], {"clean": _CLEAN}, [(0.15, "* 1.5", "+ 1.5"), (0.1, "1.5)", '1.5).sort_values("km")')])


def write_trips(path):
    dice = np.random.default_rng(0)
    km = dice.gamma(2, 1.5, ROWS).round(2)
    columns = {
        "started": pd.Timestamp("2026-01-01") + pd.to_timedelta(dice.integers(0, 365 * 86400, ROWS), unit="s"),
        "station": dice.choice(STATIONS, ROWS),
        "km": km,
        "minutes": (4 * km + dice.gamma(2, 3, ROWS)).round().astype(int),
        "member": dice.integers(0, 2, ROWS),
    }
    path.parent.mkdir(parents=True)
    pd.DataFrame(columns).to_csv(path, index=False)


def write_notebook(path, cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel), path)


def write_course(lab, folder):
    write_trips(folder / "data" / "trips.csv")
    solutions = (code.replace("NAME", f"for_{name}") for name, code in lab.solutions.items())
    write_notebook(folder / "reference" / "lab.ipynb", [*lab.given, *solutions])
    exercises = [{"id": n, "notebook": "lab.ipynb", "answers": [name]} for n, name in enumerate(lab.solutions, 1)]
    (folder / "exercises.yaml").write_text(yaml.safe_dump({"format": 1, "title": "Trips", "exercises": exercises}))
    peers.timed([peers.CHECK, "build"], folder)
    return folder


def write_class(lab, course, folder, size):
    setup = next(c for c in nbformat.read(course / "exercises" / "lab.ipynb", 4).cells if c.cell_type == "code")
    for number in range(size):
        dice = random.Random(number)
        own = [*lab.solutions.values(), lab.extra]
        for right, wrong in [(right, wrong) for chance, right, wrong in lab.slips if dice.random() < chance]:
            own = [code.replace(right, wrong) for code in own]
        own = [code.replace("NAME", f"step_{step}_of_{number}") for step, code in enumerate(own) if code]
        write_notebook(folder / f"made-up-{number:04}" / "lab.ipynb", [setup.source, *lab.given, *own])
    return folder
