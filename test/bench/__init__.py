"""Measures lww_sink beside its peers; docs/benchmark.md gives the method."""
