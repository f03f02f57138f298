//! Cuts loads and stores into the sizes that the hardware moves, and folds constants into their offset fields.

use super::atomics;
use arrayvec::ArrayVec;
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use smallvec::SmallVec;

/// Scalars that lie one after another in memory.
#[derive(Default)]
pub struct Pieces {
    /// Each with its first byte.
    scalars: SmallVec<[(u32, Value); 16]>,
    bytes: u32,
}

impl Pieces {
    pub fn push(&mut self, s: &mut Simplifier, value: Value) {
        let ty = s.ty(value);
        if ty == Type::vector(16, 2) {
            let word = build!(s, (Pack32_2x16 value));
            return self.push(s, word);
        }
        for component in 0..ty.components {
            let scalar = s.channel(value, component);
            if ty.bits == 64 {
                for half in [Op::Unpack64_2x32SplitX, Op::Unpack64_2x32SplitY] {
                    let word = s.alu(half, &[scalar]);
                    self.push(s, word);
                }
            } else {
                self.scalars.push((self.bytes, scalar));
                self.bytes += u32::from(ty.bits / 8);
            }
        }
    }

    /// The bytes from `start` on, as another type.
    pub fn take(&self, s: &mut Simplifier, start: u32, ty: Type) -> Value {
        s.vector_of(ty.components, |s, index| self.scalar(s, start + u32::from(index * (ty.bits / 8)), ty.bits))
    }

    fn scalar(&self, s: &mut Simplifier, start: u32, bits: u8) -> Value {
        let (first, piece) = self.scalars[self.scalars.partition_point(|&(first, _)| first <= start) - 1];
        let (shift, size) = (8 * (start - first) as u8, s.ty(piece).bits);
        if shift + bits > size {
            let [low, high] = [0, bits / 16].map(|half| self.scalar(s, start + u32::from(half), bits / 2));
            return match bits {
                64 => build!(s, (Pack64_2x32Split low high)),
                32 => build!(s, (Pack32_2x16Split low high)),
                _ => build!(s, (U2u 16 (Ior (Ishl (U2u 32 high) 8) (U2u 32 low)))),
            };
        }
        match (bits, shift) {
            _ if bits == size => piece,
            (16, 0) => build!(s, (Unpack32_2x16SplitX piece)),
            (16, 16) => build!(s, (Unpack32_2x16SplitY piece)),
            (_, 0) => build!(s, (U2u bits piece)),
            _ => build!(s, (U2u bits (Ushr piece shift))),
        }
    }
}

/// The same access, so many bytes further on.
fn advanced(memory: Memory, bytes: u32) -> Memory {
    let align_offset = ((u32::from(memory.align_offset) + bytes) % (1 << memory.align_log2)) as u8;
    Memory { base: memory.base.wrapping_add(bytes as i32), align_offset, write_mask: u16::MAX, ..memory }
}

/// Any op with `Attrs::Memory` but those of push constants and registers. A buffer operand is a descriptor.
pub fn access(s: &mut Simplifier, config: Config, op: Op, ty: Type, args: &[Value], memory: Memory) -> Value {
    let mut args: ArrayVec<Value, 5> = args.iter().copied().collect();
    let (op, memory) = match op {
        Op::SharedAppendAmd | Op::SharedConsumeAmd => return s.inst(op, ty, &args, Attrs::Memory(memory)),
        Op::LoadGlobal | Op::StoreGlobal | Op::GlobalAtomic | Op::GlobalAtomicSwap => {
            split_address(s, op, &mut args, memory)
        }
        Op::LoadGlobalAmd | Op::StoreGlobalAmd | Op::GlobalAtomicAmd | Op::GlobalAtomicSwapAmd => (op, memory),
        _ => {
            let offset = &mut args[offset_operand(op)];
            (op, fold_offset(s, config, op, offset, memory))
        }
    };
    if op.is_atomic() {
        return atomics::lower(s, config.target, op, ty, &args, memory);
    }
    if op.is(Properties::WRITES) {
        return store(s, op, &mut args, memory);
    }
    let (mut pieces, bytes) = (Pieces::default(), ty.total_bits() / 8);
    let is_wide = op == Op::LoadSmemAmd
        || op == Op::LoadSsbo && memory.access.contains(Access::REORDERABLE) && !s.varies(args[1]);
    while pieces.bytes < bytes {
        let memory = advanced(memory, pieces.bytes);
        let loaded = match next_piece(op, bytes - pieces.bytes, memory, is_wide) {
            Piece::Single(whole) if whole == ty => return s.inst(op, ty, &args, Attrs::Memory(memory)),
            Piece::Single(piece) => s.inst(op, piece, &args, Attrs::Memory(memory)),
            Piece::Pair(piece) => {
                let (address, attrs) = pair_address(s, args[0], memory, piece);
                s.inst(Op::LoadShared2Amd, piece, &[address], attrs)
            }
        };
        pieces.push(s, loaded);
    }
    pieces.take(s, 0, ty)
}

