//! Drops what an edit has left without a use.

use super::conditions;
use crate::*;
use shc_support::IdVec;

/// Drops the instructions that reach no effect and no condition.
pub fn drop_unused(shader: &mut Shader) {
    for function in shader.callees.iter_mut().chain([&mut shader.main]) {
        let effects = function
            .values()
            .filter(|&value| function[value].op.is(Properties::EFFECT));
        let mut pending: Vec<_> = effects.chain(conditions(function)).collect();
        let mut is_used = IdVec::filled(function.insts.len(), false);
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut is_used[value], true) {
                pending.extend(function.args(value));
            }
        }
        for block in function.blocks.ids() {
            let kept: Vec<_> = function
                .block_insts(block)
                .iter()
                .copied()
                .filter(|&value| is_used[value])
                .collect();
            function.blocks[block].insts = function.order.add(kept);
        }
    }
}

/// Drops the functions that the entry point never reaches.
pub fn drop_uncalled(shader: &mut Shader) {
    let mut old: Vec<_> = std::mem::take(&mut shader.callees)
        .into_iter()
        .map(Some)
        .collect();
    let mut places = vec![0; old.len()];
    let mut kept = vec![std::mem::take(&mut shader.main)];
    let mut caller = 0;
    while let Some(function) = kept.get(caller) {
        let calls: Vec<_> = function
            .values()
            .filter(|&value| function[value].op == Op::Call)
            .collect();
        for call in calls {
            let Attrs::Index(callee) = kept[caller][call].attrs else {
                continue;
            };
            if let Some(function) = old[callee as usize].take() {
                places[callee as usize] = kept.len() as u32 - 1;
                kept.push(function);
            }
            kept[caller].insts[call].attrs = Attrs::Index(places[callee as usize]);
        }
        caller += 1;
    }
    shader.main = kept.remove(0);
    shader.callees = kept;
}
