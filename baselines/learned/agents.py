"""The reference agents that `gridwar train NAME` made. docs/agents.md has their results."""

from baselines.learned.policy import NetworkPolicy, shipped_network


class _ReferenceAgent(NetworkPolicy):
    def __init__(self) -> None:
        super().__init__(shipped_network(self.name), self.name)


class _ViewAgent(_ReferenceAgent):
    def __init__(self) -> None:
        super().__init__()
        side = self.network.layout.shapes["view"][-1]
        self.env_options = {"observation": "view", "view_radius": side // 2}


class Sensors(_ReferenceAgent):
    name = "ppo-sensors"


class View(_ViewAgent):
    name = "ppo-view"


class Escape(_ViewAgent):
    name = "ppo-escape"


class Enemy(_ReferenceAgent):
    name = "ppo-enemy"


class Duel(_ReferenceAgent):
    name = "ppo-duel"
