//! Loads and stores of cooperative matrices: each lane moves its own elements, as dwords where they
//! lie in a row.
//!
//! A lane takes consecutive values of k from both factors. That is not the order that gfx1200
//! documents, but a sum does not care as long as A and B agree.

use super::{Fragment, Role, Scalars};
use crate::binary::{self, Inst, Result, enumerant, refuse};
use crate::memory::apply_operands;
use crate::pointers::{Pointer, Space};
use crate::translator::Translator;
use crate::types::TypeId;
use arrayvec::ArrayVec;
use shc_nir::{Attrs, MATRIX_SIDE, MatrixLayout, Memory, Op, Type, Value, build};
use shc_support::List;
use spirv::CooperativeMatrixLayout;

/// A row or a column of the widest elements.
const MOST_LINE_BYTES: u32 = 4 * MATRIX_SIDE;

/// What one instruction moves, and from where.
struct Access {
    ty: Type,
    address: ArrayVec<Value, 2>,
    memory: Memory,
}

struct Plan {
    /// The load and the store.
    ops: [Op; 2],
    accesses: ArrayVec<Access, 16>,
    /// Whether they move the matrix's dwords, rather than its elements one by one.
    moves_dwords: bool,
}

impl Translator {
    pub(super) fn load_matrix(&mut self, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (fragment, ([pointer], rest)) = (self.fragment(ty)?, binary::split(operands)?);
        let Plan {
            ops: [op, _],
            accesses,
            moves_dwords,
        } = self.plan_accesses(fragment, pointer, rest, false)?;
        let mut scalars = Scalars::new();
        for Access {
            ty,
            address,
            memory,
        } in accesses
        {
            let loaded = self.nir.inst(op, ty, &address, Attrs::Memory(memory));
            scalars.extend(self.channels(loaded).iter().copied());
        }
        let dwords = if moves_dwords {
            scalars
        } else {
            self.pack_elements(fragment, &scalars)
        };
        Ok(self.scalars.add(dwords))
    }

    pub fn store_matrix(&mut self, inst: Inst) -> Result {
        let ([pointer, object], rest) = inst.split()?;
        let (fragment, dwords) = self.cooperative_matrix(object)?;
        let Plan {
            ops: [_, op],
            accesses,
            moves_dwords,
        } = self.plan_accesses(fragment, pointer, rest, true)?;
        let scalars = if moves_dwords {
            dwords
        } else {
            self.unpack_elements(fragment, &dwords)
        };
        for (own, access) in scalars
            .chunks(accesses[0].ty.components.into())
            .zip(accesses)
        {
            let args: ArrayVec<Value, 3> = [self.nir.vector(own)]
                .into_iter()
                .chain(access.address)
                .collect();
            self.nir
                .inst(op, Type::VOID, &args, Attrs::Memory(access.memory));
        }
        Ok(())
    }

