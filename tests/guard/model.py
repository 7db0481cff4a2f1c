"""The guard's rules on sets of units, with no arrays, no storage and no search."""

from dataclasses import dataclass, field
from itertools import count


@dataclass(eq=False)
class Matrix:
    """`people` is who its units really are. Namesakes have the ids of others, and twins have no
    ids and every row twice, so that equal rows decide nothing."""

    id: str
    units: frozenset
    role: str
    people: str
    form: str
    time: int
    cohort: str | None = None
    budget: tuple | None = None
    successor: "Matrix | None" = None
    withdrawn: bool = False
    erased: bool = False

    @property
    def has_ids(self):
        return self.people != "twins" and self.form != "no ids"

    def n_rows(self, units):
        return len(units) * (2 if self.people == "twins" else 1)


@dataclass(eq=False)
class Event:
    """A fit, a download, a look of an evaluation or the answer to a challenge."""

    id: str | None
    matrix: Matrix | None
    units: frozenset
    time: int
    fit: "Event | None" = None
    won: bool = False

    @property
    def look(self):
        return self.fit, self.matrix, self.units


@dataclass
class Admitted:
    refusal: str | None
    batches: list = field(default_factory=list)
    """Each a matrix, its admitted units, and those that are scored."""
    is_exploratory: bool = False


class Model:
    def __init__(self):
        self.clock = count()
        self.matrices, self.fits, self.downloads, self.looks, self.answers = [], [], [], [], []
        self.distinct, self.declared = set(), set()

    def live(self):
        return [matrix for matrix in self.matrices if not matrix.withdrawn]

    def link(self, one, other):
        """One of: values, ids, undecided, distinct, or None."""
        pair = frozenset([one, other])
        if not one.units & other.units or (one.role == other.role == "stacking" and len(pair) > 1):
            return None
        if pair in self.declared or (one.people == other.people != "twins"):
            return "values"
        if one.people == other.people and one.units == other.units:
            return "values"
        if one.people != other.people and not (one.has_ids and other.has_ids):
            return None
        return "distinct" if pair in self.distinct else "ids" if one.has_ids else "undecided"

    def reached(self, matrix, events, links=("values", "ids")):
        return frozenset(
            unit
            for event in events
            if event.matrix and self.link(matrix, event.matrix) in links
            for unit in event.units & matrix.units
        )

    def used(self, matrix, events):
        """A correction has the history of the test sets that it supersedes."""
        newest = matrix.successor or matrix
        lineage = [m for m in self.live() if m.successor is newest and m.time < matrix.time]
        return frozenset().union(*(self.reached(each, events) for each in [matrix, *lineage]))

    def seen_before(self, matrix, fit):
        since = min(m.time for m in self.matrices if matrix in (m, m.successor))
        return [e for e in self.looks + self.downloads if e.time < max(fit.time, since)]

    def state(self, test):
        if self.used(test, self.fits):
            return "spent"
        return "opened" if self.used(test, self.looks + self.downloads) else "sealed"

    def held(self, matrix, looks=()):
        """The test sets of which it may hold a unit that is neither spent nor looked at."""
        return [
            test
            for test in self.live()
            if test.role == "test"
            and self.link(test, matrix) in ("values", "ids", "undecided")
            and (test.units & matrix.units) - self.used(test, self.fits) - self.reached(test, looks)
        ]

    def admit(self, fits, tests, exclude, explore):
        tests = sorted(set(tests), key=lambda test: test.time)
        for test in tests:
            if test.role != "test":
                return Admitted("not-a-test-set")
            if test.withdrawn or test.successor:
                return Admitted("withdrawn" if test.withdrawn else "superseded")
        admitted, codes = Admitted(None), []
        for test in tests:
            older = [Event(None, matrix, scored, 0) for matrix, _, scored in admitted.batches]
            repeated = self.reached(test, older)
            seen = self.seen_before(test, max(fits, key=lambda fit: fit.time))
            barring = [] if explore else seen
            timed = [fit for fit in fits if fit.matrix and test.form == fit.matrix.form == "timed"]
            latest = max((unit for fit in timed for unit in fit.units), default=0)
            bars = {
                "test-set-spent": self.used(test, self.fits),
                "look-ahead": {unit for unit in test.units if unit < latest},
                "changed-after-look": self.used(test, barring) - repeated,
                "overlap-undecided": self.reached(test, self.fits + barring + older, ["undecided"]),
            }
            codes += [code for code, units in bars.items() if units]
            late = self.used(test, seen) | self.reached(test, seen, ["undecided"])
            rest = test.units.difference(*bars.values(), late & repeated)
            if rest - repeated:
                admitted.batches.append((test, rest, rest - repeated))
                admitted.is_exploratory |= bool(late & (rest - repeated))
        if codes and not (exclude and admitted.batches):
            return Admitted(codes[0])
        return admitted

    def judge(self, evaluation_id, is_exploratory):
        """Its status, its look, and the looks since."""
        parts = [look for look in self.looks if look.id == evaluation_id]
        places = [self._place(part) for part in parts if part.fit is parts[0].fit]
        look, total = map(max, zip(*places, strict=True))
        status = "exploratory" if is_exploratory else "primary" if look == 1 else "later_look"
        for part in parts:
            bars = [fit for fit in self.fits if fit.time < part.time]
            bars += [] if is_exploratory else self.seen_before(part.matrix, part.fit)
            if part.units & self.used(part.matrix, bars):
                status = "discredited"
        if any(part.matrix.successor for part in parts):
            status = "superseded"
        return status, look, total - look

    def _place(self, part):
        firsts = {}
        for look in self.looks:
            meets = part.units & self.reached(part.matrix, [look])
            if meets and look.matrix.successor is part.matrix.successor:
                firsts.setdefault(look.look, (look.id, look.fit))
        order = list(dict.fromkeys(firsts.values()))
        return order.index(firsts[part.look]) + 1, len(order)

    def can_answer(self, test, units):
        granted = [m for m in self.live() if m.budget and self.link(test, m) in ("values", "ids")]
        for matrix in sorted(granted, key=lambda matrix: matrix.budget):
            if units & matrix.units:
                units -= matrix.units
                links = ("values", "ids", "undecided")
                used = [answer for answer in self.answers if self.reached(matrix, [answer], links)]
                _, budget, wins = matrix.budget
                if len(used) >= budget or sum(answer.won for answer in used) >= wins:
                    return False
        return not units

    def is_in_use(self, matrix):
        events = self.fits + self.downloads + self.looks + self.answers
        return (
            any(event.matrix is matrix for event in events)
            or bool(matrix.budget and self.reached(matrix, self.answers))
            or any(other.successor is matrix for other in self.live())
        )
