//! Cuts loads and stores into the sizes that the hardware moves, and folds constants into their
//! offset fields.

use super::atomics;
use super::pieces::{Bytes, Pieces, bytes_of};
use arrayvec::ArrayVec;
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// An op with `Attrs::Memory`, about to be made. Its operands are values of the new function.
#[derive(Clone, Copy)]
pub struct MemoryOp<'a> {
    pub op: Op,
    pub ty: Type,
    pub args: &'a [Value],
    pub memory: Memory,
}

/// The same access, so many bytes further on.
fn advanced(memory: Memory, bytes: u32) -> Memory {
    let align_offset = ((u32::from(memory.align_offset) + bytes) % (1 << memory.align_log2)) as u8;
    Memory {
        base: memory.base.wrapping_add(bytes as i32),
        align_offset,
        write_mask: u16::MAX,
        ..memory
    }
}

/// An access with its address in the form that the hardware takes.
pub struct Site {
    op: Op,
    args: ArrayVec<Value, 5>,
    memory: Memory,
}

/// Any op with `Attrs::Memory` but those of push constants and registers. A buffer operand is a
/// descriptor.
pub fn access(s: &mut Simplifier, config: Config, new: MemoryOp) -> Value {
    let MemoryOp {
        op,
        ty,
        args,
        memory,
    } = new;
    if matches!(op, Op::SharedAppendAmd | Op::SharedConsumeAmd) {
        return s.inst(op, ty, args, Attrs::Memory(memory));
    }
    let site = Site::new(s, config, op, args, memory);
    if op.is_atomic() {
        return atomics::lower(s, config.target, site.op, ty, &site.args, site.memory);
    }
    if op.is(Properties::WRITES) {
        let mut pieces = Pieces::default();
        pieces.push(s, args[0]);
        return site.store(s, &pieces, bytes_of(s.ty(args[0]), memory.write_mask));
    }
    let all = bytes_of(ty, u16::MAX);
    site.load(s, all, all, &mut []).take(s, 0, ty)
}

/// Of an op that has a 32-bit offset and no 64-bit address but that of `load_smem_amd`.
fn offset_operand(op: Op) -> usize {
    let after_data = usize::from(!op.is(Properties::READS));
    after_data + usize::from(op.info().operands.contains(&BUFFER) || op == Op::LoadSmemAmd)
}

impl Site {
    pub fn new(s: &mut Simplifier, config: Config, op: Op, args: &[Value], memory: Memory) -> Self {
        let mut args: ArrayVec<Value, 5> = args.iter().copied().collect();
        let (op, memory) = match op {
            Op::LoadGlobal | Op::StoreGlobal | Op::GlobalAtomic | Op::GlobalAtomicSwap => {
                split_address(s, op, &mut args, memory)
            }
            Op::LoadGlobalAmd
            | Op::StoreGlobalAmd
            | Op::GlobalAtomicAmd
            | Op::GlobalAtomicSwapAmd => (op, memory),
            _ => {
                let offset = &mut args[offset_operand(op)];
                let memory = if op == Op::LoadSmemAmd || s.verbatim {
                    memory
                } else {
                    realigned(s, *offset, memory)
                };
                (op, fold_offset(s, config, op, offset, memory))
            }
        };
        Self { op, args, memory }
    }

    /// Of the loads that cover the bytes in `wanted`, makes those that hold a byte of `needed`.
    /// `made` has room to remember each by its first byte, or is empty.
    pub fn load(
        &self,
        s: &mut Simplifier,
        mut wanted: Bytes,
        needed: Bytes,
        made: &mut [Option<Value>],
    ) -> Pieces {
        let &Self {
            op,
            ref args,
            memory,
        } = self;
        let is_scalar =
            op == Op::LoadSsbo && memory.access.contains(Access::REORDERABLE) && !s.varies(args[1]);
        let window = if is_scalar || op == Op::LoadSmemAmd {
            64
        } else {
            16
        };
        let mut pieces = Pieces::default();
        while wanted & needed != 0 {
            let at = wanted.trailing_zeros();
            let memory = advanced(memory, at);
            let mut bytes = ((wanted >> at) as u64 & u64::MAX >> (64 - window)).ilog2() + 1;
            // The scalar unit loads only powers of two. A dword that ends past the buffer reads as
            // 0, all of it, so only whole dwords may be added: the last wanted byte may be the
            // buffer's last.
            let may_grow = is_scalar && !s.verbatim && bytes > 8 && bytes.is_multiple_of(4);
            if may_grow && 4 * bytes >= 3 * bytes.next_power_of_two() {
                bytes = bytes.next_power_of_two();
            }
            let earlier = made.get(at as usize).copied().flatten();
            let piece = next_piece(op, bytes, memory, window > 16);
            let (Piece::Single(ty) | Piece::Pair(ty)) =
                earlier.map_or(piece, |earlier| Piece::Single(s.ty(earlier)));
            let covered = ((1 << (ty.total_bits() / 8)) - 1) << at;
            wanted &= !covered;
            if covered & needed != 0 {
                let loaded = earlier.unwrap_or_else(|| match piece {
                    Piece::Single(_) => s.inst(op, ty, args, Attrs::Memory(memory)),
                    Piece::Pair(_) => self.pair(s, None, ty, memory, 1),
                });
                made.get_mut(at as usize)
                    .into_iter()
                    .for_each(|slot| *slot = Some(loaded));
                pieces.push_at(s, at, loaded);
            }
        }
        pieces
    }

