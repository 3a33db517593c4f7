
title: Made-up class
exercises:
  - {id: 1, notebook: lab.ipynb, points: 2, answers: [total, many]}
  - {id: 2, notebook: lab.ipynb, points: 3, answers: [{name: why, review: Gives a reason.}]}
