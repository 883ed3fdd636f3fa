"""The pictures that a notebook shows of a world and of a plan."""

import io
from dataclasses import replace
from importlib.util import find_spec

from gym_gridwar.mission.render.scene import opening_scene, route_of
from gym_gridwar.mission.solver.search import Plan
from gym_gridwar.mission.world import World


def png_of(world: World | None, plan: Plan | None = None) -> bytes | None:
    """Return a PNG, or None if the `render` extra is missing. A notebook then shows the repr."""
    if world is None or not find_spec("pygame"):
        return None
    from gym_gridwar.display.drawing import pygame
    from gym_gridwar.mission.render.frame import scene_frame

    scene, file = opening_scene(world), io.BytesIO()
    if plan:
        note = f"time {plan.time}, fuel left {plan.fuel}, resistance {plan.resistance}"
        scene = replace(scene, best_route=route_of(world, plan.actions), note=note)
    pixels = scene_frame(scene).swapaxes(0, 1)
    pygame.image.save(pygame.surfarray.make_surface(pixels), file, "png")
    return file.getvalue()
