//! The outputs of a geometry shader, once all of it has been read.
//!
//! Within a loop a variable may look written, though only a phi of undefined values stands for it.
//! A clip distance that counted for that reason would clip at random.

use crate::binary::Result;
use crate::translator::Translator;
use shc_abi::{ShaderStage, Varying};
use shc_nir::{Attrs, Function, Location, Op, Value};
use shc_support::{HashMap, IdVec};
use spirv::BuiltIn;

/// Whether each value is anything but undefined on some path.
fn defined_values(function: &Function) -> IdVec<Value, bool> {
    let mut is_defined = IdVec::default();
    is_defined.refill(function.insts.len(), false);
    let mut readers = HashMap::<Value, Vec<Value>>::default();
    for phi in function.values().filter(|&it| function[it].op == Op::Phi) {
        for &operand in function.args(phi) {
            readers.entry(operand).or_default().push(phi);
        }
    }
    let computes = |&it: &Value| !matches!(function[it].op, Op::Phi | Op::Undef);
    let mut work_list: Vec<_> = function.insts.ids().filter(computes).collect();
    while let Some(value) = work_list.pop() {
        is_defined[value] = true;
        work_list.extend(readers.remove(&value).unwrap_or_default());
    }
    is_defined
}

/// The array that a store writes, and the element, if it is one of the distances.
fn stored_distance(function: &Function, value: Value) -> Option<(BuiltIn, u32)> {
    let (Op::StoreOutput, Attrs::Io(io)) = (function[value].op, function[value].attrs) else {
        return None;
    };
    let (built_in, vector) = match io.location {
        Location::Varying(Varying::Distances(vector)) => (BuiltIn::ClipDistance, vector),
        Location::CullDistances(vector) => (BuiltIn::CullDistance, vector),
        _ => return None,
    };
    Some((built_in, (4 * vector + io.component).into()))
}

impl Translator {
    /// Drops the stores of nothing, and puts the distances that remain into one array.
    pub fn settle_emitted_outputs(&mut self, function: &mut Function) -> Result {
        if self.info.shader_stage != ShaderStage::Geometry {
            return Ok(());
        }
        let is_defined = defined_values(function);
        function.drop_effects(|function, value| {
            function[value].op == Op::StoreOutput && !is_defined[function.args(value)[0]]
        });
        let distance = |store| Some((store, stored_distance(function, store)?));
        let distances: Vec<_> = function.values().filter_map(distance).collect();
        for &(_, (built_in, index)) in &distances {
            self.count_distance(built_in, index)?;
        }
        for (store, (built_in, index)) in distances {
            function.insts[store].attrs = Attrs::Io(self.distance(built_in, index));
        }
        Ok(())
    }
}
