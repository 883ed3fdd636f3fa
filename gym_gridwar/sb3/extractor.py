"""A small convolutional network for the vehicle's surroundings.

Saved SB3 models refer to this module by its path, and to the layers by their attribute names.
"""

from typing import Any

import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from gym_gridwar.layout import Layout
from gym_gridwar.mission.agent.views import CODES
from gym_gridwar.mission.constants import TERRAINS
from gym_gridwar.utils.checks import check_int

_PIECE_BITS = 4, 2, 1  # The target, an enemy, and an enemy after the next move.


class GridExtractor(BaseFeaturesExtractor):  # type: ignore[misc]
    """An SB3 features extractor: two convolutions over the grid, joined with the sensors.

    Use it with "MlpPolicy", as `policy_kwargs={"features_extractor_class": GridExtractor}`.

    Args:
        observation_space: The space of an env with `observation="grid"`. SB3 passes it.
        features_dim: The number of output features.
        channels: The number of channels in each convolution.
    """

    def __init__(self, observation_space: Any, features_dim: int = 128, channels: int = 16) -> None:
        super().__init__(observation_space, check_int("features_dim", features_dim, 1))
        self._layout = Layout(getattr(observation_space, "gridwar", {}).get("layout", {}))
        if "grid" not in self._layout or observation_space.shape != (self._layout.size,):
            raise ValueError(
                "observation_space: GridExtractor needs an env with observation='grid', "
                "and no wrapper that changes its observations"
            )
        channels, side = check_int("channels", channels, 1), self._layout.shapes["grid"][-1]
        padding = int(side < 5)  # Each unpadded convolution shortens the side by two.
        self._convolutions = torch.nn.Sequential(
            torch.nn.Conv2d(TERRAINS + len(_PIECE_BITS) + 1, channels, 3, padding=padding),
            torch.nn.ReLU(),
            torch.nn.Conv2d(channels, channels, 3),
            torch.nn.ReLU(),
            torch.nn.Flatten(),
        )
        inputs = channels * (side - 4 + 2 * padding) ** 2 + self._layout["grid"].start
        self._joined = torch.nn.Sequential(torch.nn.Linear(inputs, features_dim), torch.nn.ReLU())

    def forward(self, observations: Any) -> Any:
        """Return the features of a batch of `observations`."""
        sensors = observations[:, : self._layout["grid"].start]
        features = self._convolutions(planes_of(self._layout.split(observations)["grid"]))
        return self._joined(torch.cat((sensors, features), dim=1))


def planes_of(grids: Any) -> Any:
    """Decode a batch of grids into the planes of the "view" observation, except the vehicle's."""
    if not torch.compiler.is_compiling() and (grids.min() < 0 or grids.max() > 1):
        raise ValueError("observations: the grid holds codes, so it cannot be normalised")
    terrain, pieces = (grids[:, :2] * CODES).round().long().unbind(1)
    one_hot = torch.eye(TERRAINS, device=grids.device)[terrain]
    bits = pieces[..., None] & torch.tensor(_PIECE_BITS, device=grids.device) != 0
    return torch.cat((one_hot, bits, grids[:, 2, ..., None]), dim=-1).permute(0, 3, 1, 2)
