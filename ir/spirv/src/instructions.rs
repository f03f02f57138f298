//! Sends each instruction of a block to its translation.

use crate::binary::{self, Inst, Result, refuse};
use crate::decorations::{Marks, Number};
use crate::entry::flags_of_fast_math;
use crate::ids::{Definition, Facts};
use crate::translator::Translator;
use crate::types::TypeId;
use crate::{arithmetic, atomics, derivatives, images, rays, subgroups};
use shc_nir::Flags;
use shc_support::List;
use spirv::Op;

impl Translator {
    pub fn instruction(&mut self, words: &[u32], inst: Inst) -> Result {
        self.nir.flags = self.entry.float_flags;
        match inst.op {
            Op::Store => self.store_instruction(words, inst),
            Op::CooperativeMatrixStoreKHR => self.store_matrix(inst),
            Op::CopyMemory => self.copy_memory(inst),
            Op::ImageWrite => self.write_image(inst.operands),
            Op::AtomicStore => self.atomic_store(inst),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier_instruction(words, inst),
            Op::DemoteToHelperInvocation => self.demote(),
            Op::EmitVertex | Op::EmitStreamVertex | Op::EndPrimitive | Op::EndStreamPrimitive => {
                self.emit_or_end(inst)
            }
            Op::SetMeshOutputsEXT => self.set_mesh_outputs(inst),
            Op::EmitMeshTasksEXT => self.emit_mesh_tasks(inst),
            Op::Variable => self.start_variable(inst),
            Op::Line
            | Op::NoLine
            | Op::Nop
            | Op::LifetimeStart
            | Op::LifetimeStop
            | Op::AssumeTrueKHR => Ok(()),
            Op::ExtInstWithForwardRefsKHR => Ok(()),
            op if rays::changes_query(op) => self.change_query(inst),
            _ => self.instruction_with_result(words, inst),
        }
    }

    fn instruction_with_result(&mut self, words: &[u32], inst: Inst) -> Result {
        let Ok(([ty, id], operands)) = inst.split() else {
            refuse!("Op{:?} is not supported, or lacks its operands", inst.op)
        };
        let Ok(ty) = self.type_named(ty) else {
            refuse!("Op{:?} is not supported, or %{ty} is not a type", inst.op)
        };
        let facts = self.ids.get(id).facts;
        if facts.contains(Facts::DECORATED) {
            self.apply_decorations(id);
        }
        if facts.contains(Facts::NAMED) {
            self.name_instruction(words, self.nir.source, id)?;
        }
        let scalars = match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => {
                return self.access_chain(id, ty, operands, false);
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                return self.access_chain(id, ty, operands, true);
            }
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                return self.copy_object(id, ty, binary::first::<1>(operands)?[0]);
            }
            Op::ImageTexelPointer => return self.point_to_texel(id, ty, operands),
            Op::Undef => return self.define(id, ty, Definition::Undefined),
            Op::Load => self.load_instruction(ty, operands)?,
            Op::IsHelperInvocationEXT => self.is_helper_invocation(ty)?,
            Op::ArrayLength => self.array_length(ty, operands)?,
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.compare_pointers(inst.op, ty, operands)?
            }
            Op::ExtInst => {
                let ([set, number], operands) = binary::split(operands)?;
                match self.ids.get(set).definition {
                    Definition::GlslSet => self.glsl(number, ty, operands)?,
                    Definition::TrinarySet => self.trinary(number, ty, operands)?,
                    Definition::NonSemanticSet => return Ok(()),
                    Definition::OtherSet(at) => {
                        let name = binary::string(Inst::at(words, at)?.split::<1>()?.1);
                        refuse!("the extended instruction set `{name}` is not supported")
                    }
                    _ => refuse!("%{set} is not an extended instruction set"),
                }
            }
            op if op == Op::AtomicLoad || atomics::update_of(op).is_some() => {
                self.atomic(op, ty, operands)?
            }
            Op::ConvertUToAccelerationStructureKHR => self.structure_at(ty, operands)?,
            op if rays::asks_query(op) => self.ask_query(op, ty, operands)?,
            op if subgroups::is_subgroup_op(op) => self.subgroup(op, ty, operands)?,
            op if images::is_image_op(op) => self.image_instruction(op, ty, operands)?,
            op if derivatives::is_derivative(op) => self.derivative(op, ty, operands)?,
            op => self.compute(op, ty, id, operands)?,
        };
        self.define(id, ty, Definition::Scalars(scalars))
    }

    fn apply_decorations(&mut self, id: u32) {
        let decorated = self.decorations.of(id);
        if let Some(mask) = decorated.number(Number::FastMath) {
            self.nir.flags = self.nir.flags & Flags::PROVISIONALLY_EXACT | flags_of_fast_math(mask);
        }
        let marks = [
            (Marks::NO_CONTRACTION, Flags::EXACT),
            (Marks::NO_SIGNED_WRAP, Flags::NO_SIGNED_WRAP),
            (Marks::NO_UNSIGNED_WRAP, Flags::NO_UNSIGNED_WRAP),
        ];
        self.nir.flags.extend(
            marks
                .into_iter()
                .filter(|(mark, _)| decorated.marks.contains(*mark))
                .map(|(_, flag)| flag),
        );
    }

    /// The instructions that only compute, and so can also specialize a constant.
    pub fn compute(&mut self, op: Op, ty: TypeId, id: u32, operands: &[u32]) -> Result<List> {
        if self.types.has_cooperative
            && let Some(result) = self.cooperative(op, ty, id, operands)?
        {
            return Ok(result);
        }
        if let Some(row) = arithmetic::row(op) {
            return self.componentwise(row, ty, operands);
        }
        match op {
            Op::CompositeExtract => self.extract(ty, operands),
            Op::CompositeInsert => self.insert(ty, operands),
            Op::CompositeConstruct => self.construct(ty, operands),
            Op::CompositeConstructReplicateEXT => self.replicate(ty, operands),
            Op::VectorShuffle => self.shuffle(ty, operands),
            Op::VectorExtractDynamic => self.extract_dynamic(ty, operands),
            Op::VectorInsertDynamic => self.insert_dynamic(ty, operands),
            Op::Select => self.select(ty, operands),
            Op::Bitcast => self.bitcast(ty, operands),
            Op::ConvertPtrToU | Op::ConvertUToPtr => self.convert_address(op, ty, operands),
            Op::FConvert => self.convert_float(ty, id, operands),
            Op::Any | Op::All => self.any_or_all(op, ty, operands),
            Op::IsNan | Op::IsInf => self.classify(op, ty, operands),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.extended(op, ty, operands)
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                self.bit_field(op, ty, operands)
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(op, ty, operands)
            }
            Op::Transpose => self.transpose(ty, operands),
            Op::VectorTimesScalar | Op::MatrixTimesScalar => self.scale(ty, operands),
            Op::Dot
            | Op::OuterProduct
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix => self.product(op, ty, operands),
            _ => refuse!("Op{op:?} is not supported"),
        }
    }

    /// Makes `id` another name for `source`, which keeps all that is known of a pointer.
    pub fn copy_object(&mut self, id: u32, ty: TypeId, source: u32) -> Result {
        if matches!(self.ids.get(source).definition, Definition::Variable(_)) {
            self.pointer(source)?;
        }
        let entry = self.available(source)?;
        let definition = match entry.definition {
            Definition::Pointer(_) | Definition::Null | Definition::Undefined => entry.definition,
            _ => Definition::Scalars(self.value(source)?.1),
        };
        self.check_shape(source, entry.ty, ty)?;
        self.define(id, ty, definition)
    }
}
