"""Writes the stand-in Larkfield data: `python data/generate.py [COURSE_FOLDER]`.

Every row is made up. The files have the columns and the kinds of gap of the CC0 data set that Nextia
Learning publishes for its lesson "Classification metrics", and the counts that the exercises depend on.
"""

import csv
import random
import sys
from collections import Counter
from datetime import date, datetime, timedelta
from pathlib import Path

# For each of (priority 1, payment or warranty, an earlier escalation): tickets, and how many escalated.
KINDS = [(0, 0, 0), (0, 1, 0), (0, 0, 1), (0, 1, 1), (1, 0, 0), (1, 1, 0), (1, 0, 1), (1, 1, 1)]
TRAIN = [(5643, 268), (2396, 326), (4641, 380), (1874, 316), (771, 143), (320, 90), (884, 268), (410, 192)]
VALID = [(320, 17), (150, 22), (382, 41), (164, 42), (47, 8), (21, 9), (63, 26), (32, 18)]
TEST = [(256, 11), (128, 20), (326, 40), (145, 36), (41, 9), (18, 7), (52, 19), (36, 15)]
JULY = [(360, 18), (180, 26), (450, 52), (200, 47), (60, 12), (26, 9), (78, 29), (46, 22)]

TICKET_COLUMNS = [
    "ticket_id", "customer_id", "created_at", "channel", "team", "priority", "segment", "region", "order_value",
    "word_count", "customer_tenure_days", "prior_tickets_90d", "created_hour",
]  # fmt: skip
EXTRA_COLUMNS = ["ticket_id", "prior_escalations_90d", "order_value_band", "customer_escalation_rate", "priority_now"]
LABEL = "escalated_72h"


class Dice:
    """Built on `random()` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed):
        self.share = random.Random(seed).random

    def between(self, low, high):
        return low + int(self.share() * (high - low + 1))

    def pick(self, *options):
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items):
        return sorted(items, key=lambda _: self.share())


def ticket(dice, kind, escalated):
    urgent, money, earlier = kind
    is_guest = dice.share() < 0.012
    value = None if dice.share() < 0.145 else round(10 + 110 * dice.share() + 900 * dice.share() ** 12, 2)
    escalations = earlier * dice.pick(1, 1, 1, 2, 2, 3, 4, 7)
    priority = 1 if urgent else dice.pick(2, 2, 3, 3, 3)
    return {
        "customer_id": None if is_guest else f"C-{dice.between(1, 900):05}",
        "channel": "unknown" if dice.share() < 0.03 else dice.pick(*["email"] * 3, "chat", "chat", "web_form"),
        "team": dice.pick("payment", "warranty") if money else dice.pick(*["delivery", "returns"] * 2, "account"),
        "priority": priority,
        "segment": "guest" if is_guest else dice.pick("trade", "trade", "home", "home", "business"),
        "region": "unknown" if dice.share() < 0.05 else dice.pick("north", "south", "east", "west"),
        "order_value": value,
        "word_count": dice.between(15, 149),
        "customer_tenure_days": None if is_guest else dice.between(0, 2600),
        "prior_tickets_90d": escalations + dice.between(0, 12),
        "prior_escalations_90d": escalations,
        "order_value_band": "none" if value is None else "low" if value < 50 else "mid" if value < 200 else "high",
        "customer_escalation_rate": None if is_guest else round(0.3 * dice.share() * dice.share() + 0.06 * earlier, 4),
        "priority_now": 1 if escalated else priority,
        LABEL: escalated,
    }


def period(dice, counts, first_id, start, end):
    rows = dice.shuffled(
        [
            ticket(dice, kind, int(number < escalated))
            for kind, (tickets, escalated) in zip(KINDS, counts, strict=True)
            for number in range(tickets)
        ]
    )
    days = (end - start).days
    seconds = sorted(86400 * dice.between(0, days - 1) + dice.between(6 * 3600, 86399) for _ in rows)
    for number, (row, second) in enumerate(zip(rows, seconds, strict=True)):
        moment = datetime(start.year, start.month, start.day) + timedelta(seconds=second)
        row.update(ticket_id=f"T-{first_id + number}", created_at=moment, created_hour=moment.hour)
    # These two hold exactly on train, and in proportion elsewhere.
    for label, total, long, phone in ((1, 1983, 611, 421), (0, 14956, 3246 - 611, 2555 - 421)):
        group = [row for row in rows if row[LABEL] == label]
        for row in dice.shuffled(group)[: long * len(group) // total]:
            row["word_count"] = 150 + int(500 * dice.share() ** 4)
        for row in dice.shuffled(group)[: phone * len(group) // total]:
            row["channel"] = "phone"
    return rows


def write(path, columns, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_splits(folder, dice, *counts):
    starts = [date(2024, 7, 1), date(2026, 5, 1), date(2026, 6, 1), date(2026, 7, 1)]
    everything = []
    for index, name in enumerate(("train", "valid", "test")):
        rows = period(dice, counts[index], 100001 + len(everything), starts[index], starts[index + 1])
        write(folder / f"{name}.csv", [*TICKET_COLUMNS, LABEL], rows)
        everything += rows
    write(folder / "extra_features.csv", EXTRA_COLUMNS, everything)
    return everything


def main(course):
    dice, data = Dice(72), course / "data"
    everything = write_splits(data, dice, TRAIN, VALID, TEST)
    july = period(dice, JULY, 119233, date(2026, 7, 1), date(2026, 8, 1))
    write(data / "july_tickets.csv", [*TICKET_COLUMNS, "prior_escalations_90d"], july)
    write(data / "july_labels.csv", ["ticket_id", LABEL], july)
    tickets = Counter(row["created_at"].date() for row in everything)
    days = [
        {"date": d, "weekday": f"{d:%a}", "is_weekend": int(d.weekday() > 4), "month": d.month, "tickets": tickets[d]}
        for d in (date(2024, 7, 1) + timedelta(offset) for offset in range(730))
    ]
    write(data / "daily_tickets.csv", list(days[0]), days)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1])
