//! Runs AmberScript compute tests on shc's simulator.
