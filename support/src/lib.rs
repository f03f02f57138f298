//! What every part of shc shares: typed ids, list pools, dominance and diagnostics. It knows
//! nothing of GPUs.

mod diagnostic;
mod dominance;
mod hex;
mod ids;
mod pasted;
mod pool;
mod suggest;
mod union_find;

pub use diagnostic::Diagnostic;
pub use dominance::Dominance;
pub use hex::hex_dwords;
pub use ids::{Id, IdVec};
pub use pasted::{after_line_number, without_line_number, without_log_marks};
pub use pool::{List, Pool};
pub use suggest::nearest;
pub use union_find::UnionFind;

/// The hash map of the project. Its order must never reach an output.
pub type HashMap<K, V> = fxhash::FxHashMap<K, V>;
/// The hash set of the project. Its order must never reach an output.
pub type HashSet<K> = fxhash::FxHashSet<K>;
