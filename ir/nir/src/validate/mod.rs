//! Checks everything that the passes take for granted, so that no input can make one of them panic.

mod calls;
mod flow;
mod graphics;
mod image;
mod types;

pub(crate) use image::{Need, is_image_op, need};

use crate::*;
use shc_abi::{MAX_SETS, ShaderStage};
use shc_support::Diagnostic;

/// Checks the header's limits, the control-flow tree, dominance, types, attributes and calls.
pub fn validate(shader: &Shader) -> Result<(), Diagnostic> {
    let info = &shader.info;
    header(info).map_err(|cause| Diagnostic::at(info.source as usize, cause))?;
    for function in std::iter::once(&shader.main).chain(&shader.callees) {
        flow::check(function)?;
        let floating = function
            .insts
            .ids()
            .filter(|&value| function.is_floating(value));
        let check = |value| {
            types::check(info, function, value).map_err(|cause| fault(function, value, &cause))
        };
        floating.chain(function.values()).try_for_each(check)?;
    }
    if info.shader_stage != ShaderStage::Compute {
        graphics::check_stores(shader)?;
    }
    calls::check(shader)
}

fn header(info: &Info) -> Result<(), String> {
    limits(info)?;
    graphics::header(info)?;
    if info.workgroup_size.contains(&0) {
        return Err("a workgroup has at least one invocation along each axis".into());
    }
    let [width, height, depth] = info.workgroup_size;
    match info.derivative_group {
        Some(DerivativeGroup::Quads) if width % 2 != 0 || height % 2 != 0 => {
            return Err("derivatives in quads need a workgroup of even width and height".into());
        }
        Some(DerivativeGroup::Linear) if width * height * depth % 4 != 0 => {
            return Err("linear derivatives need a multiple of four invocations".into());
        }
        _ => {}
    }
    let mut kinds = info.args.iter().flatten().map(|arg| arg.kind);
    if info.kernargs.is_some() && !kinds.any(|kind| kind == shc_abi::ArgKind::KernargAddress) {
        return Err("a `kernargs:` line needs `kernarg_address` in the `args:` line".into());
    }
    if !info
        .bindings
        .is_sorted_by(|a, b| (a.set, a.binding) < (b.set, b.binding))
    {
        return Err("the bindings are not sorted, or one is listed twice".into());
    }
    match info
        .bindings
        .iter()
        .find(|entry| entry.set >= MAX_SETS || entry.count > MAX_DESCRIPTORS)
    {
        Some(entry) => Err(format!(
            "binding {} of set {}: there are {MAX_SETS} sets, and a binding has at most {MAX_DESCRIPTORS} descriptors",
            entry.binding, entry.set
        )),
        None => Ok(()),
    }
}

/// The limits that hold for a header even while it is incomplete.
pub(crate) fn limits(info: &Info) -> Result<(), String> {
    let invocations: u128 = info
        .workgroup_size
        .iter()
        .map(|&size| u128::from(size))
        .product();
    let rows = [
        (invocations, MAX_INVOCATIONS, "invocations in a workgroup"),
        (
            info.shared_size.into(),
            MAX_SHARED_SIZE,
            "bytes of shared memory",
        ),
        (
            info.scratch_size.into(),
            MAX_SCRATCH_SIZE,
            "bytes of scratch memory",
        ),
    ];
    match rows
        .into_iter()
        .find(|&(asked, most, _)| asked > u128::from(most))
    {
        Some((asked, most, what)) => Err(format!("{asked} {what}, but the most is {most}")),
        None => Ok(()),
    }
}

#[cold]
fn fault(function: &Function, value: Value, cause: &str) -> Diagnostic {
    let inst = &function[value];
    Diagnostic::at(
        inst.source as usize,
        format!("`{}`: {cause}", inst.op.name()),
    )
}
