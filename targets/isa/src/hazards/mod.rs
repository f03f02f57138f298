//! Wait counters and hazards: the rules, and a checker that reads them.
