"""The built-in opponents. Each module defines one `ROBOT`."""

SAMPLE_ROBOTS = (
    *("corners", "fire", "walls", "sittingduck", "spinbot"),
    *("crazy", "tracker", "trackfire", "ramfire"),
)
OPPONENTS = (*SAMPLE_ROBOTS, "veteran", "champion")
