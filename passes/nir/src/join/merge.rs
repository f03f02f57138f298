//! Makes one shader of two that run in the same waves. `lower/legalize/merged` shows its form.

use crate::link::add_bindings;
use crate::optimize::inline_calls;
use shc_abi::ShaderStage;
use shc_nir::*;
use shc_support::Diagnostic;

/// Neither may have calls.
pub fn merge(mut first: Shader, mut second: Shader) -> Result<Shader, Diagnostic> {
    second.info = merged_header(&first.info, &mut second)?;
    second.info.inputs = first.info.inputs;
    let source = second.info.source;
    // From here on an offset is one into the second shader's input.
    for inst in first.main.insts.iter_mut() {
        inst.source = source;
    }

    let mut builder = Builder::new();
    builder.source = source;
    for callee in 0..2 {
        let runs = builder.inst(Op::RunsShader, Type::BOOL, &[], Attrs::None);
        builder.begin_if(runs);
        builder.inst(Op::BeginShader, Type::VOID, &[], Attrs::None);
        builder.inst(Op::Call, Type::VOID, &[], Attrs::Index(callee));
        builder.inst(Op::EndShader, Type::VOID, &[], Attrs::None);
        builder.begin_else();
        builder.end();
    }
    second.callees = vec![
        first.main,
        std::mem::replace(&mut second.main, builder.finish()),
    ];
    inline_calls(&mut second)?;
    Ok(second)
}

/// The header of the second shader, with what the first needs too. The second's constant data comes
/// after the first's, and its loads are moved to match.
pub fn merged_header(first: &Info, second: &mut Shader) -> Result<Info, Diagnostic> {
    let mut info = second.info.clone();
    let refusal = |cause: &str| Diagnostic::at(second.info.source as usize, cause);
    if (&first.args, &first.target, first.wave_size) != (&info.args, &info.target, info.wave_size) {
        return Err(refusal(
            "the two shaders of a merged stage must have the same `args:`, `target:` and `wave_size:`",
        ));
    }
    for (mode, other) in info.float_modes.iter_mut().zip(first.float_modes) {
        let both =
            agreed(mode.denormals, other.denormals).zip(agreed(mode.rounding, other.rounding));
        (mode.denormals, mode.rounding) = both.ok_or_else(|| {
            refusal("different float modes in the two shaders of a merged stage are not supported")
        })?;
        mode.preserve |= other.preserve;
    }
    info.merged_with = Some(first.shader_stage);
    if first.shader_stage == ShaderStage::TessellationEvaluation {
        info.tessellation = first.tessellation;
        info.patch_record.clone_from(&first.patch_record);
    }
    add_bindings(&mut info, first);
    info.push_size = info.push_size.max(first.push_size);
    info.shared_size = info.shared_size.max(first.shared_size);
    // The first shader has ended before the second starts.
    info.scratch_size = info.scratch_size.max(first.scratch_size);

    let moved_by = first.constant_data.len().next_multiple_of(4);
    info.constant_data.clone_from(&first.constant_data);
    info.constant_data.resize(moved_by, 0);
    info.constant_data.extend(&second.info.constant_data);
    for inst in second.main.insts.iter_mut() {
        if let (Op::LoadConstant, Attrs::Memory(memory)) = (inst.op, &mut inst.attrs) {
            memory.base = memory.base.saturating_add(moved_by as i32);
        }
    }
    Ok(info)
}

/// What both shaders ask for, where the default asks for nothing.
fn agreed<T: Default + PartialEq>(a: T, b: T) -> Option<T> {
    match a == T::default() {
        true => Some(b),
        false => (b == a || b == T::default()).then_some(a),
    }
}
