"""The modules whose `__all__` is the public interface."""

MODULES = (
    *("gym_gridwar", "gym_gridwar.mission", "gym_gridwar.hunt", "gym_gridwar.tanks"),
    *("gym_gridwar.tanks.robots", "gym_gridwar.hunt_v0", "gym_gridwar.battle_v1"),
    *("baselines", "baselines.enemies_v0", "gym_gridwar.sb3"),
)
