//! A builder that folds, rewrites and value-numbers each instruction as it is made.
