"""Where worlds come from: names, files, the generator, the benchmark and the pools."""
