"""The search for one small edit: a run that tries many on each subject, and one that confirms the few that worked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from checker.explain.flow import Flow, Subject
from checker.explain.search_hits import Hit, best_of, confirmed, hits_in, sure_hits_in
from checker.explain.search_plan import PlannedSearch, plan_confirmation, plan_search
from checker.explain.suspects import Suspects
from checker.explain.vocabulary import Vocabularies
from checker.records.job import Job
from checker.records.observation import Reading
from checker.records.question import Question

MAX_SUBJECTS = 5  # of one notebook; the earliest ones


@dataclass(frozen=True)
class Searcher:
    ask: Callable[[Sequence[Question]], Mapping[str, Reading]]  # in a kernel of their own
    job: Job  # the one that ran the notebook

    def search(self, wrong: Sequence[Suspects], subjects: Sequence[Subject], flow: Flow) -> dict[Subject, Hit]:
        vocabularies = Vocabularies(flow)
        plans = {each.subject: plan_search(each, vocabularies, self.job) for each in wrong[:MAX_SUBJECTS]}
        hits = self._sure_hits(plans) if self.job.opening.cells else {}  # only then is a further kernel cheap
        for subject, outcome in self._run({s: plan for s, plan in plans.items() if s not in hits}).items():
            hits[subject] = sure_hits_in(*outcome) or hits_in(*outcome)
        plans = {subject: self._confirmation(subject, hits[subject], subjects, flow) for subject in hits}
        for subject, outcome in self._run(plans).items():
            hits[subject] = confirmed(hits[subject], [judged.id for judged in subject.answers], *outcome)
        return {subject: best for subject in hits if (best := best_of(hits[subject]))}

    def _sure_hits(self, plans: Mapping[Subject, PlannedSearch | None]) -> dict[Subject, list[Hit]]:
        short = {subject: plan.likeliest() for subject, plan in plans.items() if plan}
        outcomes = self._run({subject: plan for subject, plan in short.items() if plan.candidates})
        return {subject: hits for subject, outcome in outcomes.items() if (hits := sure_hits_in(*outcome))}

    def _confirmation(
        self, subject: Subject, hits: Sequence[Hit], subjects: Sequence[Subject], flow: Flow
    ) -> PlannedSearch | None:
        """None if no other answer could tell anything."""
        candidates = [hit.candidate for hit in hits]
        edited = {position for candidate in candidates for position in candidate.new_code}
        others = [
            other
            for other in subjects
            if other is not subject
            and (other.has_passed or other.failing)
            and (other.behind & edited or flow.is_computed_from(other, subject))
            and not other.in_own_cells
        ]
        return plan_confirmation(candidates, subject, others, flow, self.job) if hits and others else None

    def _run(
        self, plans: Mapping[Subject, PlannedSearch | None]
    ) -> dict[Subject, tuple[PlannedSearch, Reading | None]]:
        planned = [(subject, plan) for subject, plan in plans.items() if plan]
        questions = [plan.search.as_question(str(number)) for number, (_, plan) in enumerate(planned)]
        readings = self.ask(questions) if questions else {}
        return {subject: (plan, readings.get(str(number))) for number, (subject, plan) in enumerate(planned)}
