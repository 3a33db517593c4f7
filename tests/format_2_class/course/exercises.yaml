
title: Made-up class
due: 2026-03-01 23:59
late: {per_day: 0.1}
exercises:
  - {id: 1, notebook: lab.ipynb, points: 5, answers: [{name: total, points: 4}, {name: sums, test: assert total == 32, points: 1}]}
  - id: 2
    notebook: lab.ipynb
    answers: [{name: why, review: [{say: Names the large value., points: 2}, {say: Names the median., points: 1}]}]
  - {id: 3, notebook: lab.ipynb, task: Plot them., answers: [{name: the plot, cell: figure, points: 2, review: Has bars.}]}
