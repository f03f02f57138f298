//! The last steps before instruction selection: closing constructs, and divergence.
