//! Chooses the [`Abi`] from the options and the shader's header.
//!
//! | The shader has | For Vulkan | For HSA |
//! |---|---|---|
//! | No `args:` line | The driver's convention | HSA's, with a segment that is planned here |
//! | An `args:` line | That, with the line's registers | The same, and its arguments are mapped |
//! | A `kernargs:` line too | HSA's, with that segment and those registers | The same |

use super::driver_nir::{self, TableRead};
use super::push_constants::constant_bytes;
use super::tables::Table;
use crate::analysis::Liveness;
use crate::{Caller, Options};
use shc_abi::{Abi, ArgKind, Binding, BindingLayout, DescriptorKind};
use shc_abi::{Kernargs, Linkage, MAX_PUSH_BYTES, Stage};
use shc_nir::*;
use shc_support::Diagnostic;

pub fn choose(
    shader: &Shader,
    live: &Liveness,
    options: &Options,
    stage: Stage,
) -> Result<Abi, Diagnostic> {
    let info = &shader.info;
    let config = options.config;
    (options.convention.check_stage(stage)).map_err(Diagnostic::new)?;
    let layout = options.layout.unwrap_or(&info.bindings);
    let declared = |it: &Binding| {
        BindingLayout::new(
            it.set,
            it.binding,
            info.kind_of(it.set, it.binding),
            it.count,
        )
    };
    let vulkan = || {
        Abi::of_stage(
            config,
            stage,
            options.convention,
            layout.iter().map(declared),
        )
    };
    let hsa = || Ok::<_, Diagnostic>(Abi::hsa(config, plan_segment(shader, live, options)?));
    Ok(match (options.caller, &info.args, &info.kernargs) {
        (_, Some(args), Some(kernargs)) => Abi::hsa(config, kernargs.clone()).with_args(args),
        (Caller::Vulkan, Some(args), _) => {
            (options.convention.check_args_line(args))
                .map_err(|cause| Diagnostic::at(info.source as usize, cause))?;
            vulkan().with_args(args)
        }
        (Caller::Vulkan, None, _) => vulkan(),
        (Caller::Hsa, ..) => hsa()?,
        (Caller::HsaPreloading, ..) => hsa()?.with_preloading()?,
    })
}

/// The kernel's arguments: every buffer of the layout, the push constants up to the last that is
/// declared or read, and the workgroup counts if they are read.
fn plan_segment(
    shader: &Shader,
    live: &Liveness,
    options: &Options,
) -> Result<Kernargs, Diagnostic> {
    let info = &shader.info;
    let function = &shader.main;
    let given = info.args.as_deref().unwrap_or_default();
    let layout = options.layout.unwrap_or(&info.bindings);
    if info.linkage.contains(Linkage::OWN_LAYOUT) {
        return Err(Diagnostic::at(
            info.source as usize,
            "this NIR was lowered for a driver's own layout, so it cannot be moved to HSA's convention",
        ));
    }
    let is_buffer = |it: &Binding| info.kind_of(it.set, it.binding) == DescriptorKind::Buffer;
    let buffers: Vec<_> = layout.iter().copied().filter(is_buffer).collect();
    let mut kernargs = Kernargs::of_buffers(&buffers).map_err(Diagnostic::new)?;

    // A variable offset may reach any byte that is declared, or without a declaration any at all.
    let indexed_end = if info.push_size == 0 {
        MAX_PUSH_BYTES
    } else {
        info.push_size
    };
    let mut push_end = info.push_size;
    for value in function.values().filter(|&value| live.is_live(value)) {
        let inst = &function[value];
        driver_nir::check_mappable(function, given, value, options.config)
            .map_err(|cause| Diagnostic::at(inst.source as usize, cause))?;
        let kind = driver_nir::argument_kind(function, given, value);
        kernargs.has_grid |= inst.op == Op::LoadNumWorkgroups
            || matches!(kind, Some(ArgKind::Grid | ArgKind::GridAddress));
        let end = match (kind, TableRead::of(function, given, value)) {
            (Some(ArgKind::Push(byte)), _) => u32::from(byte) + 4,
            (_, Some(read)) if read.table == Some(Table::PushConstants) => {
                read.bytes.map_or(indexed_end, |bytes| bytes.end)
            }
            _ if inst.op == Op::LoadPushConstant && constant_bytes(function, value).is_none() => {
                indexed_end
            }
            _ => 0,
        };
        push_end = push_end.max(end).max(end_of_push_operands(function, value));
    }
    kernargs.push_bytes = push_end.min(MAX_PUSH_BYTES).next_multiple_of(4);
    Ok(kernargs)
}

/// The end of the push constants that an instruction has as operands. A load counts where it is
/// used, since its last components may never be.
fn end_of_push_operands(function: &Function, user: Value) -> u32 {
    let Inst { ty, attrs, .. } = function[user];
    let end_of = |&load: &Value| {
        let bytes = constant_bytes(function, load)?;
        let Attrs::Swizzle(swizzle) = attrs else {
            return Some(bytes.end);
        };
        let last = (0..ty.components).map(|index| swizzle.get(index)).max()?;
        Some(bytes.start + (u32::from(last) + 1) * u32::from(ty.bits / 8))
    };
    function
        .args(user)
        .iter()
        .filter_map(end_of)
        .max()
        .unwrap_or(0)
}
