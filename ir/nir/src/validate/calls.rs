//! Calls, parameters and registers. A function has no declared signature: its calls must agree on
//! one.

use super::fault;
use crate::*;
use shc_support::Diagnostic;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Parameter {
    Value(Type),
    /// The length is the least that any call passes.
    Register {
        ty: Type,
        length: u32,
    },
}

/// Visits callers before their callees, which also finds recursion.
pub fn check(shader: &Shader) -> Result<(), Diagnostic> {
    let count = shader.callees.len();
    let function = |index: usize| shader.callees.get(index).unwrap_or(&shader.main);
    let mut unvisited_calls = vec![0usize; count + 1];
    for caller in (0..=count).map(function) {
        for (call, callee) in calls(caller) {
            if callee >= count {
                return Err(fault(caller, call, "there is no such function"));
            }
            unvisited_calls[callee] += 1;
        }
    }
    let mut signatures: Vec<Option<Vec<Parameter>>> = vec![None; count];
    signatures.push(Some(Vec::new()));
    let mut depths = vec![0; count + 1];
    let mut ready: Vec<_> = (0..=count)
        .filter(|&index| unvisited_calls[index] == 0)
        .collect();
    while let Some(index) = ready.pop() {
        let caller = function(index);
        // A function that the entry point never reaches has no signature, and is never compiled.
        let signature = signatures[index].take();
        let has_handles = caller
            .insts
            .iter()
            .any(|inst| inst.op == Op::LoadParam || inst.op.is(Properties::IN_REGISTERS));
        if let Some(signature) = signature.as_ref().filter(|_| has_handles) {
            for value in caller.values() {
                handles(caller, signature, value).map_err(|cause| fault(caller, value, &cause))?;
            }
        }
        for (call, callee) in calls(caller) {
            if let Some(signature) = &signature {
                let passed = caller
                    .args(call)
                    .iter()
                    .map(|&arg| parameter(caller, signature, arg));
                if !agree(&mut signatures[callee], passed.collect()) {
                    return Err(fault(
                        caller,
                        call,
                        "the operands differ in number or type from another call's",
                    ));
                }
            }
            depths[callee] = depths[callee].max(depths[index] + 1);
            if depths[callee] > MAX_CALL_DEPTH {
                return Err(fault(
                    caller,
                    call,
                    &format!("calls may nest at most {MAX_CALL_DEPTH} deep"),
                ));
            }
            unvisited_calls[callee] -= 1;
            ready.extend((unvisited_calls[callee] == 0).then_some(callee));
        }
    }
    let mut stuck = (0..count)
        .filter(|&index| unvisited_calls[index] > 0)
        .map(function);
    match stuck.find_map(|caller| Some((caller, calls(caller).next()?.0))) {
        Some((caller, call)) => Err(fault(caller, call, "recursion is not supported")),
        None => Ok(()),
    }
}

fn calls(function: &Function) -> impl Iterator<Item = (Value, usize)> {
    function.values().filter_map(|value| match function[value] {
        Inst {
            op: Op::Call,
            attrs: Attrs::Index(callee),
            ..
        } => Some((value, callee as usize)),
        _ => None,
    })
}

fn agree(signature: &mut Option<Vec<Parameter>>, passed: Vec<Parameter>) -> bool {
    let known = signature.get_or_insert_with(|| passed.clone());
    known.len() == passed.len()
        && known.iter_mut().zip(passed).all(|pair| match pair {
            (
                Parameter::Register { ty, length },
                Parameter::Register {
                    ty: other,
                    length: other_length,
                },
            ) => {
                *length = other_length.min(*length);
                *ty == other
            }
            (known, passed) => *known == passed,
        })
}

/// What a value would be to a callee.
#[inline]
fn parameter(function: &Function, signature: &[Parameter], value: Value) -> Parameter {
    match function[value] {
        Inst {
            attrs: Attrs::Register { ty, length },
            ..
        } => Parameter::Register {
            ty,
            length: length.max(1),
        },
        Inst {
            op: Op::LoadParam,
            attrs: Attrs::Index(index),
            ..
        } if (index as usize) < signature.len() => signature[index as usize],
        Inst { ty, .. } => Parameter::Value(ty),
    }
}

/// Registers go only to the ops that access them and to calls, and parameters are what the callers
/// pass.
fn handles(function: &Function, signature: &[Parameter], value: Value) -> Result<(), String> {
    let inst = &function[value];
    let args = function.args(value);
    match (inst.op, inst.attrs) {
        (Op::Call, _) => return Ok(()),
        (Op::LoadParam, Attrs::Index(index)) => {
            let passed = match signature.get(index as usize) {
                Some(&Parameter::Value(ty)) => ty,
                Some(Parameter::Register { .. }) => Type::B32,
                None => {
                    return Err(format!(
                        "the function is given {} parameter(s)",
                        signature.len()
                    ));
                }
            };
            return if passed == inst.ty {
                Ok(())
            } else {
                Err(format!("the caller passes a {passed}"))
            };
        }
        _ => {}
    }
    let is_store = inst.op.is(Properties::WRITES);
    for (index, &arg) in args.iter().enumerate() {
        let wants_register = inst.op.is(Properties::IN_REGISTERS) && index == usize::from(is_store);
        match (parameter(function, signature, arg), inst.attrs) {
            (Parameter::Register { ty, length }, Attrs::Memory(memory)) if wants_register => {
                let data = if is_store {
                    function[args[0]].ty
                } else {
                    inst.ty
                };
                if data != ty {
                    return Err(format!("the register holds a {ty}, not a {data}"));
                }
                if matches!(inst.op, Op::LoadReg | Op::StoreReg) && memory.base as u32 >= length {
                    return Err(format!("the register has no element {}", memory.base));
                }
            }
            (Parameter::Value(_), _) if !wants_register => {}
            _ => {
                return Err(format!(
                    "operand {} {} be a register",
                    index + 1,
                    if wants_register { "must" } else { "cannot" }
                ));
            }
        }
    }
    Ok(())
}
