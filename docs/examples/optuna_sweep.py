"""Tune PPO with Optuna, pruning poor runs. Usage: python optuna_sweep.py [STEPS] [TRIALS]"""

import sys

import optuna

import baselines

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
trials = int(sys.argv[2]) if len(sys.argv) > 2 else 20


def objective(trial):
    def report(figures):
        if "success" in figures:  # This update has a validation score.
            trial.report(figures["success"], figures["steps"])
            if trial.should_prune():
                raise optuna.TrialPruned

    agent = baselines.train(
        "mission",
        env={"size": 15, "maps": 100},
        steps=steps,
        learning_rate=trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        entropy=trial.suggest_float("entropy", 1e-3, 0.1, log=True),
        callback=report,
    )
    return agent.training["curve"][-1]["success"]


pruner = optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=steps // 4)
sampler = optuna.samplers.TPESampler(seed=0)
study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
study.optimize(objective, n_trials=trials)
pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
print(f"Best: {study.best_value:.3f} with {study.best_params}; {len(pruned)} trials were pruned")
