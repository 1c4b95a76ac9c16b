"""Public benchmarks, read into the graphs and tools that their task families use."""
