"""Fine-tune ppo-waves against champion. Usage: python fine_tune.py [STEPS] [BATTLES]"""

import sys

import baselines

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000
battles = int(sys.argv[2]) if len(sys.argv) > 2 else 100

# The observations, actions and reward are those of `init`, unless `env` names others.
agent = baselines.train("duel", init="ppo-waves", env={"opponent": "champion"}, steps=steps)
agent.save("tuned.npz")
for tank in ("ppo-waves", "tuned.npz"):
    results = baselines.battle([tank, "champion"], battles=battles, rounds=35, seed=10_000)
    print(f"{tank}: {results.score_share[0].text(3)} of the points")