    pub fn store(mut self, s: &mut Simplifier, pieces: &Pieces, mut unwritten: Bytes) -> Value {
        let mut last = self.args[0];
        while unwritten != 0 {
            let at = unwritten.trailing_zeros();
            let memory = advanced(self.memory, at);
            let piece = next_piece(self.op, (unwritten >> at).trailing_ones(), memory, false);
            let (Piece::Single(ty) | Piece::Pair(ty)) = piece;
            self.args[0] = pieces.take(s, at, ty);
            last = match piece {
                Piece::Single(_) => s.inst(self.op, Type::VOID, &self.args, Attrs::Memory(memory)),
                Piece::Pair(_) => self.pair(s, Some(self.args[0]), ty, memory, 1),
            };
            unwritten &= !(((1 << (ty.total_bits() / 8)) - 1) << at);
        }
        last
    }

    /// Loads or stores two elements of shared memory that lie `distance` elements apart.
    pub fn spread_pair(
        &self,
        s: &mut Simplifier,
        stored: Option<Value>,
        ty: Type,
        distance: u32,
    ) -> Value {
        self.pair(s, stored, ty, self.memory, distance)
    }

    /// Moves what the 8-bit offsets cannot hold into the address, in steps that neighbouring
    /// accesses share.
    fn pair(
        &self,
        s: &mut Simplifier,
        stored: Option<Value>,
        ty: Type,
        memory: Memory,
        distance: u32,
    ) -> Value {
        let (base, size) = (memory.base as u32, u32::from(ty.bits / 8));
        let stride64 = distance > 255 || distance.is_multiple_of(64) && base % (64 * size) == 0;
        let (unit, distance) = if stride64 {
            (64 * size, distance / 64)
        } else {
            (size, distance)
        };
        let first = [256, 128, 32, 1]
            .map(|step| base / unit % step)
            .into_iter()
            .find(|first| first + distance < 256);
        let first = first.expect("the distance fits");
        let (address, rest) = (self.args[self.args.len() - 1], base - first * unit);
        let address = if rest == 0 {
            address
        } else {
            build!(s, (Iadd address rest))
        };
        let attrs = Attrs::Pair {
            offsets: [first as u8, (first + distance) as u8],
            stride64,
        };
        match stored {
            Some(data) => s.inst(Op::StoreShared2Amd, Type::VOID, &[data, address], attrs),
            None => s.inst(Op::LoadShared2Amd, ty, &[address], attrs),
        }
    }
}

