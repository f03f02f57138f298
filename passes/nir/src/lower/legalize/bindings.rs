//! Gives each run-time array of descriptors a length, or refuses a shader that needs a layout for
//! that.
//!
//! Requires: valid NIR without calls, and its liveness.
//! Ensures:  each of the shader's bindings has the length with which its code is compiled.

use crate::analysis::Liveness;
use shc_abi::Binding;
use shc_nir::*;
use shc_support::Diagnostic;

pub fn size_arrays(
    shader: &mut Shader,
    live: &Liveness,
    layout: Option<&[Binding]>,
) -> Result<(), Diagnostic> {
    for array in shader
        .info
        .bindings
        .iter_mut()
        .filter(|entry| entry.count == Binding::UNSIZED)
    {
        array.count = match layout {
            Some(layout) => {
                let given = layout
                    .iter()
                    .find(|given| (given.set, given.binding) == (array.set, array.binding));
                // A layout may lack a binding that the shader does not use.
                given.map_or(1, |given| given.count.clamp(1, MAX_DESCRIPTORS))
            }
            None => length_in_use(&shader.main, live, *array)
                .map_err(|user| needs_layout(*array, user))?,
        };
    }
    Ok(())
}

/// The length that the array's constant indices show, or an instruction that depends on the true
/// one.
fn length_in_use<'a>(
    function: &'a Function,
    live: &Liveness,
    array: Binding,
) -> Result<u32, &'a Inst> {
    let own = Attrs::Resource {
        set: array.set,
        binding: array.binding,
    };
    let mut length = 1;
    for value in function.values().filter(|&value| live.is_live(value)) {
        let inst = &function[value];
        let args = function.args(value);
        match inst.attrs {
            attrs if attrs == own => {
                let element = function
                    .constant(args[0])
                    .filter(|&element| element < MAX_DESCRIPTORS.into());
                length = length.max(element.ok_or(inst)? as u32 + 1);
            }
            // It lies after the array.
            Attrs::Resource { set, binding } if set == array.set && binding > array.binding => {
                return Err(inst);
            }
            // A variable pointer can move on to any element.
            _ if (inst.op.is_alu() || inst.op == Op::Phi)
                && args.iter().any(|&arg| function[arg].attrs == own) =>
            {
                return Err(inst);
            }
            _ => {}
        }
    }
    Ok(length)
}

fn needs_layout(Binding { set, binding, .. }: Binding, user: &Inst) -> Diagnostic {
    let message = format!(
        "binding {binding} of set {set} is an array of buffers without a length; declare one in the shader, or \
         list all bindings in a layout: `--layout {set}:{binding}[LENGTH],...`, or the library's option `layout`"
    );
    Diagnostic::at(user.source as usize, message)
}
