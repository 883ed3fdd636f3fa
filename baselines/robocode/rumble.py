"""RoboRumble, Robocode's league, as it stood on 2026-10-29 with 1,222 robots.

The numbers are from its rankings, as kept in the GitHub repository lgriffin/Hadur_Robot.
"""

from collections.abc import Iterable

import numpy as np

# Jar names and ranks. Each robot is from the middle of a 24th of the ranking, chosen by rank alone.
SAMPLE = {
    "mue.Ascendant_1.2.27": 25,
    "simonton.mega.SniperFrog_1.0.fix2": 74,
    "jam.mini.Raiko_0.43": 127,
    "cw.megas.Silhouette_1.1": 181,
    "xander.cat.Mikey_1.2": 229,
    "cx.mini.BlackSwans_0.60": 278,
    "deo.virtual.RainbowBot_1.0": 331,
    "emp.Yngwie_1.11": 381,
    "exauge.GateKeeper_1.1.121g": 433,
    "bvh.mini.Mjolnir_0.3": 485,
    "as.xbots_1.0": 535,
    "mld.LittleBlackBook_1.69e": 585,
    "gh.nano.Grofvuil_0.2": 635,
    "EE.LittleBig_1.0": 686,
    "takeBot.WeavingWiggle_1.1": 738,
    "sigterm.Sigterm_1.0": 790,
    "sgp.SleepingGoat_1.1": 840,
    "lundal.Mark8_2012.09.15": 890,
    "lunchie.Lunchbox_0.93": 942,
    "stelo.Lifestealer_1.0": 994,
    "adt.Ar1_2.1": 1044,
    "mbh.Mbh_0.1": 1094,
    "zh.UnderDog_0.0.2": 1146,
    "chickenfuego.UrChicken2_1.0": 1195,
}
_RANKS = (1, 5, 10, 25, *range(50, 1201, 50), 1222)
_APS = (
    *(94.98, 91.24, 87.73, 84.90, 82.41, 77.40, 71.84, 68.78, 65.92, 64.27),
    *(62.29, 60.05, 57.68, 55.74, 53.18, 50.89, 48.75, 47.22, 45.14, 43.21),
    *(40.99, 38.49, 35.86, 33.13, 29.36, 23.58, 16.10, 8.10, 0.00),
)


def approximate_rank(aps: float, robots: Iterable[str]) -> int | None:
    """Return the rank of an average percentage score, or None if `robots` is not the sample."""
    if set(robots) != set(SAMPLE):
        return None
    return round(float(np.interp(aps, _APS[::-1], _RANKS[::-1])))
