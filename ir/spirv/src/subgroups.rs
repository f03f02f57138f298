//! Operations across the lanes of a subgroup, one component at a time.
//!
//! SPIR-V's ballots are four words. Here they are one integer of the wave's size, and the rest is
//! zero or ignored.

use crate::binary::{self, Result, ensure, enumerant, refuse};
use crate::translator::Translator;
use crate::types::{Class, TypeId};
use crate::values::Components;
use shc_nir::{Attrs, Op, Type, Value};
use shc_support::List;
use spirv::{GroupOperation, Op as Spv};

#[derive(Clone, Copy)]
enum Translation {
    Elect,
    Vote(Op),
    AllEqual,
    /// Moves a value between lanes. A second operand of the op names the lane.
    Move(Op),
    QuadSwap,
    Combine(Op, Class),
    Ballot,
    InverseBallot,
    BallotBit,
    BallotCount,
    BallotFind(Op),
}

/// The translation, and whether the first operand is a scope.
fn translation(op: Spv) -> Option<(Translation, bool)> {
    use Translation::*;
    let scoped = match op {
        Spv::SubgroupBallotKHR => return Some((Ballot, false)),
        Spv::SubgroupAllKHR => return Some((Vote(Op::VoteAll), false)),
        Spv::SubgroupAnyKHR => return Some((Vote(Op::VoteAny), false)),
        Spv::SubgroupAllEqualKHR => return Some((AllEqual, false)),
        Spv::SubgroupFirstInvocationKHR => return Some((Move(Op::ReadFirstInvocation), false)),
        Spv::SubgroupReadInvocationKHR => return Some((Move(Op::ReadInvocation), false)),
        Spv::GroupNonUniformQuadAllKHR => return Some((Vote(Op::QuadVoteAll), false)),
        Spv::GroupNonUniformQuadAnyKHR => return Some((Vote(Op::QuadVoteAny), false)),
        Spv::GroupNonUniformElect => Elect,
        Spv::GroupNonUniformAll => Vote(Op::VoteAll),
        Spv::GroupNonUniformAny => Vote(Op::VoteAny),
        Spv::GroupNonUniformAllEqual => AllEqual,
        Spv::GroupNonUniformBroadcast => Move(Op::ReadInvocation),
        Spv::GroupNonUniformBroadcastFirst => Move(Op::ReadFirstInvocation),
        Spv::GroupNonUniformShuffle => Move(Op::Shuffle),
        Spv::GroupNonUniformShuffleXor => Move(Op::ShuffleXor),
        Spv::GroupNonUniformShuffleUp => Move(Op::ShuffleUp),
        Spv::GroupNonUniformShuffleDown => Move(Op::ShuffleDown),
        Spv::GroupNonUniformRotateKHR => Move(Op::Rotate),
        Spv::GroupNonUniformQuadBroadcast => Move(Op::QuadBroadcast),
        Spv::GroupNonUniformQuadSwap => QuadSwap,
        Spv::GroupNonUniformBallot => Ballot,
        Spv::GroupNonUniformInverseBallot => InverseBallot,
        Spv::GroupNonUniformBallotBitExtract => BallotBit,
        Spv::GroupNonUniformBallotBitCount => BallotCount,
        Spv::GroupNonUniformBallotFindLSB => BallotFind(Op::FindLsb),
        Spv::GroupNonUniformBallotFindMSB => BallotFind(Op::UfindMsb),
        Spv::GroupNonUniformIAdd => Combine(Op::Iadd, Class::Int),
        Spv::GroupNonUniformIMul => Combine(Op::Imul, Class::Int),
        Spv::GroupNonUniformSMin => Combine(Op::Imin, Class::Int),
        Spv::GroupNonUniformUMin => Combine(Op::Umin, Class::Int),
        Spv::GroupNonUniformSMax => Combine(Op::Imax, Class::Int),
        Spv::GroupNonUniformUMax => Combine(Op::Umax, Class::Int),
        Spv::GroupNonUniformBitwiseAnd => Combine(Op::Iand, Class::Int),
        Spv::GroupNonUniformBitwiseOr => Combine(Op::Ior, Class::Int),
        Spv::GroupNonUniformBitwiseXor => Combine(Op::Ixor, Class::Int),
        Spv::GroupNonUniformFAdd => Combine(Op::Fadd, Class::Float),
        Spv::GroupNonUniformFMul => Combine(Op::Fmul, Class::Float),
        Spv::GroupNonUniformFMin => Combine(Op::Fmin, Class::Float),
        Spv::GroupNonUniformFMax => Combine(Op::Fmax, Class::Float),
        Spv::GroupNonUniformLogicalAnd => Combine(Op::Iand, Class::Bool),
        Spv::GroupNonUniformLogicalOr => Combine(Op::Ior, Class::Bool),
        Spv::GroupNonUniformLogicalXor => Combine(Op::Ixor, Class::Bool),
        _ => return None,
    };
    Some((scoped, true))
}

