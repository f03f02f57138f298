//! The calls that make values.

use super::{ShcAttributes, ShcShader, ShcValue, attributes, op_of, type_of};
use crate::sized::known_flags;
use crate::{Failure, optional_text};
use shc::nir::{Flags, Op};
use std::ffi::c_char;

/// An op of NIR, as `shc_op` gives it. Its number may differ in another release.
pub type ShcOp = u32;

/// No rewrite may change the result, so there is no contraction or reassociation.
pub const SHC_ALU_EXACT: u32 = 1;
/// The exact result fits as an unsigned integer.
pub const SHC_ALU_NO_UNSIGNED_WRAP: u32 = 2;
/// The exact result fits as a signed integer.
pub const SHC_ALU_NO_SIGNED_WRAP: u32 = 4;
/// A rewrite must tell -0 from +0.
pub const SHC_ALU_PRESERVE_SIGNED_ZERO: u32 = 8;
/// A rewrite must be right for infinities.
pub const SHC_ALU_PRESERVE_INFINITY: u32 = 16;
/// A rewrite must be right for NaNs.
pub const SHC_ALU_PRESERVE_NAN: u32 = 32;

/// The op that NIR calls so, such as "iadd" or "store_ssbo", or 0. A conversion is named without its
/// size, as "u2f". Look each op up once, and keep it.
///
/// # Safety
/// `name` must be null, or end in a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_op(name: *const c_char) -> ShcOp {
    let name = unsafe { optional_text(name) };
    let index = Op::ALL
        .iter()
        .position(|op| Some(op.name()) == name.as_deref());
    index.map_or(0, |index| index as ShcOp + 1)
}

/// Gives any of the `SHC_ALU_` flags to the ALU ops that are made from now on.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_set_flags(shader: *mut ShcShader, flags: u32) {
    let set = |shader: &mut ShcShader| {
        known_flags(flags, Flags::all().bits().into())?;
        shader.builder.flags = Flags::from_bits_retain(flags as u8);
        Ok(0)
    };
    unsafe { ShcShader::call(shader, set) };
}

/// A scalar with the low `bits` of `value`. It can be used anywhere in the shader.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_constant(
    shader: *mut ShcShader,
    bits: u32,
    value: u64,
) -> ShcValue {
    let make =
        |shader: &mut ShcShader| Ok(shader.builder.constant(type_of(bits, 1)?.bits, value).0 + 1);
    unsafe { ShcShader::call(shader, make) }
}

/// A scalar whose value does not matter. It can be used anywhere in the shader.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_undef(shader: *mut ShcShader, bits: u32) -> ShcValue {
    let make = |shader: &mut ShcShader| Ok(shader.builder.undef(type_of(bits, 1)?.bits).0 + 1);
    unsafe { ShcShader::call(shader, make) }
}

/// An ALU op whose operands decide its type: any but a conversion.
///
/// # Safety
/// `shader` must be null or valid, and `operands` null or valid for `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_alu(
    shader: *mut ShcShader,
    op: ShcOp,
    operands: *const ShcValue,
    count: usize,
) -> ShcValue {
    let make = |shader: &mut ShcShader| {
        let op = op_of(op)?;
        if !op.is_alu() {
            return Err(Failure::argument(format_args!(
                "`{}` is no ALU op",
                op.name()
            )));
        }
        let operands = unsafe { shader.values(operands, count) }?;
        Ok(shader.builder.alu(op, &operands))
    };
    unsafe { ShcShader::append(shader, make) }
}

/// Joins 1 to 16 scalars of one size.
///
/// # Safety
/// `shader` must be null or valid, and `components` null or valid for `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_vector(
    shader: *mut ShcShader,
    components: *const ShcValue,
    count: usize,
) -> ShcValue {
    let make = |shader: &mut ShcShader| {
        if !(1..=16).contains(&count) {
            return Err(Failure::argument(format_args!(
                "a vector has 1 to 16 components, not {count}"
            )));
        }
        let components = unsafe { shader.values(components, count) }?;
        Ok(shader.builder.vector(&components))
    };
    unsafe { ShcShader::append(shader, make) }
}

/// One component of a vector, counted from 0.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_channel(
    shader: *mut ShcShader,
    vector: ShcValue,
    component: u32,
) -> ShcValue {
    let make = |shader: &mut ShcShader| {
        let vector = shader.value(vector)?;
        if component >= shader.builder.ty(vector).components.into() {
            return Err(Failure::argument(format_args!(
                "the vector has no component {component}"
            )));
        }
        Ok(shader.builder.channel(vector, component as u8))
    };
    unsafe { ShcShader::append(shader, make) }
}

/// An intrinsic, a conversion or a phi, whose result has so many components of so many bits. Both
/// are 0 if it has no result. Null `attributes` are the defaults.
///
/// A phi has an operand for each edge that has reached its block, in the order in which they were
/// made. Those of a loop get theirs from `shc_shader_set_operands`, once the back edges are known.
///
/// # Safety
/// `shader` must be null or valid, `operands` null or valid for `count` values, and `attributes`
/// null or valid for its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_instruction(
    shader: *mut ShcShader,
    op: ShcOp,
    bits: u32,
    components: u32,
    operands: *const ShcValue,
    count: usize,
    attributes: *const ShcAttributes,
) -> ShcValue {
    let make = |shader: &mut ShcShader| {
        let op = op_of(op)?;
        let ty = type_of(bits, components)?;
        let operands = unsafe { shader.values(operands, count) }?;
        let attrs = unsafe { attributes::read(op, attributes) }?;
        if let Some(resource) = attrs.as_resource() {
            shader.note_use(resource, operands.first());
        }
        Ok(shader.builder.inst(op, ty, &operands, attrs))
    };
    unsafe { ShcShader::append(shader, make) }
}

/// Replaces all operands of a phi.
///
/// # Safety
/// `shader` must be null or valid, and `operands` null or valid for `count` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_set_operands(
    shader: *mut ShcShader,
    phi: ShcValue,
    operands: *const ShcValue,
    count: usize,
) {
    let set = |shader: &mut ShcShader| {
        let phi = shader.value(phi)?;
        if shader.builder.function[phi].op != Op::Phi {
            return Err(Failure::argument("only a phi's operands can be replaced"));
        }
        let operands = unsafe { shader.values(operands, count) }?;
        shader.builder.set_args(phi, &operands);
        Ok(0)
    };
    unsafe { ShcShader::call(shader, set) };
}
