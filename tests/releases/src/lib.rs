//! What users have kept from earlier releases, unchanged, in a folder for each release.
//!
//! | Folder | Holds | Tested by |
//! |---|---|---|
//! | `programs` | Its Rust examples and its C header | This crate |
//! | | Its C example | `compiler/capi/tests` |
//! | `dumps` | What its command printed after each pass | `tests/tests/compiler/releases.rs` |
//! | `stored` | A script, statistics and a code object | `compiler/cli/tests/cli/releases.rs` |
//!
//! `capture-N` is what the driver wrote in version N of the format of captures. It is tested by
//! `compiler/cli/tests/cli/captures.rs`.
//!
//! Never edit these files to make a test pass: users cannot edit theirs.
