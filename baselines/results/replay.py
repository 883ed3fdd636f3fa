"""Plays a saved episode again, and finds where it went wrong."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from baselines.results.episode import Episode, HuntEpisode
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission import Action, Advice, MissionEnv, Outcome, World, oracle, solve
from gym_gridwar.mission.render.scene import Scene, route_of, scene_of


class Replay:
    """It raises a ValueError unless `episode` plays out in `world` as it was saved."""

    def __init__(self, episode: Episode, world: World) -> None:
        self.episode, self.world = episode, world
        self._env: Any = (
            HuntEnv(
                world,
                enemy_pace=episode.enemy_pace,
                enemy_actions=episode.enemy_actions,
                can_wait=True,
            )
            if isinstance(episode, HuntEpisode)
            else MissionEnv(world)
        )
        count = sum(1 for _ in self._steps()) - 1
        end = self._env.vehicle
        played = count, Outcome(end.outcome).label, end.time, end.fuel, end.resistance
        saved = (
            len(episode.actions),
            episode.outcome,
            episode.time,
            episode.fuel,
            episode.resistance,
        )
        if played != saved:
            raise ValueError(
                f"{episode.world}: the episode was saved in another world of this name. Its "
                f"steps, ending, time, fuel and resistance were {saved}, and here they are {played}"
            )
        self._final_scene = self._scene()
        # The number of the fatal action, from 1; 0 if there never was a way.
        self.lost_at: int | None = None
        self._analysis = self._analyse()

    def _steps(self) -> Iterator[int]:
        """Yield how many actions have been played, while the env stands there."""
        env, episode = self._env, self.episode
        env.reset(seed=0)
        rows: Any = episode.actions
        if isinstance(episode, HuntEpisode):
            env.headers["stream"]["counter"] = int(episode.stream, 16)
            each = zip(episode.actions, episode.enemy_orders.split(" "), strict=False)
            rows = [
                dict(zip(env.agents, (own, *map(int, word)), strict=False)) for own, word in each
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
                taken, best = (
                    Action(self.episode.actions[count - 1]),
                    Action(previous_advice.action),
                )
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
            trail = [scene.position] * (scene.position != trail[0]) + trail
            is_lost = self.lost_at is not None and count >= self.lost_at
            if is_lost:
                note += f", lost at step {self.lost_at}"
            mark = self._lost_on if is_lost and self.lost_at else None
            yield replace(scene, trail=trail, best_route=self._route, lost_on=mark, note=note)

    def report(self) -> list[str]:
        episode = self.episode
        return [
            f"{episode.policy} on {episode.world}, seed {episode.seed}: {episode.outcome} after "
            f"{len(episode.actions)} steps (time {episode.time}, fuel left {episode.fuel}, "
            f"resistance {episode.resistance})",
            *(
                [_cause_of_death(self._final_scene)]
                if self._final_scene.outcome == Outcome.DEATH
                else []
            ),
            self._analysis,
        ]


def _cause_of_death(scene: Scene) -> str:
    """Enemies count from 0, in the order of the world's."""
    colliding = [index for index, cell in enumerate(scene.enemies) if cell == scene.position]
    culprits = " and ".join(
        f"enemy {index} at {[*scene.enemies[index]]}" for index in colliding or scene.shooters
    )
    return (
        f"It died in a collision with {culprits}."
        if colliding
        else f"It died by the fire of {culprits}."
    )