/// Of an op that has a 32-bit offset and no 64-bit address but that of `load_smem_amd`.
pub fn offset_operand(op: Op) -> usize {
    let after_data = usize::from(!op.is(Properties::READS));
    after_data + usize::from(op.info().operands.contains(&BUFFER) || op == Op::LoadSmemAmd)
}

fn store(s: &mut Simplifier, op: Op, args: &mut [Value], memory: Memory) -> Value {
    let (mut pieces, ty) = (Pieces::default(), s.ty(args[0]));
    pieces.push(s, args[0]);
    let size = u32::from(ty.bits / 8);
    let mut unwritten = u32::from(memory.write_mask) & ((1 << ty.components) - 1);
    let mut last = args[0];
    while unwritten != 0 {
        let first = unwritten.trailing_zeros();
        let end = first + (unwritten >> first).trailing_ones();
        unwritten &= u32::MAX << end;
        let mut at = first * size;
        while at < end * size {
            let memory = advanced(memory, at);
            let (Piece::Single(piece) | Piece::Pair(piece)) = next_piece(op, end * size - at, memory, false);
            args[0] = pieces.take(s, at, piece);
            last = if next_piece(op, end * size - at, memory, false) == Piece::Pair(piece) {
                let (address, attrs) = pair_address(s, args[1], memory, piece);
                s.inst(Op::StoreShared2Amd, Type::VOID, &[args[0], address], attrs)
            } else {
                s.inst(op, Type::VOID, args, Attrs::Memory(memory))
            };
            at += piece.total_bits() / 8;
        }
    }
    last
}

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Single(Type),
    /// For the `shared2` ops, which need the alignment of only one element.
    Pair(Type),
}

fn next_piece(op: Op, bytes: u32, memory: Memory, is_wide: bool) -> Piece {
    let alignment = if op == Op::LoadSmemAmd { 4 } else { memory.alignment() };
    let may_pair = !memory.access.contains(Access::VOLATILE);
    let dwords = match (bytes / 4, alignment) {
        (0, _) | (_, ..4) => return Piece::Single(if bytes.min(alignment) > 1 { Type::B16 } else { Type::B8 }),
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

/// Moves what the 8-bit offsets cannot hold into the address, in steps that neighbouring accesses share.
fn pair_address(s: &mut Simplifier, address: Value, memory: Memory, pair: Type) -> (Value, Attrs) {
    let (base, size) = (memory.base as u32, u32::from(pair.bits / 8));
    let first = (base / size % 256).min(254);
    let rest = base - first * size;
    let address = if rest == 0 { address } else { build!(s, (Iadd address rest)) };
    (address, Attrs::Pair { offsets: [first as u8, first as u8 + 1], stride64: false })
}

/// Leaves in the base the part of the constant that the instruction can add, and the rest in the offset.
fn fold_offset(s: &mut Simplifier, config: Config, op: Op, offset: &mut Value, memory: Memory) -> Memory {
    let (mut rest, mut constant, mut is_promised) = (*offset, memory.base as u32, false);
    if let Some(known) = s.as_constant(rest) {
        (rest, constant) = (s.constant(32, 0), constant.wrapping_add(known as u32));
    } else if !s.verbatim
        && let Some([variable, addend]) = s.operands(Op::Iadd, rest)
        && let Some(addend) = s.as_constant(addend)
    {
        is_promised = constant == 0 && s.function()[rest].flags.contains(Flags::NO_UNSIGNED_WRAP);
        (rest, constant) = (variable, constant.wrapping_add(addend as u32));
    }
    let target = config.info();
    let cannot_wrap = is_promised || s.facts(rest).max + u64::from(constant) <= u32::MAX.into();
    let most = match op {
        _ if op.is(Properties::IN_SHARED) => 0xffff,
        // The scalar unit adds without wrapping, and may take any reorderable load that is the same in all lanes.
        Op::LoadSsbo if memory.access.contains(Access::REORDERABLE) && !s.varies(rest) && !cannot_wrap => 0,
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
    Memory { base: base as i32, ..memory }
}

/// Gives a global op its `_amd` form: a 64-bit address, a 32-bit offset and a constant.
fn split_address(s: &mut Simplifier, op: Op, args: &mut ArrayVec<Value, 5>, memory: Memory) -> (Op, Memory) {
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
        for [wide, narrow] in s.operands(Op::Iadd, address).into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
            if !s.varies(wide) && s.facts(narrow).max <= u64::from(u32::MAX) - (constant & MOST_FOLDED) {
                (address, offset) = (wide, build!(s, (Unpack64_2x32SplitX narrow)));
            }
        }
    }
    let base = if (constant as i64) < 0 { 0 } else { constant & MOST_FOLDED };
    args[at] = if base == constant { address } else { build!(s, (Iadd address {constant - base})) };
    args.push(offset);
    let op = match op {
        Op::LoadGlobal => Op::LoadGlobalAmd,
        Op::StoreGlobal => Op::StoreGlobalAmd,
        Op::GlobalAtomic => Op::GlobalAtomicAmd,
        _ => Op::GlobalAtomicSwapAmd,
    };
    (op, Memory { base: base as i32, ..memory })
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
