format = 1
circle = foe_circling + -0.15 * shot_power + 0.05 * 0.92 + 0.03 * 0.82 + 0.5 * shot_age + -0.12 * foe_room + -0.02
retreat = room_anticlockwise + (-0.6 + bumped) * distance * (-0.84 + 0.0 * 0.1 + (gun_heat + ((0.15 + 0.02 * bumped + -0.1) * energy + wave(room_clockwise / ((0.09 + foe_retreating) * 1.29))) + -0.44 * -2.14)) + 0.08 * shot_power
aim = foe_circling + -0.17 * (foe_circling + (-0.11 * room_clockwise + (bumped + 0.11 * ((0.1 + -0.16 * foe_room) / 0.29 * wave(1.55 + random))) * -0.42)) + 0.29 * -0.21 + -0.05 * -0.79
power = 2.27 + wounded + -0.04 * shot_power + (-0.25 + -0.39 * wounded) * clock + (foe_room * 0.38 + bumped * memory) * bumped + -0.62 * bumped + 0.32 * (-0.15 if memory > 0 else random) + 0.27 * wounded + -0.18 * -1.14
remember = gun_heat + 0.01 * -0.87
