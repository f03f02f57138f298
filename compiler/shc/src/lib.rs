//! A shader compiler for AMD GPUs.
