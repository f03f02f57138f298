//! Reads an input where a shader reads its own copy of it.
//!
//! Compilers of HLSL copy a whole patch into local arrays, and index those:
//!
//! ```text
//! array[2 * v + 1] = @load_per_vertex_input (v) (location 1, y)      for each v
//! %y = array[2 * %i + 1]                          %y = @load_per_vertex_input (%i) (location 1, y)
//! ```
//!
//! The array would cost a select for each element, and hide that an invocation reads its own vertex.
//! Inputs never change, and an element is undefined until it is stored, so the order of the stores
//! and the loads does not matter.

use crate::lower::legalize::merged::Indexed;
use shc_nir::*;
use shc_support::HashMap;
use std::collections::BTreeMap;

/// For each element of an array that is stored to, the `load_per_vertex_input` that it copies.
type Copies = BTreeMap<u64, Value>;

/// The vertex and the component that a load names by constants.
fn fixed_input(function: &Function, load: Value) -> Option<(u64, Io)> {
    let read = Indexed::of(function, load)?;
    let is_fixed = function[load].op == Op::LoadPerVertexInput
        && function.constant(*function.args(load).last()?).is_some();
    let vertex = function.constant(read.vertex.filter(|_| is_fixed)?)?;
    Some((vertex, read.io))
}

/// The array of an op on registers, and the constant part of its index.
fn element(function: &Function, access: Value) -> Option<(Value, u64)> {
    let Attrs::Memory(memory) = function[access].attrs else {
        return None;
    };
    let is_array = |&&arg: &&Value| function[arg].op == Op::DeclReg;
    let array = function.args(access).iter().find(is_array)?;
    Some((*array, memory.base as u64))
}

/// An index as a value and its constant factor.
fn factors(function: &Function, index: Value) -> (Value, u64) {
    match (function[index].op, function.args(index)) {
        (Op::Imul, &[value, by]) if let Some(factor @ 1..) = function.constant(by) => {
            (value, factor)
        }
        (Op::Ishl, &[value, by]) if let Some(shift @ ..8) = function.constant(by) => {
            (value, 1 << shift)
        }
        _ => (index, 1),
    }
}

/// The input that a load from an array of copies reads: one load of its component, and its vertex.
fn copied_input(
    function: &Function,
    load: Value,
    first: u64,
    copies: &Copies,
) -> Option<(Value, Value)> {
    let copied = *copies
        .get(&first)
        .filter(|&&it| function[it].ty == function[load].ty)?;
    let &[_, index] = function.args(load) else {
        return Some((copied, function.args(copied)[0]));
    };
    let (vertex, stride) = factors(function, index);
    let (_, io) = fixed_input(function, copied)?;
    let mut reached =
        (copies.range(first..)).filter(|(at, _)| (*at - first).is_multiple_of(stride));
    let is_of_its_vertex = |(at, &copy): (&u64, &Value)| {
        fixed_input(function, copy) == Some(((at - first) / stride, io))
    };
    (first < stride && reached.all(is_of_its_vertex)).then_some((copied, vertex))
}

/// The function has no calls.
pub fn forward_copied_inputs(function: &mut Function) {
    // None for an array that holds anything else.
    let mut arrays = HashMap::<Value, Option<Copies>>::default();
    let mut loads = Vec::new();
    for value in function.values() {
        let op = function[value].op;
        let Some((array, at)) = element(function, value) else {
            continue;
        };
        let entry = arrays.entry(array).or_insert(Some(Copies::new()));
        if matches!(op, Op::LoadReg | Op::LoadRegIndirect) {
            loads.push((value, array, at));
            continue;
        }
        let data = function.args(value)[0];
        let is_copy = op == Op::StoreReg && fixed_input(function, data).is_some();
        let is_first = |copies: &mut Copies| *copies.entry(at).or_insert(data) == data;
        if !is_copy || !entry.as_mut().is_some_and(is_first) {
            *entry = None;
        }
    }

    let mut still_read = Vec::new();
    for (load, array, at) in loads {
        let copies = arrays[&array].as_ref();
        match copies.and_then(|copies| copied_input(function, load, at, copies)) {
            Some((copied, vertex)) => {
                let args = [vertex, function.args(copied)[1]];
                let args = function.operands.add(args);
                function.insts[load] = Inst {
                    args,
                    ..function[copied]
                };
            }
            None => still_read.push(array),
        }
    }
    for array in still_read {
        arrays.remove(&array);
    }
    function.drop_effects(|function, value| {
        let array = element(function, value).map(|(array, _)| array);
        function[value].op == Op::StoreReg && array.is_some_and(|array| arrays.contains_key(&array))
    });
}
