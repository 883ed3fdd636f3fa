format = 1
circle = foe_circling + -0.05 * (shot_power + -0.73 * wave(0.29)) + -0.18 * 1.09 + 0.5 * shot_age + -0.07 * shot_power
retreat = room_anticlockwise + (-0.56 + bumped) * shot_age * (-0.61 + -0.05 * 0.1 + (gun_heat + ((-0.44 + 0.25 * room_behind) * wounded * energy + room_clockwise)))
aim = foe_circling - -0.12 * -0.02 + -0.14 * foe_circling
power = 2.35 + -0.11 * (-0.38 + 1.06) + -0.08 * 0.08 + -0.25 * clock + -0.39 * -0.06
remember = shot_power * foe_circling + clock + -0.04 * 1.38 + 0.05 * foe_circling + -0.3 * min(way, 0.32)
