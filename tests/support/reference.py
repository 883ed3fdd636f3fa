"""The mission in slow, literal Python, sharing no code with the kernels."""

from typing import NamedTuple

COMPASS = [(-1, 0), (0, 1), (1, 0), (0, -1)]
TERRAIN = {".": "flat", ":": "gravel", "o": "puddle", "*": "bush", "n": "hill"}
OUTCOMES = "running success timeout death withoutfuel abort outofrange impassable".split()  # noqa: SIM905


class State(NamedTuple):
    cell: tuple
    heading: int
    time: int
    fuel: int
    resistance: int
    actions: int
    enemies: tuple
    outcome: str = "running"


def start(world):
    scenario = world.scenario
    enemies = tuple(enemy.position for enemy in scenario.enemies)
    return State(world.start, int(world.heading), 0, scenario.fuel, scenario.resistance, 0, enemies)


def moved(cell, heading, distance=1):
    down, across = COMPASS[heading % 4]
    return cell[0] + down * distance, cell[1] + across * distance


def symbol(world, cell):
    rows, cols = world.scenario.shape
    return (
        world.scenario.map[cell[0]][cell[1]]
        if 0 <= cell[0] < rows and 0 <= cell[1] < cols
        else None
    )


def step(world, state, action):
    scenario, cell, heading = world.scenario, state.cell, state.heading
    if action == 0:
        cell = moved(cell, heading)
        if symbol(world, cell) is None:
            return state._replace(outcome="outofrange")
        if symbol(world, cell) not in TERRAIN:
            return state._replace(outcome="impassable")
        cost = getattr(scenario.costs, TERRAIN[symbol(world, cell)])
    else:
        heading, cost = (heading + (-1 if action == 1 else 1)) % 4, scenario.costs.turn
    if cost.fuel > state.fuel:
        return state._replace(outcome="withoutfuel")
    if state.time + cost.time > scenario.timeout:
        return state._replace(outcome="timeout")
    state = state._replace(
        cell=cell, heading=heading, time=state.time + cost.time, fuel=state.fuel - cost.fuel
    )
    if cell in state.enemies:
        return state._replace(outcome="death")
    if cell == world.target:
        return state._replace(outcome="success")
    enemies = tuple(
        moved(position, state.actions // enemy.leg) if enemy.leg else position
        for enemy, position in zip(scenario.enemies, state.enemies, strict=True)
    )
    state = state._replace(enemies=enemies, actions=state.actions + 1)
    if cell in enemies:
        return state._replace(outcome="death")
    state = state._replace(resistance=max(state.resistance - damage(world, enemies, cell), 0))
    conditions = [
        ("death", state.resistance == 0),
        ("withoutfuel", state.fuel == 0),
        ("timeout", state.time == scenario.timeout),
        ("abort", state.actions == scenario.max_steps),
    ]
    return state._replace(outcome=next((name for name, holds in conditions if holds), "running"))


def damage(world, positions, cell):
    return sum(
        enemy.damage
        for enemy, position in zip(world.scenario.enemies, positions, strict=True)
        if abs(position[0] - cell[0]) <= enemy.reach[0]
        and abs(position[1] - cell[1]) <= enemy.reach[1]
    )


def replay(world, actions):
    state = start(world)
    for action in actions:
        assert state.outcome == "running"
        state = step(world, state, action)
    return state


def sensors(world, state, last_action):
    scenario = world.scenario
    offset = world.target[0] - state.cell[0], world.target[1] - state.cell[1]
    ahead, right = (
        sum(a * b for a, b in zip(offset, COMPASS[(state.heading + turn) % 4], strict=True))
        for turn in (0, 1)
    )
    zone = 0 if ahead >= abs(right) else 2 if -ahead > abs(right) else 1 if right > 0 else 3
    cells = [
        moved(moved(state.cell, state.heading), state.heading + 1, side) for side in (-1, 0, 1)
    ]
    values = [
        *(zone == index for index in range(4)),
        *(symbol(world, cell) == kind for cell in cells for kind in [*".:o*n~^T", None]),
        *(cell == world.target for cell in cells),
        *(cell in state.enemies for cell in cells),
        *(
            1 - state.time / scenario.timeout,
            state.fuel / scenario.fuel,
            state.resistance / scenario.resistance,
        ),
        *(last_action == action for action in range(3)),
    ]
    return [*map(float, values)]


def all_successes(world):
    """Return (time, fuel, resistance) of every success, by trying every action in every state."""
    frontier, successes = {start(world)}, set()
    while frontier:
        reached = {step(world, state, action) for state in frontier for action in range(3)}
        successes |= {(s.time, s.fuel, s.resistance) for s in reached if s.outcome == "success"}
        frontier = {state for state in reached if state.outcome == "running"}
    return successes


def rank(result):
    """Return a sort key for the paper's order, in which lower is better."""
    time, fuel, resistance = result
    return time, -fuel, -resistance
