//! The machine IR: typed SSA over hardware ops and pseudo-ops, with two control-flow graphs.
//!
//! The *logical* graph is the path of one lane. The *linear* graph is the path of the wave, which
//! runs both arms of a divergent if. A vector register has a value for each lane, so it lives on
//! the logical graph. A scalar register belongs to the wave, so it lives on the linear one.
//!
//! A [`Program`] is flat tables of temps, instructions and blocks. An [`Inst`] has an [`Op`], any
//! number of [`Operand`]s, and the [`Modifiers`] of its format. The program's [`Phase`] says which
//! rules it obeys, and [`validate`] checks them. It prints as text, which [`parse`] reads back.

mod class;
mod image;
mod inst;
mod modifiers;
mod operand;
mod phase;
mod program;
mod pseudo;
mod slot;
mod text;
mod validate;

pub use class::{Bank, Class, File, PerBank};
pub use image::{ImageSources, texel_result_dwords};
pub use inst::{Inst, InstFlags, InstId, Op};
pub use modifiers::{AluModifiers, MemoryModifiers, Modifiers, Ordering};
pub use operand::{Operand, Temp};
pub use phase::{Form, Phase};
pub use program::{Block, BlockId, BlockKind, Graph, Program, Resources};
pub use pseudo::{
    Combiner, Construct, ConstructId, DualSourceOperands, InitScratchOperands, OperandNames,
    Pending, PermuteWholeWaveOperands, Pseudo, PseudoInfo, ReduceOperands, Reduction, SavedExec,
    Shape, Span, SwapHalfWavesOperands,
};
pub use slot::{SlotPlace, SpillSlot};
pub use text::{Places, machine_text_config, parse};
pub use validate::{Violation, validate, validate_expanded};
