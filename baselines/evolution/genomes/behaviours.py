"""One tick of a genome tank: events choose a behaviour, and its genes choose the basic actions."""

from baselines.evolution.genome import BEHAVIOURS, CODE_LENGTH, VALUE_COUNTS
from baselines.evolution.genomes import moves, shooting, state as at, tracking
from baselines.evolution.genomes.state import Mind, Piece
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.constants import NOBODY
from gym_gridwar.tanks.geometry import clamp

MAIN, ON_SCAN, ON_BULLET, ON_ROBOT, ON_WALL = range(len(BEHAVIOURS))

_RANKS = (
    constants.MAIN,
    constants.SCAN,
    constants.HIT_BY_BULLET,
    constants.HIT_ROBOT,
    constants.HIT_WALL,
)
_SCAN_TICKS, _HIT_TICKS = 4, 20


@noinline
def read_genes(mind: Mind, genome: int) -> None:
    """`genome` is its number."""
    for place in range(len(mind.genes)):
        genome, mind.genes[place] = divmod(genome, VALUE_COUNTS[place])


@noinline
def wake(mind: Mind, seed: int, width: float, height: float, contacts: int) -> None:
    """Begin a round."""
    mind.stream.counter = unsigned(seed)  # type: ignore[assignment]
    mind.width, mind.height, mind.contacts = width, height, contacts if contacts > 1 else 0
    mind.behaviour, mind.behaviour_ticks, mind.dodge_ticks = MAIN, 0, 0
    mind.leg.move, mind.leg.backward, mind.sweep = NOBODY, True, 1.0
    mind.chosen = mind.attacker = mind.aim_plan = NOBODY
    mind.hits = mind.results = 0


def deciding_with(choose_target: Piece, drive: Piece, shoot: Piece, radar_turn: Piece) -> Piece:
    @inline
    def decide(mind: Mind, seen: Array, action: Array) -> None:
        """Write the continuous action for an observation."""
        _follow_events(mind, seen)
        genes, first = mind.genes, mind.behaviour * CODE_LENGTH
        choose_target(mind, seen, genes[first + 5])
        velocity, turn = drive(mind, seen, genes[first], genes[first + 1])
        gun, power = shoot(mind, seen, genes[first + 2], genes[first + 3])
        radar = radar_turn(mind, seen, genes[first + 4])
        action[0] = clamp(velocity * (1 / constants.MAX_SPEED), -1.0, 1.0)
        action[1] = clamp(turn * (1 / constants.MAX_BODY_TURN), -1.0, 1.0)
        action[2] = clamp(gun * (1 / constants.MAX_GUN_TURN), -1.0, 1.0)
        action[3] = clamp(radar * (1 / constants.MAX_RADAR_TURN), -1.0, 1.0)
        action[4] = clamp(power * (1 / constants.MAX_POWER), 0.0, 1.0)

    return decide


decide = deciding_with(tracking.choose_target, moves.drive, shooting.shoot, tracking.radar_turn)


@inline
def _follow_events(mind: Mind, seen: Array) -> None:
    """As in Robocode, an event interrupts any behaviour that does not outrank it."""
    mind.behaviour_ticks -= 1
    if mind.behaviour_ticks <= 0:
        mind.behaviour, mind.behaviour_ticks = MAIN, 0
    _interrupt(mind, seen[at.SCANNED] != 0, ON_SCAN, _SCAN_TICKS)
    _interrupt(mind, seen[at.HIT_BY_BULLET] != 0, ON_BULLET, _HIT_TICKS)
    _interrupt(mind, seen[at.HIT_WALL] != 0, ON_WALL, _HIT_TICKS)
    _interrupt(mind, seen[at.HIT_ROBOT] != 0, ON_ROBOT, _HIT_TICKS)


@inline
def _interrupt(mind: Mind, happened: bool, behaviour: int, ticks: int) -> None:
    if happened and _RANKS[behaviour] >= _RANKS[mind.behaviour]:
        mind.behaviour, mind.behaviour_ticks = behaviour, ticks
