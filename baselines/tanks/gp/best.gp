format = 1
circle = foe_circling + (energy + -0.19 * (0.35 * energy)) * -0.26 * foe_room + 0.3 * shot_age + 0.02 * retreating + -0.2 * room_behind
retreat = min(0.23, energy) + abs(-gun_heat) + -0.34 * 0.12
aim = 0.81 * circling + 0.51 * abs(bumped) + 0.02 * foe_energy + -0.01 * room_anticlockwise
power = shot_power + (-1.0 * (retreating / way) + 0.14) + -0.35 * 0.15 + 0.14 / 1.22 * 0.27 + -0.14 * energy
remember = foe_retreating - -0.47 + -0.52 * (circling + 0.33)
