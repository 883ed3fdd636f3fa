"""The reference agents that `gridwar train NAME` made.

docs/reference/baselines.md has their results.
"""

from baselines.learned.policy import NetworkPolicy, shipped_network


class _ReferenceAgent(NetworkPolicy):
    def __init__(self) -> None:
        super().__init__(shipped_network(self.name), self.name)
        if view := self.network.layout.shapes.get("view"):
            self.env_options = {"observation": "view", "view_radius": view[-1] // 2}


class Sensors(_ReferenceAgent):
    name = "ppo-sensors"


class View(_ReferenceAgent):
    name = "ppo-view"


class Escape(_ReferenceAgent):
    name = "ppo-escape"


class Enemy(_ReferenceAgent):
    name = "ppo-enemy"


class Duel(_ReferenceAgent):
    name = "ppo-duel"


class Waves(_ReferenceAgent):
    name = "ppo-waves"
