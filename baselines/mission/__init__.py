"""The mission's algorithms. Make them with `baselines.make`."""
