"""The programs that Leveret runs in the benchmarks. See `benchmarks.producer`."""
