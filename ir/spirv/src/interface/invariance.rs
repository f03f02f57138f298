//! `Invariant`: two shaders that compute an output in the same way must give the same bits.
//!
//! Which products are fused depends on what else reads them, so all that such an output depends on
//! must be exact. That is known only once the shader has been read, and reading simplifies. So the
//! whole shader is read as provisionally exact, and here the rest is set free again.

use shc_nir::{ConstructKind, Flags, Function, Properties, Value};
use shc_support::IdVec;

#[derive(Default)]
pub struct Invariance {
    work_list: Vec<Value>,
    is_required: IdVec<Value, bool>,
}

impl Invariance {
    pub fn clear(&mut self) {
        self.work_list.clear();
    }

    /// Records the value of an invariant output.
    pub fn require(&mut self, value: Value) {
        self.work_list.push(value);
    }

    pub fn settle(&mut self, function: &mut Function) {
        // A value can also reach an output by steering a branch, or through memory.
        for construct in function.constructs.iter() {
            if let ConstructKind::If { condition, .. } = construct.kind {
                self.work_list.push(condition);
            }
        }
        let writes = |&value: &Value| {
            let op = function[value].op;
            op.is(Properties::WRITES) || (op.indexes_location() && op.is(Properties::EFFECT))
        };
        self.work_list.extend(function.values().filter(writes));

        self.is_required.refill(function.insts.len(), false);
        while let Some(value) = self.work_list.pop() {
            if !std::mem::replace(&mut self.is_required[value], true) {
                self.work_list.extend(function.args(value));
            }
        }
        for (inst, &is_required) in function.insts.iter_mut().zip(self.is_required.iter()) {
            if inst.flags.contains(Flags::PROVISIONALLY_EXACT) {
                inst.flags -= Flags::PROVISIONALLY_EXACT;
                if is_required {
                    inst.flags |= Flags::EXACT;
                }
            }
        }
        // What has been set free may now simplify.
        function.is_simplified = false;
    }
}
