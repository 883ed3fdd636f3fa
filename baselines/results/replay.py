"""Replays a saved episode, and finds the action that lost it."""

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any

from baselines.results.episode import Episode, HuntEpisode
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission import Action, Advice, MissionEnv, Outcome, World, oracle, solve
from gym_gridwar.mission.render.scene import Scene, route_of, scene_of

_resources = attrgetter("time", "fuel", "resistance")


class Replay:
    """Replays `episode` in `world`, and raises a ValueError unless it ends as it was saved."""

    def __init__(self, episode: Episode, world: World) -> None:
        self.episode, self.world = episode, world
        self._env: Any
        if isinstance(episode, HuntEpisode):
            pace, actions = episode.enemy_pace, episode.enemy_actions
            self._env = HuntEnv(world, enemy_pace=pace, enemy_actions=actions, can_wait=True)
        else:
            self._env = MissionEnv(world)
        *_, steps = self._steps()
        end = self._env.vehicle
        played = steps, Outcome(end.outcome).label, *_resources(end)
        saved = len(episode.actions), episode.outcome, *_resources(episode)
        if played != saved:
            raise ValueError(
                f"{episode.world}: the episode was saved in another world of this name. Its "
                f"steps, outcome, time, fuel and resistance were {saved}, and here are {played}"
            )
        self._final_scene = self._scene()
        # The fatal action's number, counted from 1. It is 0 if the world is unsolvable.
        self.lost_at: int | None = None
        self._analysis = self._analyse()

    def _steps(self) -> Iterator[int]:
        """Reset and step the env, yielding the number of actions played after each call."""
        env, episode = self._env, self.episode
        env.reset(seed=0)
        rows: Any = episode.actions
        if isinstance(episode, HuntEpisode):
            env.headers["stream"]["counter"] = int(episode.stream, 16)
            rows = [
                dict(zip(env.agents, (action, *map(int, orders)), strict=False))
                for action, orders in zip(rows, episode.enemy_orders.split(" "), strict=False)
            ]
        yield 0
        for count, row in enumerate(rows, 1):
            if env.vehicle.outcome == Outcome.RUNNING:
                env.step(row)
                yield count

    def _scene(self) -> Scene:
        game, slot = self._env.game, self._env.slots[0]
        return game.scene(slot) if isinstance(self._env, HuntEnv) else scene_of(game.worlds, slot)

    def _analyse(self) -> str:
        self._route: list[tuple[int, int]] = []
        if isinstance(self._env, HuntEnv):
            return "Against live enemies there is no optimum."
        try:
            if (best := solve(self.world)) is None:
                self.lost_at = 0
                return "The mission could not be won from the start."
            self._route = route_of(self.world, best.actions)
            return f"The optimum takes time {best.time}. {self._find_fatal_action()}".strip()
        except SearchLimitError as error:
            return f"When it was lost is unknown: {error}."

    def _find_fatal_action(self) -> str:
        previous_advice, vehicle = Advice(0, True, 0), self._env.vehicle
        for count in self._steps():
            if not (advice := oracle(self._env)).solvable:
                self.lost_at, self._lost_on = count, (vehicle.row, vehicle.col)
                taken = Action(self.episode.actions[count - 1])
                best = Action(previous_advice.action)
                return (
                    f"It became unwinnable at step {count}, by {taken.name.lower()} on "
                    f"{[*self._lost_on]}; {best.name.lower()} could still have won in time "
                    f"{previous_advice.time}."
                )
            previous_advice, vehicle = advice, self._env.vehicle
        return ""

    def scenes(self) -> Iterator[Scene]:
        trail = [self.world.start]
        for count in self._steps():
            scene, note = self._scene(), f"step {count}"
            if scene.position != trail[0]:
                trail = [scene.position, *trail]
            is_lost = self.lost_at is not None and count >= self.lost_at
            if is_lost:
                note += f", lost at step {self.lost_at}"
            mark = self._lost_on if is_lost and self.lost_at else None
            yield replace(scene, trail=trail, best_route=self._route, lost_on=mark, note=note)

    def report(self) -> list[str]:
        episode = self.episode
        headline = (
            f"{episode.policy} on {episode.world}, seed {episode.seed}: {episode.outcome} after "
            f"{len(episode.actions)} steps (time {episode.time}, fuel left {episode.fuel}, "
            f"resistance {episode.resistance})"
        )
        if self._final_scene.outcome == Outcome.DEATH:
            return [headline, _cause_of_death(self._final_scene), self._analysis]
        return [headline, self._analysis]


def _cause_of_death(scene: Scene) -> str:
    """Say which enemies killed the vehicle. They are numbered from 0, in the world's order."""
    colliding = [index for index, cell in enumerate(scene.enemies) if cell == scene.position]
    culprits = colliding or scene.shooters
    names = " and ".join(f"enemy {index} at {[*scene.enemies[index]]}" for index in culprits)
    return f"It died {'in a collision with' if colliding else 'by the fire of'} {names}."
