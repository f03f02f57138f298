//! The group `emit`: from an expanded program to the words that a driver uploads.
//!
//! | Pass | Does | Gives |
//! |---|---|---|
//! | [`linearize`] | Lists the hardware instructions, with real branches | [`Code`] |
//! | [`vopd`] | Pairs vector instructions that can issue as one | [`Code`] |
//! | [`Waits`] | Adds waits for memory, and fixes for hazards | [`Sequence`] |
//! | [`Hints`] | Adds `s_clause` and `s_delay_alu` | [`Sequence`] |
//! | [`encode`] | Turns instructions into words | [`Image`] |
//! | [`Relax`] | Adds hops for branches that do not reach | [`Image`] |
//! | [`fixups`] | Fills in distances, and appends padding and constant data | [`Output`] |
//!
//! The order is forced. A hazard is a matter of which instructions are neighbours, so nothing moves
//! after `vopd`. Each later pass only adds instructions, and none that could undo earlier work.
//! Distances are known only once all else has its size. All forms but the last share one [`text`].

mod code;
mod encode;
mod fixups;
mod hints;
mod linearize;
mod relax;
mod sequence;
pub mod text;
mod vopd;
mod waits;

pub use code::{Code, Line, Link};
pub use encode::{Image, encode};
pub use fixups::{Output, fixups};
pub use hints::Hints;
pub use linearize::{as_hardware, linearize};
pub use relax::{FULL_BRANCH_RANGE, Relax};
pub use sequence::Sequence;
pub use vopd::vopd;
pub use waits::{VgprRelease, Waits};
