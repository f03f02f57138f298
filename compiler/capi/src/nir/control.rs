//! The calls that make control flow. They refuse what the builder takes for granted.

use super::{ShcShader, ShcValue};
use crate::Failure;
use shc::nir::{ConstructId, Jump, MAX_NESTING};

/// A loop or a scope that a jump can name. It is never 0.
pub type ShcConstruct = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Then,
    Else,
    Loop,
    Scope,
}

/// A construct that has not been ended, and the part of it that is being written.
#[derive(Clone, Copy)]
pub(super) struct Open {
    id: ConstructId,
    part: Part,
}

impl ShcShader {
    fn begin(
        &mut self,
        part: Part,
        begin: impl FnOnce(&mut shc::nir::Builder) -> ConstructId,
    ) -> Result<ShcConstruct, Failure> {
        self.require_reachable()?;
        if self.open.len() == MAX_NESTING {
            return Err(Failure::argument(format_args!(
                "control flow nests at most {MAX_NESTING} deep"
            )));
        }
        let id = begin(&mut self.builder);
        self.open.push(Open { id, part });
        Ok(id.0 + 1)
    }

    fn jump(
        &mut self,
        construct: ShcConstruct,
        parts: &[Part],
        jump: fn(ConstructId) -> Jump,
    ) -> Result<u32, Failure> {
        self.require_reachable()?;
        let target = self
            .open
            .iter()
            .find(|open| open.id.0 + 1 == construct && parts.contains(&open.part));
        let target = target.ok_or_else(|| {
            Failure::argument(format_args!("this jump cannot name construct {construct}"))
        })?;
        self.builder.jump(jump(target.id));
        Ok(0)
    }
}

/// Opens an if, and starts its then arm.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_begin_if(shader: *mut ShcShader, condition: ShcValue) {
    let begin = |shader: &mut ShcShader| {
        let condition = shader.value(condition)?;
        shader.begin(Part::Then, |builder| builder.begin_if(condition))
    };
    unsafe { ShcShader::call(shader, begin) };
}

/// Starts the else arm of the innermost if.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_begin_else(shader: *mut ShcShader) {
    let begin = |shader: &mut ShcShader| {
        let open = shader
            .open
            .last_mut()
            .filter(|open| open.part == Part::Then);
        open.ok_or_else(|| Failure::argument("an else must follow the then arm of an if"))?
            .part = Part::Else;
        shader.builder.begin_else();
        Ok(0)
    };
    unsafe { ShcShader::call(shader, begin) };
}

/// Opens a loop, which repeats until a break leaves it.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_begin_loop(shader: *mut ShcShader) -> ShcConstruct {
    unsafe {
        ShcShader::call(shader, |shader| {
            shader.begin(Part::Loop, |builder| builder.begin_loop())
        })
    }
}

/// Opens a scope, which runs once and which a break can leave early.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_begin_scope(shader: *mut ShcShader) -> ShcConstruct {
    unsafe {
        ShcShader::call(shader, |shader| {
            shader.begin(Part::Scope, |builder| builder.begin_scope())
        })
    }
}

/// Closes the innermost if, loop or scope. An if without an else arm gets an empty one.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_end(shader: *mut ShcShader) {
    let end = |shader: &mut ShcShader| {
        let open = shader
            .open
            .pop()
            .ok_or_else(|| Failure::argument("nothing is open that could end"))?;
        if open.part == Part::Then {
            shader.builder.begin_else();
        }
        shader.builder.end();
        Ok(0)
    };
    unsafe { ShcShader::call(shader, end) };
}

/// Leaves a loop or a scope that is open.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_break(shader: *mut ShcShader, construct: ShcConstruct) {
    unsafe {
        ShcShader::call(shader, |shader| {
            shader.jump(construct, &[Part::Loop, Part::Scope], Jump::Break)
        })
    };
}

/// Starts the next trip of a loop that is open.
///
/// # Safety
/// `shader` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_shader_continue(shader: *mut ShcShader, construct: ShcConstruct) {
    unsafe {
        ShcShader::call(shader, |shader| {
            shader.jump(construct, &[Part::Loop], Jump::Continue)
        })
    };
}