/// The low bits of an offset can show more than the access claims, above all once a loop has been
/// unrolled.
fn realigned(s: &Simplifier, offset: Value, memory: Memory) -> Memory {
    let (log2, constant) = match s.operands(Op::Iadd, offset) {
        _ if let Some(constant) = s.as_constant(offset) => (8, constant),
        Some([rest, addend]) if let Some(addend) = s.as_constant(addend) => {
            (s.facts(rest).trailing_zeros(), addend)
        }
        _ => (s.facts(offset).trailing_zeros(), 0),
    };
    let align_log2 = log2.min(8) as u8;
    let align_offset =
        ((constant as u32).wrapping_add(memory.base as u32) % (1 << align_log2)) as u8;
    let shown = Memory {
        align_log2,
        align_offset,
        ..memory
    };
    if align_log2 > memory.align_log2 && shown.alignment() >= memory.alignment() {
        shown
    } else {
        memory
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Single(Type),
    /// For the `shared2` ops, which need the alignment of only one element.
    Pair(Type),
}

fn next_piece(op: Op, bytes: u32, memory: Memory, is_wide: bool) -> Piece {
    let alignment = if op == Op::LoadSmemAmd {
        4
    } else {
        memory.alignment()
    };
    let may_pair = !memory.access.contains(Access::VOLATILE);
    let dwords = match (bytes / 4, alignment) {
        (0, _) | (_, ..4) => {
            return Piece::Single(if bytes.min(alignment) > 1 {
                Type::B16
            } else {
                Type::B8
            });
        }
        (dwords @ 8.., _) if is_wide => 1 << dwords.min(16).ilog2(),
        (dwords, 16..) => dwords.min(4),
        (dwords, _) if !op.is(Properties::IN_SHARED) => dwords.min(4),
        (4.., 8) if may_pair => return Piece::Pair(Type::vector(64, 2)),
        (2.., 8) => 2,
        (2.., _) if may_pair => return Piece::Pair(Type::vector(32, 2)),
        _ => 1,
    };
    Piece::Single(Type::vector(32, dwords as u8))
}

/// Leaves in the base the part of the constant that the instruction can add, and the rest in the
/// offset.
fn fold_offset(
    s: &mut Simplifier,
    config: Config,
    op: Op,
    offset: &mut Value,
    memory: Memory,
) -> Memory {
    let (mut rest, mut constant, mut is_promised) = (*offset, memory.base as u32, false);
    if let Some(known) = s.as_constant(rest) {
        (rest, constant) = (s.constant(32, 0), constant.wrapping_add(known as u32));
    } else if !s.verbatim
        && let Some([variable, addend]) = s.operands(Op::Iadd, rest)
        && let Some(addend) = s.as_constant(addend)
    {
        let is_no_further = memory.base <= 0 && u64::from(memory.base.unsigned_abs()) <= addend;
        is_promised = is_no_further && s.function()[rest].flags.contains(Flags::NO_UNSIGNED_WRAP);
        (rest, constant) = (variable, constant.wrapping_add(addend as u32));
    }
    let target = config.info();
    let cannot_wrap = is_promised || s.facts(rest).max + u64::from(constant) <= u32::MAX.into();
    let most = match op {
        _ if op.is(Properties::IN_SHARED) => 0xffff,
        // The scalar unit adds without wrapping, and may take any reorderable load that is the same
        // in all lanes.
        Op::LoadSsbo
            if memory.access.contains(Access::REORDERABLE) && !s.varies(rest) && !cannot_wrap =>
        {
            0
        }
        Op::LoadSmemAmd | Op::LoadConstant if !cannot_wrap || s.as_constant(rest).is_some() => 0,
        Op::LoadSmemAmd => *target.smem_offset.end(),
        Op::LoadScratch | Op::StoreScratch if !cannot_wrap => 0,
        Op::LoadScratch | Op::StoreScratch => *target.global_offset.end(),
        _ => *target.buffer_offset.end(),
    };
    let base = match constant as i32 {
        ..0 => 0,
        _ if most > 0 && s.as_constant(rest).is_some() => constant,
        _ => constant & most as u32,
    };
    if rest != *offset && base == 0 && memory.base == 0 {
        return memory;
    }
    *offset = match s.as_constant(rest) {
        _ if base == constant => rest,
        Some(_) => s.constant(32, (constant - base).into()),
        None => build!(s, (Iadd rest {constant - base})),
    };
    Memory {
        base: base as i32,
        ..memory
    }
}

/// Gives a global op its `_amd` form: a 64-bit address, a 32-bit offset and a constant.
fn split_address(
    s: &mut Simplifier,
    op: Op,
    args: &mut ArrayVec<Value, 5>,
    memory: Memory,
) -> (Op, Memory) {
    const MOST_FOLDED: u64 = 2047;
    let at = usize::from(op == Op::StoreGlobal);
    let (mut address, mut constant) = (args[at], memory.base as u64);
    let mut offset = s.constant(32, 0);
    if !s.verbatim {
        if let Some([variable, addend]) = s.operands(Op::Iadd, address)
            && let Some(addend) = s.as_constant(addend)
        {
            (address, constant) = (variable, constant.wrapping_add(addend));
        }
        // The instruction takes an offset beside its address only if the address is in SGPRs.
        for [wide, narrow] in s
            .operands(Op::Iadd, address)
            .into_iter()
            .flat_map(|[a, b]| [[a, b], [b, a]])
        {
            if !s.varies(wide)
                && s.facts(narrow).max <= u64::from(u32::MAX) - (constant & MOST_FOLDED)
            {
                (address, offset) = (wide, build!(s, (Unpack64_2x32SplitX narrow)));
            }
        }
    }
    let base = if (constant as i64) < 0 {
        0
    } else {
        constant & MOST_FOLDED
    };
    args[at] = if base == constant {
        address
    } else {
        build!(s, (Iadd address {constant - base}))
    };
    args.push(offset);
    let op = match op {
        Op::LoadGlobal => Op::LoadGlobalAmd,
        Op::StoreGlobal => Op::StoreGlobalAmd,
        Op::GlobalAtomic => Op::GlobalAtomicAmd,
        _ => Op::GlobalAtomicSwapAmd,
    };
    (
        op,
        Memory {
            base: base as i32,
            ..memory
        },
    )
}

/// Reads any type through `load`, which takes an offset and a count of whole, aligned dwords.
pub fn load_scalar(
    s: &mut Simplifier,
    ty: Type,
    offset: Value,
    alignment: u32,
    load: impl Fn(&mut Simplifier, Value, u8) -> Value,
) -> Value {
    let (mut pieces, bytes) = (Pieces::default(), ty.total_bits() / 8);
    while pieces.bytes < bytes {
        let at = build!(s, (Iadd offset {pieces.bytes}));
        let piece = if alignment >= 4 {
            let dwords = (bytes - pieces.bytes).div_ceil(4).min(16);
            load(s, at, 1 << dwords.ilog2())
        } else {
            let aligned = build!(s, (Iand at {!3}));
            let word = load(s, aligned, 1);
            build!(s, (U2u {8 * alignment} (Ushr word (Ishl at 3))))
        };
        pieces.push(s, piece);
    }
    pieces.take(s, 0, ty)
}
