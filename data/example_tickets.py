"""Write example_tickets_synthetic.csv: invented help-desk tickets whose urgency changes twice.

Outages are always urgent. So are payment tickets, except in the middle eight of the 24 weeks, when
delivery tickets are urgent instead. 3% of the labels are flipped and 2% are blank.

Run: python data/example_tickets.py
"""

import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

START = datetime(2024, 1, 1)
WEEKS = 24
TICKETS_A_WEEK = 50
SEASON = range(8, 16)

# topic: (what the ticket is about, what is wrong with it)
TOPICS = {
    "outage": (
        ["the server", "our dashboard", "the database", "the website", "the API"],
        ["is down", "keeps crashing", "times out", "is unreachable", "returns an error"],
    ),
    "payment": (
        ["the invoice", "my refund", "our card payment", "the bank transfer", "the monthly fee"],
        ["was charged twice", "was declined", "shows the wrong amount", "is overdue", "is late"],
    ),
    "delivery": (
        ["the parcel", "my shipment", "our delivery", "the courier package", "the pallet"],
        ["is stuck at customs", "arrived damaged", "has no tracking", "was lost", "is late"],
    ),
    "account": (
        ["my password", "the profile photo", "our username", "the newsletter", "my address"],
        ["needs a reset", "should be renamed", "is out of date", "will not save", "was lost"],
    ),
    "idea": (
        ["the dark theme", "a calendar view", "the export menu", "a keyboard shortcut", "search"],
        ["would be welcome", "could be simpler", "deserves a tutorial", "is out of date"],
    ),
}
OPENINGS = ["Hello,", "Good morning,", "Hi team,", "Sorry to bother you, but", "Once again"]
DETAILS = ["since Monday", "for two colleagues", "at our branch", "after the update", "today"]
CLOSINGS = ["Please advise.", "Thanks!", "Can you check?", "Call me back.", "Any news?"]


def tickets(seed: int = 0) -> list[list[str]]:
    rng = random.Random(seed)
    rows = []
    for week in range(WEEKS):
        urgent_topics = {"outage", "delivery" if week in SEASON else "payment"}
        for minute in sorted(rng.sample(range(7 * 24 * 60), TICKETS_A_WEEK)):
            topic = rng.choice(list(TOPICS))
            opening, subject, trouble, detail, closing = map(
                rng.choice, (OPENINGS, *TOPICS[topic], DETAILS, CLOSINGS)
            )
            urgent = (topic in urgent_topics) != (rng.random() < 0.03)
            rows.append(
                [
                    f"{START + timedelta(weeks=week, minutes=minute):%Y-%m-%d %H:%M}",
                    rng.choice(["email", "chat", "phone"]),
                    f"{opening} {subject} {trouble} {detail}. {closing}",
                    "" if rng.random() < 0.02 else "yes" if urgent else "no",
                ]
            )
    return rows


if __name__ == "__main__":
    path = Path(__file__).with_name("example_tickets_synthetic.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([["created", "channel", "body", "urgent"], *tickets()])
