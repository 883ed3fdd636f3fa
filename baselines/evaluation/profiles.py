"""What a tank does, in figures, and the paper's five styles as thresholds on them."""

from typing import NamedTuple

STYLES = ("Bumping king", "Runaway", "Master shot", "Rambo", "Upset driver")
# Where each figure is cut, for the archive and for the styles. So a cell has one style.
EDGES = {
    "shots": (2, 10, 40),
    "accuracy": (0.25, 0.6),
    "ram_share": (0.1, 0.3, 0.5),
    "distance": (375, 475),
    "irregularity": (0.25, 0.5),
}


class Profile(NamedTuple):
    """What a tank does, as means over rounds. See docs/evolution.md.

    Attributes:
        rounds: How many.
        win_rate: The share that it alone survived.
        fitness: The mean of that and its share of the points.
        shots: In a round.
        accuracy: All hits over all shots.
        ram_share: Of the damage that it dealt. A round without any counts as 0.
        distance: To the nearest opponent.
        irregularity: How little its motion repeats itself. Standing and circling give about 0.
    """

    rounds: int
    win_rate: float
    fitness: float
    shots: float
    accuracy: float
    ram_share: float
    distance: float
    irregularity: float

    @property
    def style(self) -> str | None:
        """The first that fits, or None."""
        none, few, many = EDGES["shots"]
        wild, sure = EDGES["accuracy"]
        fits = (
            self.shots < few and self.ram_share >= EDGES["ram_share"][-1],
            self.shots < none,
            self.shots >= few and self.accuracy >= sure,
            self.shots >= many and self.accuracy < wild,
            self.irregularity >= EDGES["irregularity"][-1],
        )
        return STYLES[fits.index(True)] if any(fits) else None


def pooled(*parts: Profile) -> Profile:
    """The profile of all their rounds together."""
    if len(parts) == 1:
        return parts[0]
    rounds = sum(part.rounds for part in parts)
    means = [
        sum(part.rounds * part[at] for part in parts) / rounds for at in range(1, len(parts[0]))
    ]
    shots = sum(part.rounds * part.shots for part in parts)
    hits = sum(part.rounds * part.shots * part.accuracy for part in parts)
    return Profile(rounds, *means)._replace(accuracy=hits / shots if shots else 0.0)