#[inline]
pub fn is_subgroup_op(op: Spv) -> bool {
    op as u32 >= Spv::GroupNonUniformElect as u32 && translation(op).is_some()
}

impl Translator {
    pub fn subgroup(&mut self, op: Spv, ty: TypeId, mut operands: &[u32]) -> Result<List> {
        let (translation, is_scoped) = translation(op).expect("a subgroup op");
        if is_scoped {
            let scope;
            ([scope], operands) = binary::split(operands)?;
            ensure!(
                self.scope(scope)? == shc_nir::Scope::Subgroup,
                "the scope must be Subgroup"
            );
        }
        let first = || binary::first::<1>(operands).map(|[id]| id);
        let flag = match translation {
            Translation::Elect => self.nir.inst(Op::Elect, Type::BOOL, &[], Attrs::None),
            Translation::Vote(op) => {
                let predicate = self.scalar(first()?, Class::Bool)?;
                self.nir.inst(op, Type::BOOL, &[predicate], Attrs::None)
            }
            Translation::AllEqual => self.all_equal(first()?)?,
            Translation::InverseBallot => {
                let mask = self.mask(first()?)?;
                self.nir
                    .inst(Op::InverseBallot, Type::BOOL, &[mask], Attrs::None)
            }
            Translation::BallotBit => {
                let [mask, lane] = binary::first(operands)?;
                let args = [self.mask(mask)?, self.word(lane)?];
                self.nir.alu(Op::Bitnz, &args)
            }
            Translation::Move(op) => return self.move_lanes(op, ty, operands),
            Translation::QuadSwap => {
                let direction = self.constant_word(binary::first::<2>(operands)?[1])? as usize;
                let swaps = [
                    Op::QuadSwapHorizontal,
                    Op::QuadSwapVertical,
                    Op::QuadSwapDiagonal,
                ];
                ensure!(
                    direction < swaps.len(),
                    "a quad has no direction {direction}"
                );
                return self.move_lanes(swaps[direction], ty, operands);
            }
            Translation::Combine(op, class) => return self.combine(op, class, ty, operands),
            Translation::Ballot => {
                let predicate = self.scalar(first()?, Class::Bool)?;
                let mask = self.nir.inst(
                    Op::Ballot,
                    Type::scalar(self.wave_size),
                    &[predicate],
                    Attrs::None,
                );
                let words = self.mask_words(mask);
                return self.result(ty, Class::Int, &words);
            }
            Translation::BallotCount => {
                let [operation, mask] = binary::first(operands)?;
                let (operation, mask) = (group_operation(operation)?, self.mask(mask)?);
                ensure!(
                    operation != GroupOperation::ClusteredReduce,
                    "a ballot's bits cannot be counted in clusters"
                );
                let count = self.count_lanes(mask, operation, 0);
                return self.integer_result(ty, count);
            }
            Translation::BallotFind(op) => {
                let mask = self.mask(first()?)?;
                let lane = self.nir.alu(op, &[mask]);
                return self.integer_result(ty, lane);
            }
        };
        self.result(ty, Class::Bool, &[flag])
    }

    /// An unsigned word, as a result of any width.
    pub fn integer_result(&mut self, ty: TypeId, word: Value) -> Result<List> {
        let value = self.resize(Op::U2u, self.result_size(ty, Class::Int)?.bits, word);
        self.result(ty, Class::Int, &[value])
    }

    fn mask(&mut self, id: u32) -> Result<Value> {
        let words = self.operand(id, Class::Int, Type::vector(32, 4))?;
        Ok(self.join_bits(&words[..usize::from(self.wave_size / 32)]))
    }

    pub fn mask_words(&mut self, mask: Value) -> Components {
        let (words, zero) = (self.split_bits(mask, 32), self.nir.constant(32, 0));
        Components::new(32, words.iter().copied().chain([zero; 3]).take(4))
    }

    fn all_equal(&mut self, id: u32) -> Result<Value> {
        let class = self.result_class(self.ids.get(id).ty)?;
        let op = if class == Class::Float {
            Op::VoteFeq
        } else {
            Op::VoteIeq
        };
        let values = self.components(id, class)?;
        let votes = Components::new(
            1,
            values
                .iter()
                .map(|&value| self.nir.inst(op, Type::BOOL, &[value], Attrs::None)),
        );
        Ok(self.reduce(Op::Iand, &votes))
    }

    /// A cluster size, or 0 where it is the whole subgroup.
    fn cluster_size(&mut self, id: u32) -> Result<u8> {
        let size = self.constant_word(id)?;
        ensure!(
            size.is_power_of_two(),
            "a cluster size must be a power of two, not {size}"
        );
        Ok(if size < self.wave_size.into() {
            size as u8
        } else {
            0
        })
    }

