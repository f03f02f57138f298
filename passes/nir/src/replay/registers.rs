//! Takes the `decl_reg` variables out of a function during a sweep.
//!
//! Each element of a register becomes an SSA variable. An index that is not constant selects among
//! the elements of a small array; a larger one moves to scratch memory. Both are put off while
//! unrolling may yet make it constant.

use crate::analysis::Liveness;
use shc_nir::simplify::{Simplifier, Variable};
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};

/// A select costs two instructions an element, and a scratch access hundreds of cycles.
const MOST_SELECTED_ELEMENTS: u32 = 16;
const MOST_SELECTED_DWORDS: u32 = 64;

/// Which arrays are still registers after the sweep.
#[derive(Clone, Copy, PartialEq)]
pub enum StayingArrays {
    /// Those with an index that is not constant yet.
    Indexed,
    None,
}

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Variables,
    Register,
    /// From this byte on.
    Scratch(u32),
}

#[derive(Default)]
pub struct Registers {
    /// Only the registers with an index that is not constant.
    homes: HashMap<Value, Home>,
    elements: HashMap<(Value, u32), Variable>,
    declared: usize,
}

/// The type of an element, and how many there are.
fn declaration(function: &Function, register: Value) -> (Type, u32) {
    match function[register].attrs {
        Attrs::Register { ty, length } => (ty, length.max(1)),
        _ => unreachable!("a register operand is a `decl_reg`"),
    }
}

/// The operands that name the register and, if there is one, the index.
fn place(op: Op, args: &[Value]) -> (Value, Option<&Value>) {
    let at = usize::from(op.is(Properties::WRITES));
    (args[at], args.get(at + 1))
}

/// A boolean takes a dword.
fn in_memory(ty: Type) -> Type {
    if ty.bits == 1 {
        Type::vector(32, ty.components)
    } else {
        ty
    }
}

impl Registers {
    /// Grows the scratch size by the arrays that move there.
    pub fn plan(
        &mut self,
        shader: &mut Shader,
        live: &Liveness,
        staying: StayingArrays,
    ) -> Result<(), Diagnostic> {
        let function = &shader.main;
        self.homes.clear();
        self.elements.clear();
        self.declared = 0;
        for value in function
            .values()
            .filter(|&value| function[value].op.is(Properties::IN_REGISTERS) && live.is_live(value))
        {
            if function[value].op == Op::DeclReg {
                self.declared += 1;
                continue;
            }
            let (register, index) = place(function[value].op, function.args(value));
            if index.is_none_or(|&index| function.is_floating(index))
                || self.homes.contains_key(&register)
            {
                continue;
            }
            let (ty, length) = declaration(function, register);
            let home = if staying == StayingArrays::Indexed {
                Home::Register
            } else if length <= MOST_SELECTED_ELEMENTS
                && length * ty.total_bits() <= 32 * MOST_SELECTED_DWORDS
            {
                Home::Variables
            } else {
                let start = u64::from(shader.info.scratch_size).next_multiple_of(16);
                let end = start + u64::from(length) * u64::from(in_memory(ty).total_bits() / 8);
                if end > MAX_SCRATCH_SIZE.into() {
                    let message = format!(
                        "the local arrays of an invocation take more than {MAX_SCRATCH_SIZE} bytes"
                    );
                    return Err(Diagnostic::at(function[register].source as usize, message));
                }
                shader.info.scratch_size = end.next_multiple_of(4) as u32;
                Home::Scratch(start as u32)
            };
            self.homes.insert(register, home);
        }
        Ok(())
    }

    /// Whether the sweep that was planned takes out any register.
    pub fn promotes_any(&self) -> bool {
        self.declared > self.homes.len()
    }

    /// The new form of a register op. `scratch` makes a `load_scratch` or a `store_scratch`.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
        scratch: impl FnOnce(&mut Simplifier, Op, Type, &[Value], Memory) -> Value,
    ) -> Value {
        let Inst { op, ty, attrs, .. } = old[value];
        let register = if op == Op::DeclReg {
            value
        } else {
            place(op, old.args(value)).0
        };
        let home = self
            .homes
            .get(&register)
            .copied()
            .unwrap_or(Home::Variables);
        if home == Home::Register {
            return s.inst(op, ty, args, attrs);
        }
        let Attrs::Memory(memory) = attrs else {
            return s.undef(32);
        };
        let stored = op.is(Properties::WRITES).then(|| args[0]);
        let index = match place(op, args).1 {
            Some(&index) if s.function()[index].op != Op::Undef => match s.as_constant(index) {
                Some(index) => s.constant(32, index.wrapping_add(memory.base as u64)),
                None => build!(s, (Iadd index {memory.base})),
            },
            _ => s.constant(32, memory.base as u64),
        };
        let (ty, length) = declaration(old, register);
        if let Home::Scratch(start) = home {
            let stride = in_memory(ty).total_bits() / 8;
            let offset = build!(s, (Imul index stride));
            let memory = Memory {
                base: start as i32,
                write_mask: memory.write_mask,
                ..Memory::aligned(stride | 16)
            };
            let Some(data) = stored else {
                let loaded = scratch(s, Op::LoadScratch, in_memory(ty), &[offset], memory);
                return if ty.bits == 1 {
                    s.alu(Op::I2b1, &[loaded])
                } else {
                    loaded
                };
            };
            let data = if ty.bits == 1 {
                s.convert(Op::B2i, 32, data)
            } else {
                data
            };
            return scratch(s, Op::StoreScratch, Type::VOID, &[data, offset], memory);
        }

        let constant = s.as_constant(index);
        let candidates = constant.map_or(0..=length - 1, |index| index as u32..=index as u32);
        let mut result = None;
        for element in candidates {
            let variable = *self
                .elements
                .entry((register, element))
                .or_insert_with(|| s.declare(ty));
            let chosen = constant.is_none().then(|| build!(s, (Ieq index element)));
            match (stored, result) {
                (Some(data), _)
                    if chosen.is_none()
                        && (!memory.write_mask).trailing_zeros() >= ty.components.into() =>
                {
                    s.write(variable, data);
                }
                (Some(data), _) => {
                    let before = s.read(variable);
                    let after = merge(s, chosen, memory.write_mask, data, before);
                    s.write(variable, after);
                }
                (None, None) => result = Some(s.read(variable)),
                (None, Some(others)) => {
                    let this = s.read(variable);
                    result = Some(merge(s, chosen, u16::MAX, this, others));
                }
            }
        }
        result.unwrap_or(index)
    }
}

/// The components of `new` that are in `mask`, if `condition` holds; otherwise those of `old`.
fn merge(s: &mut Simplifier, condition: Option<Value>, mask: u16, new: Value, old: Value) -> Value {
    s.vector_of(s.ty(new).components, |s, component| {
        let [new, old] = [new, old].map(|vector| s.channel(vector, component));
        match condition {
            _ if mask >> component & 1 == 0 => old,
            Some(condition) => build!(s, (Bcsel condition new old)),
            None => new,
        }
    })
}
