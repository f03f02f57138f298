//! Integration tests, the random shader generator and benchmarks.