    fn move_lanes(&mut self, op: Op, ty: TypeId, operands: &[u32]) -> Result<List> {
        let (class, ([id], rest)) = (self.result_class(ty)?, binary::split(operands)?);
        let values = self.components(id, class)?;
        let count = op.info().operands.len();
        let lane = if count == 2 {
            self.word(binary::first::<1>(rest)?[0])?
        } else {
            values[0]
        };
        let attrs = match (op, rest) {
            (Op::Rotate, &[_, size]) => Attrs::Index(self.cluster_size(size)?.into()),
            (Op::Rotate, _) => Attrs::Index(0),
            _ => Attrs::None,
        };
        // A boolean is a bit in a mask, which cannot travel between lanes.
        let moved = values.iter().map(|&value| {
            let value = if class == Class::Bool {
                self.nir.convert(Op::B2i, 32, value)
            } else {
                value
            };
            let moved = self
                .nir
                .inst(op, self.nir.ty(value), &[value, lane][..count], attrs);
            if class == Class::Bool {
                self.with_constant(Op::Ine, moved, 0)
            } else {
                moved
            }
        });
        let moved = Components::new(values.bits, moved);
        self.result(ty, class, &moved)
    }

    fn combine(&mut self, op: Op, class: Class, ty: TypeId, operands: &[u32]) -> Result<List> {
        let ([operation, id], rest) = binary::split(operands)?;
        let (operation, values) = (group_operation(operation)?, self.components(id, class)?);
        let (intrinsic, cluster_size) = match operation {
            GroupOperation::InclusiveScan => (Op::InclusiveScan, 0),
            GroupOperation::ExclusiveScan => (Op::ExclusiveScan, 0),
            GroupOperation::ClusteredReduce => {
                (Op::Reduce, self.cluster_size(binary::first::<1>(rest)?[0])?)
            }
            _ => (Op::Reduce, 0),
        };
        let combined = values.iter().map(|&value| match class {
            _ if cluster_size == 1 => value,
            Class::Bool => self.combine_flags(op, value, operation, cluster_size),
            _ => self.nir.inst(
                intrinsic,
                self.nir.ty(value),
                &[value],
                Attrs::Reduce { op, cluster_size },
            ),
        });
        let combined = Components::new(values.bits, combined);
        self.result(ty, class, &combined)
    }

    /// Counts the lanes that decide the matter: the true ones, or for an and the false ones.
    fn combine_flags(
        &mut self,
        op: Op,
        flag: Value,
        operation: GroupOperation,
        cluster_size: u8,
    ) -> Value {
        let decides = if op == Op::Iand {
            self.nir.alu(Op::Inot, &[flag])
        } else {
            flag
        };
        let mask = self.nir.inst(
            Op::Ballot,
            Type::scalar(self.wave_size),
            &[decides],
            Attrs::None,
        );
        let count = self.count_lanes(mask, operation, cluster_size);
        let count = if op == Op::Ixor {
            self.with_constant(Op::Iand, count, 1)
        } else {
            count
        };
        self.with_constant(if op == Op::Iand { Op::Ieq } else { Op::Ine }, count, 0)
    }

    /// The set bits of a mask, among the lanes that a group operation covers.
    fn count_lanes(
        &mut self,
        mut mask: Value,
        operation: GroupOperation,
        cluster_size: u8,
    ) -> Value {
        let [zero, one] = [0, 1].map(|value| self.nir.constant(32, value));
        let below = match operation {
            GroupOperation::ExclusiveScan => [mask, zero],
            GroupOperation::InclusiveScan => {
                let low = self.resize(Op::U2u, 32, mask);
                [
                    self.nir.alu(Op::Ushr, &[mask, one]),
                    self.nir.alu(Op::Iand, &[low, one]),
                ]
            }
            _ => {
                if cluster_size != 0 {
                    let lane =
                        self.nir
                            .inst(Op::LoadSubgroupInvocation, Type::B32, &[], Attrs::None);
                    let first = self.with_constant(Op::Iand, lane, !u64::from(cluster_size - 1));
                    let from_first = self.nir.alu(Op::Ushr, &[mask, first]);
                    let word = self.resize(Op::U2u, 32, from_first);
                    mask = self.with_constant(Op::Iand, word, (1 << cluster_size) - 1);
                }
                return self.nir.alu(Op::BitCount, &[mask]);
            }
        };
        self.nir.inst(Op::MbcntAmd, Type::B32, &below, Attrs::None)
    }
}

fn group_operation(word: u32) -> Result<GroupOperation> {
    use GroupOperation::*;
    match enumerant(word, GroupOperation::from_u32, "group operation")? {
        operation @ (Reduce | InclusiveScan | ExclusiveScan | ClusteredReduce) => Ok(operation),
        other => refuse!("group operation {other:?} is not supported"),
    }
}
