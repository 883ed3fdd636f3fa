"""The statistics of a tank's play, and the paper's five styles as thresholds on them."""

from typing import NamedTuple

STYLES = ("Bumping king", "Runaway", "Master shot", "Rambo", "Upset driver")
# The bin edges of each statistic. The archive and the styles share them, so a cell has one style.
EDGES = {
    "shots": (2, 10, 40),
    "accuracy": (0.25, 0.6),
    "ram_share": (0.1, 0.3, 0.5),
    "distance": (375, 475),
    "irregularity": (0.25, 0.5),
}


class Profile(NamedTuple):
    """A tank's statistics, as means over rounds. See docs/guides/evolution.md.

    Attributes:
        rounds: The number of rounds.
        win_rate: The share of the rounds in which the tank was the only survivor.
        fitness: The mean of the win rate and the tank's share of the points.
        shots: The bullets fired in a round.
        accuracy: All hits divided by all shots.
        ram_share: The share of its damage that it dealt by ramming, or 0 in a round without damage.
        distance: The distance to the nearest opponent.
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
        """The first of the paper's styles that fits, or None."""
        none, few, many = EDGES["shots"]
        inaccurate, accurate = EDGES["accuracy"]
        fits = (
            self.shots < few and self.ram_share >= EDGES["ram_share"][-1],
            self.shots < none,
            self.shots >= few and self.accuracy >= accurate,
            self.shots >= many and self.accuracy < inaccurate,
            self.irregularity >= EDGES["irregularity"][-1],
        )
        return STYLES[fits.index(True)] if any(fits) else None


def pooled(*parts: Profile) -> Profile:
    """Return the profile of all the rounds of `parts` together."""
    if len(parts) == 1:
        return parts[0]
    rounds = sum(part.rounds for part in parts)
    columns = range(1, len(Profile._fields))
    means = [sum(part.rounds * part[column] for part in parts) / rounds for column in columns]
    shots = sum(part.rounds * part.shots for part in parts)
    hits = sum(part.rounds * part.shots * part.accuracy for part in parts)
    return Profile(rounds, *means)._replace(accuracy=hits / shots if shots else 0.0)
