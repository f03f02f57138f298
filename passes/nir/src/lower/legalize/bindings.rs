//! Gives each run-time array of descriptors a length, or refuses a shader that needs a layout for
//! that.
//!
//! Requires: valid NIR without calls, and its liveness.
//! Ensures:  each of the shader's bindings has the length with which its code is compiled. It stays
//!           a run-time array only if no descriptor's place depends on that length.

use crate::analysis::Liveness;
use crate::{Caller, Options};
use shc_abi::{Binding, BindingKind};
use shc_nir::*;
use shc_support::Diagnostic;

pub fn size_arrays(
    shader: &mut Shader,
    live: &Liveness,
    options: &Options,
) -> Result<(), Diagnostic> {
    for index in 0..shader.info.bindings.len() {
        let array = shader.info.bindings[index];
        if array.count == Binding::UNSIZED {
            shader.info.bindings[index].count = length_of(shader, live, options, array)?;
        }
    }
    Ok(())
}

fn length_of(
    shader: &Shader,
    live: &Liveness,
    options: &Options,
    array: Binding,
) -> Result<u32, Diagnostic> {
    let Binding { set, binding, .. } = array;
    // A layout may lack a binding that the shader does not use.
    if options.convention.bindings.is_some() {
        return Ok(options
            .convention
            .binding(set, binding)
            .map_or(1, |given| given.count));
    }
    if let Some(layout) = options.layout {
        let given = layout
            .iter()
            .find(|given| (given.set, given.binding) == (set, binding));
        return Ok(given.map_or(1, |given| given.count.clamp(1, MAX_DESCRIPTORS)));
    }
    let info = &shader.info;
    let is_last = !info
        .bindings
        .iter()
        .any(|other| other.set == set && other.binding > binding);
    // Images lie apart from the other descriptors of their set, and so may come after the array
    // even if their numbers are lower. Only the last binding is sure to lie last.
    let has_two_groups = info.kinds.iter().any(|other| other.set == set);
    let may_lie_after = |other: BindingKind| {
        other.set == set
            && (other.binding > binding || has_two_groups && !is_last && other.binding < binding)
    };
    let can_stay_open = is_last && options.caller == Caller::Vulkan;
    let is_opaque = |it: &BindingKind| (it.set, it.binding) == (set, binding);
    match length_in_use(&shader.main, live, array, may_lie_after) {
        // A length would let the load of an image's descriptor leave the branch that guards it,
        // and the set may end before that element.
        Ok(_) if can_stay_open && info.kinds.iter().any(is_opaque) => Ok(Binding::UNSIZED),
        Ok(length) => Ok(length),
        Err(_) if can_stay_open => Ok(Binding::UNSIZED),
        Err(user) => Err(needs_layout(array, user)),
    }
}

/// The length that the array's constant indices show, or an instruction that depends on the true
/// one.
fn length_in_use<'a>(
    function: &'a Function,
    live: &Liveness,
    array: Binding,
    may_lie_after: impl Fn(BindingKind) -> bool,
) -> Result<u32, &'a Inst> {
    let is_own = |value: Value| {
        let resource = function[value].attrs.as_resource();
        resource.is_some_and(|it| (it.set, it.binding) == (array.set, array.binding))
    };
    let mut length = 1;
    for value in function.values().filter(|&value| live.is_live(value)) {
        let inst = &function[value];
        let args = function.args(value);
        if is_own(value) {
            let element = function
                .constant(args[0])
                .filter(|&element| element < MAX_DESCRIPTORS.into());
            length = length.max(element.ok_or(inst)? as u32 + 1);
        }
        // A variable pointer can move on to any element.
        let passes_handles_on =
            inst.op.is_alu() || matches!(inst.op, Op::Phi | Op::VulkanResourceReindex);
        if inst.attrs.as_resource().is_some_and(&may_lie_after)
            || passes_handles_on && args.iter().copied().any(is_own)
        {
            return Err(inst);
        }
    }
    Ok(length)
}

fn needs_layout(Binding { set, binding, .. }: Binding, user: &Inst) -> Diagnostic {
    let message = format!(
        "binding {binding} of set {set} is an array of descriptors without a length; declare one in the shader, or \
         list all bindings in a layout: `--layout {set}:{binding}[LENGTH],...`, or the library's option `layout`"
    );
    Diagnostic::at(user.source as usize, message)
}
