format = 1
circle = way if random > -0.9 else -way  # Every function, once.
retreat = max(1 - distance, -0.5) + 0.1 * wave(clock)
aim = foe_circling / abs(1.25)
power = min(2, energy * 3) * sign(foe_energy)
remember = memory
