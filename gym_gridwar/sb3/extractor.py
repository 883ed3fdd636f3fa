"""A small convolutional network for the vehicle's surroundings."""

from typing import Any

import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from gym_gridwar.layout import Layout
from gym_gridwar.mission.agent.views import CODES
from gym_gridwar.mission.constants import TERRAINS
from gym_gridwar.utils.checks import check_int

_PIECE_BITS = 4, 2, 1  # The target, an enemy, and an enemy after the next move.


class GridExtractor(BaseFeaturesExtractor):  # type: ignore[misc]
    """Two convolutions over the grid, joined with the sensors. Give it to "MlpPolicy" as
    `policy_kwargs={"features_extractor_class": GridExtractor}`.

    Args:
        observation_space: Of an env with `observation="grid"`. SB3 passes it.
        features_dim: How many features it gives.
        channels: Of each convolution.
    """

    def __init__(self, observation_space: Any, features_dim: int = 128, channels: int = 16) -> None:
        super().__init__(observation_space, check_int("features_dim", features_dim, 1))
        self._layout = Layout(getattr(observation_space, "gridwar", {}).get("layout", {}))
        if "grid" not in self._layout or observation_space.shape != (self._layout.size,):
            raise ValueError(
                "observation_space: GridExtractor needs that of an env with observation='grid', "
                "and no wrapper that changes its observations"
            )
        channels, side = check_int("channels", channels, 1), self._layout.shapes["grid"][-1]
        padding = int(side < 5)  # Each convolution takes two from the side.
        self._convolutions = torch.nn.Sequential(
            torch.nn.Conv2d(TERRAINS + len(_PIECE_BITS) + 1, channels, 3, padding=padding),
            torch.nn.ReLU(),
            torch.nn.Conv2d(channels, channels, 3),
            torch.nn.ReLU(),
            torch.nn.Flatten(),
        )
        seen = channels * (side - 4 + 2 * padding) ** 2 + self._layout["grid"].start
        self._joined = torch.nn.Sequential(torch.nn.Linear(seen, features_dim), torch.nn.ReLU())

    def forward(self, observations: Any) -> Any:
        """The features of a batch of `observations`."""
        sensors = observations[:, : self._layout["grid"].start]
        seen = self._convolutions(planes_of(self._layout.split(observations)["grid"]))
        return self._joined(torch.cat((sensors, seen), dim=1))


def planes_of(grids: Any) -> Any:
    """A batch of grids as the planes of the view, but for the vehicle's."""
    if grids.min() < 0 or grids.max() > 1:
        raise ValueError("observations: the grid holds codes, so it cannot be normalised")
    terrain, pieces = (grids[:, :2] * CODES).round().long().unbind(1)
    kinds = torch.eye(TERRAINS, device=grids.device)[terrain]
    bits = pieces[..., None] & torch.tensor(_PIECE_BITS, device=grids.device) != 0
    return torch.cat((kinds, bits, grids[:, 2, ..., None]), dim=-1).permute(0, 3, 1, 2)
