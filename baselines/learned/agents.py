"""The reference agents that `gridwar train NAME` made. docs/agents.md has what each achieves."""

from baselines.learned.policy import Agent, shipped_network


class _Reference(Agent):
    def __init__(self) -> None:
        super().__init__(shipped_network(self.name), self.name)


class Sensors(_Reference):
    name = "ppo-sensors"


class View(_Reference):
    name = "ppo-view"


class Escape(_Reference):
    name = "ppo-escape"


class Enemy(_Reference):
    name = "ppo-enemy"


class Duel(_Reference):
    name = "ppo-duel"
