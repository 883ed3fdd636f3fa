"""One tick of a genome tank: events choose a behaviour, and its genes choose the basic actions."""

from baselines.evolution import observation as at
from baselines.evolution.genomes import moves, shooting, tracking
from baselines.evolution.genomes.genome import BEHAVIOURS, CODE_LENGTH, VALUE_COUNTS
from baselines.evolution.genomes.state import GenomeState, Piece
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.constants import NOBODY
from gym_gridwar.tanks.geometry import clamp

MAIN, ON_SCAN, ON_BULLET, ON_ROBOT, ON_WALL = range(len(BEHAVIOURS))

_PRIORITIES = (
    constants.MAIN,
    constants.SCAN,
    constants.HIT_BY_BULLET,
    constants.HIT_ROBOT,
    constants.HIT_WALL,
)
_SCAN_TICKS, _HIT_TICKS = 4, 20


@noinline
def read_genes(state: GenomeState, index: int) -> None:
    """Decode the genes from a genome's index. See `genome_index`."""
    for position in range(len(state.genes)):
        index, state.genes[position] = divmod(index, VALUE_COUNTS[position])


@noinline
def reset_state(state: GenomeState, seed: int, width: float, height: float, contacts: int) -> None:
    """Begin a round."""
    state.stream.counter = unsigned(seed)  # type: ignore[assignment]
    state.width, state.height, state.contacts = width, height, contacts if contacts > 1 else 0
    state.behaviour, state.behaviour_ticks, state.dodge_ticks = MAIN, 0, 0
    state.leg.move, state.leg.backward, state.sweep = NOBODY, True, 1.0
    state.chosen = state.attacker = state.aim_plan = NOBODY
    state.hits = state.bullets_ended = 0


def make_decide(choose_target: Piece, drive: Piece, shoot: Piece, radar_turn: Piece) -> Piece:
    @inline
    def decide(state: GenomeState, obs: Array, action: Array) -> None:
        """Write the continuous action for an observation."""
        _follow_events(state, obs)
        genes, first = state.genes, state.behaviour * CODE_LENGTH
        choose_target(state, obs, genes[first + 5])
        velocity, turn = drive(state, obs, genes[first], genes[first + 1])
        gun, power = shoot(state, obs, genes[first + 2], genes[first + 3])
        radar = radar_turn(state, obs, genes[first + 4])
        action[0] = clamp(velocity * (1 / constants.MAX_SPEED), -1.0, 1.0)
        action[1] = clamp(turn * (1 / constants.MAX_BODY_TURN), -1.0, 1.0)
        action[2] = clamp(gun * (1 / constants.MAX_GUN_TURN), -1.0, 1.0)
        action[3] = clamp(radar * (1 / constants.MAX_RADAR_TURN), -1.0, 1.0)
        action[4] = clamp(power * (1 / constants.MAX_POWER), 0.0, 1.0)

    return decide


decide = make_decide(tracking.choose_target, moves.drive, shooting.shoot, tracking.radar_turn)


@inline
def _follow_events(state: GenomeState, obs: Array) -> None:
    """As in Robocode, an event interrupts any behaviour of the same or a lower priority."""
    state.behaviour_ticks -= 1
    if state.behaviour_ticks <= 0:
        state.behaviour, state.behaviour_ticks = MAIN, 0
    _interrupt(state, obs[at.SCANNED] != 0, ON_SCAN, _SCAN_TICKS)
    _interrupt(state, obs[at.HIT_BY_BULLET] != 0, ON_BULLET, _HIT_TICKS)
    _interrupt(state, obs[at.HIT_WALL] != 0, ON_WALL, _HIT_TICKS)
    _interrupt(state, obs[at.HIT_ROBOT] != 0, ON_ROBOT, _HIT_TICKS)


@inline
def _interrupt(state: GenomeState, happened: bool, behaviour: int, ticks: int) -> None:
    if happened and _PRIORITIES[behaviour] >= _PRIORITIES[state.behaviour]:
        state.behaviour, state.behaviour_ticks = behaviour, ticks
