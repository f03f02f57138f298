//! Atomics and barriers. An atomic that releases or acquires is a relaxed one with a barrier before
//! or after it.

use crate::binary::{self, Inst, Result, ensure, enumerant, refuse};
use crate::decorations::Marks;
use crate::pointers::{Pointer, Space};
use crate::translator::Translator;
use crate::types::{Class, Form, TypeId};
use arrayvec::ArrayVec;
use shc_nir::{AtomicOp, Attrs, Barrier, Memory, Op, Scope, Type, Value};
use shc_support::List;
use spirv::{MemorySemantics as Semantics, Op as Spv};

/// What a read-modify-write instruction does.
#[inline]
pub fn update_of(op: Spv) -> Option<AtomicOp> {
    Some(match op {
        Spv::AtomicIAdd | Spv::AtomicISub | Spv::AtomicIIncrement | Spv::AtomicIDecrement => {
            AtomicOp::Iadd
        }
        Spv::AtomicExchange => AtomicOp::Exchange,
        Spv::AtomicCompareExchange | Spv::AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
        Spv::AtomicSMin => AtomicOp::Imin,
        Spv::AtomicUMin => AtomicOp::Umin,
        Spv::AtomicSMax => AtomicOp::Imax,
        Spv::AtomicUMax => AtomicOp::Umax,
        Spv::AtomicAnd => AtomicOp::Iand,
        Spv::AtomicOr => AtomicOp::Ior,
        Spv::AtomicXor => AtomicOp::Ixor,
        Spv::AtomicFAddEXT => AtomicOp::Fadd,
        Spv::AtomicFMinEXT => AtomicOp::Fmin,
        Spv::AtomicFMaxEXT => AtomicOp::Fmax,
        _ => return None,
    })
}

fn barrier(execution: Scope, memory: Scope, semantics: Semantics) -> Barrier {
    let both = Semantics::ACQUIRE_RELEASE | Semantics::SEQUENTIALLY_CONSISTENT;
    let barrier = Barrier {
        execution,
        memory,
        acquire: semantics.intersects(both | Semantics::ACQUIRE),
        release: semantics.intersects(both | Semantics::RELEASE),
        shared: semantics.contains(Semantics::WORKGROUP_MEMORY),
        // Images go through the same caches and counters as buffers.
        buffers: semantics.intersects(Semantics::UNIFORM_MEMORY | Semantics::IMAGE_MEMORY),
    };
    let orders = (barrier.acquire || barrier.release)
        && (barrier.shared || barrier.buffers)
        && memory > Scope::Invocation;
    let none = Barrier {
        execution,
        memory: Scope::None,
        acquire: false,
        release: false,
        shared: false,
        buffers: false,
    };
    if orders { barrier } else { none }
}

impl Translator {
    pub fn scope(&mut self, id: u32) -> Result<Scope> {
        Ok(
            match enumerant(self.constant_word(id)?, spirv::Scope::from_u32, "scope")? {
                spirv::Scope::Invocation => Scope::Invocation,
                spirv::Scope::Subgroup => Scope::Subgroup,
                spirv::Scope::Workgroup => Scope::Workgroup,
                spirv::Scope::QueueFamily => Scope::QueueFamily,
                spirv::Scope::Device => Scope::Device,
                other => refuse!("scope {other:?} is not supported"),
            },
        )
    }

    fn semantics(&mut self, id: u32) -> Result<Semantics> {
        self.constant_word(id).map(Semantics::from_bits_retain)
    }

