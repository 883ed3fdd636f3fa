from baselines.robocode.export import find_jdk as find_jdk
