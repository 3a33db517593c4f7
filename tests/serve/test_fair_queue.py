"""Whose turn it is."""

import threading

from serving import until

from checker.serve.fair_queue import FairQueue, Job, Priority


def test_students_take_turns_and_feedback_comes_first():
    queue, done = FairQueue(), []
    for name in ("ann 1", "ann 2", "ann 3", "bob record", "bob 1", "cy 1"):
        priority = Priority.GRADEBOOK if "record" in name else Priority.FEEDBACK
        queue.put(name, Job(name.split()[0], priority, lambda name=name: done.append(name)))
    queue.have_workers(1)
    until(lambda: len(done) == 6)
    queue.close()
    assert done == ["ann 1", "bob 1", "cy 1", "ann 2", "ann 3", "bob record"]


def test_one_students_endless_jobs_take_one_worker_and_a_failure_takes_none():
    queue, stop, done = FairQueue(), threading.Event(), threading.Event()
    for number in range(3):
        queue.put(number, Job("ann", Priority.FEEDBACK, lambda: stop.wait(30)))
    queue.put("fails", Job("bob", Priority.FEEDBACK, lambda: 1 / 0))
    queue.put("works", Job("bob", Priority.FEEDBACK, done.set))
    queue.have_workers(2)
    assert done.wait(20) and queue.ahead_of(2) == 1
    queue.close()
    stop.set()