    pub fn emit_barrier(&mut self, execution: Scope, memory: Scope, semantics: Semantics) {
        let barrier = barrier(execution, memory, semantics);
        if barrier.execution > Scope::Invocation || barrier.memory != Scope::None {
            self.nir
                .inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(barrier));
        }
    }

    pub fn barrier_instruction(&mut self, words: &[u32], inst: Inst) -> Result {
        /// Up to its generator version 2, glslang gave `barrier()` no memory semantics.
        const EARLY_GLSLANG: std::ops::Range<u32> = 0x8_0000..0x8_0003;
        let (mut execution, mut operands) = (Scope::None, inst.operands);
        if inst.op == Spv::ControlBarrier {
            let id;
            ([id], operands) = inst.split()?;
            execution = self.scope(id)?;
            ensure!(
                execution <= Scope::Workgroup,
                "a barrier cannot wait for more than a workgroup"
            );
            let stage = self.info.shader_stage;
            ensure!(
                execution < Scope::Workgroup || stage.has_workgroups() || self.shares_outputs(),
                "a {stage} shader has no workgroup to wait for"
            );
        }
        let [memory, semantics] = binary::first(operands)?;
        let (mut memory, mut semantics) = (self.scope(memory)?, self.semantics(semantics)?);
        if EARLY_GLSLANG.contains(&words[2])
            && execution == Scope::Workgroup
            && semantics.is_empty()
        {
            (memory, semantics) = (
                Scope::Workgroup,
                Semantics::ACQUIRE_RELEASE | Semantics::WORKGROUP_MEMORY,
            );
        }
        // Outputs that invocations share count as shared memory. In a control shader a control
        // barrier orders them even if it names no memory.
        let is_implied = self.info.shader_stage == shc_abi::ShaderStage::TessellationControl
            && execution != Scope::None;
        if is_implied {
            memory = memory.max(Scope::Workgroup);
            semantics |= Semantics::ACQUIRE_RELEASE;
        }
        if is_implied || (self.shares_outputs() && semantics.contains(Semantics::OUTPUT_MEMORY)) {
            semantics |= Semantics::WORKGROUP_MEMORY;
        }
        self.emit_barrier(execution, memory, semantics);
        Ok(())
    }

    /// Puts the barriers around an access. Its operands are a pointer, a scope and semantics.
    fn ordered<T>(
        &mut self,
        ids: [u32; 3],
        access: impl FnOnce(&mut Self, Pointer) -> Result<T>,
    ) -> Result<T> {
        let (mut pointer, scope, mut semantics) = (
            self.pointer(ids[0])?,
            self.scope(ids[1])?,
            self.semantics(ids[2])?,
        );
        let ty = &self.types[pointer.ty];
        ensure!(
            matches!(ty.form, Form::Scalar(Class::Int | Class::Float)),
            "an atomic cannot work on {ty}"
        );
        semantics |= match pointer.space {
            Space::Shared => Semantics::WORKGROUP_MEMORY,
            Space::Buffer {
                is_uniform: false, ..
            }
            | Space::Global => Semantics::UNIFORM_MEMORY,
            Space::Texel(_) => Semantics::IMAGE_MEMORY,
            _ => refuse!("atomics work only on storage buffers, images and workgroup memory"),
        };
        if semantics.contains(Semantics::VOLATILE) {
            pointer.marks |= Marks::VOLATILE;
        }
        let Barrier {
            acquire, release, ..
        } = barrier(Scope::None, scope, semantics);
        let storage = semantics
            & (Semantics::WORKGROUP_MEMORY | Semantics::UNIFORM_MEMORY | Semantics::IMAGE_MEMORY);
        if release {
            self.emit_barrier(Scope::None, scope, storage | Semantics::RELEASE);
        }
        let result = access(self, pointer)?;
        if acquire {
            self.emit_barrier(Scope::None, scope, storage | Semantics::ACQUIRE);
        }
        Ok(result)
    }

    pub fn atomic_store(&mut self, inst: Inst) -> Result {
        let [pointer, scope, semantics, value] = inst.first()?;
        self.ordered([pointer, scope, semantics], |this, pointer| {
            let value = this.value_of_type(value, pointer.ty)?;
            this.store(pointer.marked(Marks::COHERENT | Marks::VOLATILE), value)
        })
    }

    pub fn atomic(&mut self, op: Spv, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (ids, rest) = binary::split(operands)?;
        self.ordered(ids, |this, pointer| {
            this.check_shape(ids[0], pointer.ty, ty)?;
            let Some(update) = update_of(op) else {
                return this.load(pointer.marked(Marks::COHERENT | Marks::VOLATILE));
            };
            let old = this.update(op, update, pointer, rest)?;
            Ok(this.scalars.add([old]))
        })
    }

    fn update(
        &mut self,
        op: Spv,
        update: AtomicOp,
        pointer: Pointer,
        operands: &[u32],
    ) -> Result<Value> {
        let class = match update {
            AtomicOp::Fadd | AtomicOp::Fmin | AtomicOp::Fmax => Class::Float,
            AtomicOp::Exchange => self.result_class(pointer.ty)?,
            _ => Class::Int,
        };
        let size = self.result_size(pointer.ty, class)?;
        ensure!(
            size.bits >= 32,
            "atomics on {} bits are not supported",
            size.bits
        );
        let mut data = ArrayVec::<Value, 2>::new();
        match op {
            Spv::AtomicIIncrement => data.push(self.nir.constant(size.bits, 1)),
            Spv::AtomicIDecrement => data.push(self.nir.constant(size.bits, u64::MAX)),
            _ if update == AtomicOp::CompareExchange => {
                // The semantics of a failure are never stronger than those of a success.
                let [_, new, expected] = binary::first(operands)?;
                data.extend([
                    self.operand(expected, class, size)?[0],
                    self.operand(new, class, size)?[0],
                ]);
            }
            _ => {
                let value = self.operand(binary::first::<1>(operands)?[0], class, size)?[0];
                data.push(if op == Spv::AtomicISub {
                    self.nir.alu(Op::Ineg, &[value])
                } else {
                    value
                });
            }
        }
        let ops = match pointer.space {
            Space::Texel(texel) => return Ok(self.update_texel(texel, pointer, update, &data)),
            Space::Shared => [Op::SharedAtomic, Op::SharedAtomicSwap],
            Space::Global => [Op::GlobalAtomic, Op::GlobalAtomicSwap],
            _ => [Op::SsboAtomic, Op::SsboAtomicSwap],
        };
        let (address, memory) = self.address(pointer, true)?;
        let args: ArrayVec<Value, 4> = address.iter().chain(&data).copied().collect();
        Ok(self.nir.inst(
            ops[data.len() - 1],
            size,
            &args,
            Attrs::Memory(Memory {
                atomic: Some(update),
                ..memory
            }),
        ))
    }
}
