"""Who has which answer on their screen, so that two people who mark side by side are never given the same one."""

import time

from checker.judge.verdict import AnswerId

HELD_SECONDS = 15 * 60  # then they have probably gone, and the answer goes to the next who asks


class AtWork:
    def __init__(self) -> None:
        self._places: dict[str, tuple[AnswerId, str, float]] = {}  # by person: the question, the token, and when

    def note(self, who: str | None, question: AnswerId, token: str) -> None:
        if who:
            self._places[who] = question, token, time.monotonic()

    def leave(self, who: str | None) -> None:
        self._places.pop(who or "", None)

    def others_on(self, question: AnswerId, who: str | None) -> dict[str, str]:
        """By an answer's token, who else has it."""
        since = time.monotonic() - HELD_SECONDS
        places = self._places.items()
        return {token: name for name, (id, token, when) in places if id == question and name != who and when > since}
