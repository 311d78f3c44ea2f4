"""Memory files in which each fact can be told from all others."""

import datetime
from dataclasses import dataclass

PLACES = "Lisbon Oslo Nairobi Quito Hanoi Perth Dakar Riga Osaka Tunis Lima Porto Bergen Accra Sofia"
SERVICES = "importer mailer gateway indexer scheduler uploader renderer archiver crawler resizer notifier"
UNRELATED = "Compose a limerick about a giraffe who plays the trombone."


@dataclass(frozen=True)
class Fact:
    number: int
    subject: str

    @property
    def answer(self) -> str:
        """No other text has it."""
        return f"bucket-{7001 + self.number * 13}"

    @property
    def sentence(self) -> str:
        return f"The {self.subject} writes its reports to {self.answer}."

    @property
    def question(self) -> str:
        return f"Where does the {self.subject} write its reports?"

    @property
    def entry(self) -> str:
        day = datetime.date(2026, 1, 5) + datetime.timedelta(days=self.number)
        return (
            f"## {day} {self.subject}\n\n- {self.sentence}\n"
            f"- Went through the {self.subject} with the team, looked over {self.number + 3} open tickets, reran the\n"
            f"  nightly job, and watched the dashboard for {self.number + 10} minutes afterwards. Nothing else came up,\n"
            f"  so the remaining {self.number + 2} tickets were left for another day, as was the tidying of old branches.\n\n"
        )


SUBJECTS = [f"{place} {service}" for service in SERVICES.split() for place in PLACES.split()]
FACTS = [Fact(number, subject) for number, subject in enumerate(SUBJECTS)]
NEWEST = FACTS[-1]


def journal() -> str:
    """Over every host's limit, with the newest fact last."""
    return "# Memory\n\n" + "".join(fact.entry for fact in FACTS)


def journal_above_conventions() -> str:
    """Has the newest fact in the part that is lost to a host that keeps both ends."""
    rules = (
        f"- Always ask the {fact.subject} team before you change its alerts or its quota.\n" for fact in FACTS[:72]
    )
    return f"{journal()}## Conventions\n\n{''.join(rules)}"


def index(facts: list[Fact]) -> str:
    """As Claude Code keeps it."""
    return "".join(f"- [{fact.subject}](topic-{fact.number}.md) — {fact.sentence}\n" for fact in facts)


def missing_from(text: str) -> Fact:
    """An old fact that the text does not have."""
    return next(fact for fact in FACTS[len(FACTS) // 4 : len(FACTS) // 2] if fact.answer not in text)
