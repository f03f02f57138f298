//! Float atomics that a target lacks become loops round a compare-and-swap.

use arrayvec::ArrayVec;
use shc_isa::{Op as Machine, Target};
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// The arithmetic of an atomic that the target has no instruction for.
pub fn missing_arithmetic(target: Target, op: Op, bits: u8, atomic: AtomicOp) -> Option<Op> {
    use Machine::*;
    // Global atomics exist wherever those of buffers do.
    let (arithmetic, shared, buffer) = match atomic {
        AtomicOp::Fadd => (
            Op::Fadd,
            [ds_add_f32, ds_add_f64],
            [buffer_atomic_add_f32, buffer_atomic_add_f64],
        ),
        AtomicOp::Fmin => (
            Op::Fmin,
            [ds_min_f32, ds_min_f64],
            [buffer_atomic_fmin, buffer_atomic_min_f64],
        ),
        AtomicOp::Fmax => (
            Op::Fmax,
            [ds_max_f32, ds_max_f64],
            [buffer_atomic_fmax, buffer_atomic_max_f64],
        ),
        _ => return None,
    };
    let instruction = if op.is(Properties::IN_SHARED) {
        shared
    } else {
        buffer
    }[usize::from(bits == 64)];
    (!instruction.exists_on(target)).then_some(arithmetic)
}

pub fn lower(
    s: &mut Simplifier,
    target: Target,
    op: Op,
    ty: Type,
    args: &[Value],
    memory: Memory,
) -> Value {
    let Some(arithmetic) = memory
        .atomic
        .and_then(|atomic| missing_arithmetic(target, op, ty.bits, atomic))
    else {
        return s.inst(op, ty, args, Attrs::Memory(memory));
    };
    let (load, swap, data_at) = match op {
        Op::SharedAtomic => (Op::LoadShared, Op::SharedAtomicSwap, 1),
        Op::SsboAtomic => (Op::LoadSsbo, Op::SsboAtomicSwap, 2),
        _ => (Op::LoadGlobalAmd, Op::GlobalAtomicSwapAmd, 1),
    };
    let mut operands: ArrayVec<Value, 4> = args.iter().copied().collect();
    let data = operands.remove(data_at);

    // The first guess may be stale or torn: the swap checks it.
    let access = memory.access & Access::NON_UNIFORM | Access::COHERENT;
    let words = Type::vector(32, ty.bits / 32);
    let plain = Memory {
        base: memory.base,
        access,
        ..Memory::aligned(ty.total_bits() / 8)
    };
    let loaded = s.inst(load, words, &operands, Attrs::Memory(plain));
    let guess = if ty.bits == 64 {
        build!(s, (Pack64_2x32 loaded))
    } else {
        loaded
    };
    let swapping = Attrs::Memory(Memory {
        atomic: Some(AtomicOp::CompareExchange),
        ..memory
    });
    swap_until_done(s, guess, arithmetic, data, |s, expected, updated| {
        operands.insert(data_at, updated);
        operands.insert(data_at, expected);
        s.inst(swap, ty, &operands, swapping)
    })
}

/// Combines what memory seems to hold with `data`, until a swap finds that it did hold that. `swap`
/// takes the expected value and the new one.
pub fn swap_until_done(
    s: &mut Simplifier,
    first_guess: Value,
    arithmetic: Op,
    data: Value,
    swap: impl FnOnce(&mut Simplifier, Value, Value) -> Value,
) -> Value {
    let guess = s.declare(s.ty(first_guess));
    s.write(guess, first_guess);

    let retry = s.begin_loop();
    let expected = s.read(guess);
    s.flags = Flags::EXACT;
    let updated = s.alu(arithmetic, &[expected, data]);
    let found = swap(s, expected, updated);
    s.write(guess, found);
    let mut is_done = build!(s, (Ieq found expected));
    // A helper makes no swap, so it would never see one succeed.
    if s.info().stage().has_helper_lanes() {
        let is_helper = s.inst(Op::IsHelperInvocation, Type::BOOL, &[], Attrs::None);
        is_done = build!(s, (Ior is_done is_helper));
    }
    s.begin_if(is_done);
    s.jump(Jump::Break(retry));
    s.begin_else();
    s.end();
    s.end();
    found
}