    /// `operands` are the layout, the stride and the memory operands.
    fn plan_accesses(
        &mut self,
        fragment: Fragment,
        id: u32,
        operands: &[u32],
        is_write: bool,
    ) -> Result<Plan> {
        let (mut pointer, ([layout, stride], rest)) = (self.pointer(id)?, binary::split(operands)?);
        apply_operands(&mut pointer, rest)?;
        self.spend(4 * u32::from(fragment.elements))?;
        let pointee = self.types[pointer.ty];
        let ops = match pointer.space {
            _ if pointee.class().is_none() || pointee.bits == 1 => {
                refuse!("a matrix cannot lie in an array of {pointee}")
            }
            Space::Buffer {
                is_uniform: false, ..
            } => [Op::LoadSsbo, Op::StoreSsbo],
            Space::Shared => [Op::LoadShared, Op::StoreShared],
            Space::Global => [Op::LoadGlobal, Op::StoreGlobal],
            _ => {
                refuse!("a cooperative matrix must lie in a storage buffer or in workgroup memory")
            }
        };
        let is_row_major = match enumerant(
            self.constant_word(layout)?,
            CooperativeMatrixLayout::from_u32,
            "layout",
        )? {
            CooperativeMatrixLayout::RowMajorKHR => true,
            CooperativeMatrixLayout::ColumnMajorKHR => false,
            other => refuse!("the layout {other:?} is not supported"),
        };
        let stride = self.word(stride)?;
        // Robust access works out each offset in 64 bits, so that none wraps round into the buffer.
        let is_checked = self.is_robust && matches!(pointer.space, Space::Buffer { .. });
        let stride = self.resize(
            Op::U2u,
            if is_checked || pointer.space == Space::Global {
                64
            } else {
                32
            },
            stride,
        );
        let stride = self.with_constant(Op::Imul, stride, pointee.natural_size.into());
        let bytes = u32::from(fragment.bits / 8);
        let alignment = self.line_alignment(
            &pointer,
            stride,
            bytes * u32::from(fragment.size[usize::from(is_row_major)]),
        );

        // A lane's elements lie along a row of A, and along a column of the others.
        let along = usize::from(fragment.role == Role::A);
        let lies_in_line = is_row_major == (fragment.role == Role::A);
        let (side, lanes) = (u32::from(fragment.size[along]), u32::from(self.wave_size));
        let step = if fragment.role == Role::Sum {
            fragment.layout.row_step(lanes)
        } else {
            1
        };
        let [across, first] = self.place_of_lane(fragment, fragment.size[1 - along].into(), side);
        let (line, in_line) = if lies_in_line {
            (across, first)
        } else {
            (first, across)
        };
        let in_line = self.with_constant(Op::Imul, in_line, bytes.into());
        let [line, in_line] =
            [line, in_line].map(|index| self.resize(Op::U2u, self.nir.ty(stride).bits, index));
        let nir = &mut self.nir;
        let own = build!(nir, (Iadd (Imul line stride) in_line));
        let start = pointer
            .dynamic
            .filter(|_| !is_checked)
            .map_or(own, |dynamic| self.nir.alu(Op::Iadd, &[own, dynamic]));

        let moves_dwords =
            lies_in_line && step == 1 && fragment.elements_in_dword() * fragment.bits == 32;
        let ty = if moves_dwords {
            Type::vector(32, fragment.dwords().min(4))
        } else {
            Type::scalar(fragment.bits)
        };
        let run = if lies_in_line && step == 1 {
            bytes * u32::from(fragment.elements)
        } else {
            bytes
        };
        let mut accesses = ArrayVec::new();
        for element in
            (0..u32::from(fragment.elements)).step_by((ty.total_bits() / 8 / bytes) as usize)
        {
            let index = element * step % side;
            let mut line_start = start;
            if !lies_in_line && index > 0 {
                let lines = self.with_constant(Op::Imul, stride, index.into());
                line_start = self.nir.alu(Op::Iadd, &[start, lines]);
            }
            let mut part = pointer;
            if is_checked {
                self.advance_without_wrapping(&mut part, line_start, MOST_LINE_BYTES);
            } else {
                part.dynamic = Some(line_start);
            }
            let offset = if lies_in_line { index * bytes } else { 0 };
            part.constant = part.constant.wrapping_add(offset.into());
            let (address, Memory { base, access, .. }) = self.address(part, is_write)?;
            let multiple = alignment.min(run).max(bytes.min(pointee.scalar_bytes()));
            let memory = Memory {
                base,
                access,
                align_offset: (offset % multiple) as u8,
                ..Memory::aligned(multiple)
            };
            accesses.push(Access {
                ty,
                address,
                memory,
            });
        }
        Ok(Plan {
            ops,
            accesses,
            moves_dwords,
        })
    }

    /// Vulkan promises that each row or column in memory is aligned to its size, up to 16 bytes.
    /// Only workgroup memory has a use for more than 4.
    fn line_alignment(&self, pointer: &Pointer, stride: Value, line_bytes: u32) -> u32 {
        let useful = if pointer.space == Space::Shared && self.globals.is_roomy {
            16
        } else {
            4
        };
        // Real shaders do break the promise. Where a constant shows that, it is believed instead.
        let constants = [
            self.nir.as_constant(stride),
            pointer.dynamic.is_none().then_some(pointer.constant),
        ];
        1 << constants
            .into_iter()
            .flatten()
            .fold(u64::from(line_bytes | useful), |all, bits| all | bits)
            .trailing_zeros()
    }

    /// The row of A or the column of another matrix that this lane has part of, and where in it
    /// that part starts.
    fn place_of_lane(&mut self, fragment: Fragment, lines: u32, side: u32) -> [Value; 2] {
        let nir = &mut self.nir;
        let lane = nir.inst(Op::LoadSubgroupInvocation, Type::B32, &[], Attrs::None);
        let group = build!(nir, (Ushr lane {MATRIX_SIDE.ilog2()}));
        let first = match (fragment.layout, fragment.role) {
            (MatrixLayout::Repeated, Role::Sum) => group,
            (MatrixLayout::Repeated, _) => nir.constant(32, 0),
            (MatrixLayout::Crossed, Role::Sum) if self.wave_size == 64 => {
                build!(nir, (Ior (Ishl (Iand group 1) 3) (Ishl (Iand group 2) 1)))
            }
            _ => build!(nir, (Imul group {fragment.elements})),
        };
        [
            build!(nir, (Iand lane {lines - 1})),
            build!(nir, (Iand first {side - 1})),
        ]
    }
}
