//! Wait counters and hazards: what must stand between two instructions, on any path through a
//! program.
//!
//! A [`Survey`] boils each instruction down to the facts that rules ask about. A [`Model`] steps a
//! [`State`] over those facts and says what an instruction still needs, and a [`Flow`] carries
//! states along branches until they settle. The compiler inserts what is needed; [`check`] reports
//! it.

mod check;
mod counters;
mod exports;
mod facts;
mod flow;
mod graphics;
mod lanes;
mod limits;
mod model;
mod open;
mod pending;
mod program;
mod rule;
mod rulebook;
#[rustfmt::skip]
mod rules;
mod survey;

pub use check::{CheckOptions, Finding, MAX_FINDINGS, check, rule_names};
pub use counters::{Traffic, Wait, wait_for};
pub use facts::{Facts, Kinds, Roles, Span, Use};
pub use flow::{Flow, Join};
pub use limits::{FAULTY_BRANCH_DISTANCE, is_safe_pair};
pub use model::{Model, State, wait_before_new_branch};
pub use rule::Level;
pub use survey::{DEALLOC_VGPRS, Survey};
