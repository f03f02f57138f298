//! Inlining, variables, dead code, flattening and unrolling.

use super::kernel::*;
use crate::{Context, Options};
use shc_nir::simplify::Simplifier;
use shc_nir::*;

fn mix(s: &mut Simplifier, state: Value, term: Value) -> Value {
    build!(s, (Ixor (Imul state 31) term))
}

/// Function `n` calls the next one `calls` times, and the last adds its parameter to the output's
/// first word.
fn call_chain(length: u32, calls: usize) -> Shader {
    let mut shader = kernel(|s, lane| {
        s.inst(Op::Call, Type::VOID, &[lane], Attrs::Index(0));
        lane
    });
    for index in 1..=length {
        let mut b = Builder::new();
        let parameter = b.inst(Op::LoadParam, Type::B32, &[], Attrs::Index(0));
        if index < length {
            for _ in 0..calls {
                b.inst(Op::Call, Type::VOID, &[parameter], Attrs::Index(index));
            }
        } else {
            let zero = b.constant(32, 0);
            let output = b.inst(
                Op::VulkanResourceIndex,
                Type::B32,
                &[zero],
                Attrs::Resource {
                    set: 0,
                    binding: OUTPUT,
                },
            );
            let memory = Memory {
                atomic: Some(AtomicOp::Iadd),
                ..Memory::aligned(4)
            };
            b.inst(
                Op::SsboAtomic,
                Type::B32,
                &[output, zero, parameter],
                Attrs::Memory(memory),
            );
        }
        shader.callees.push(b.finish());
    }
    shader
}

#[test]
fn calls_are_inlined() {
    assert_eq!(count(&lowered(&call_chain(3, 2)), Op::SsboAtomic), 4);
}

#[test]
fn exponential_inlining_is_refused_before_it_starts() {
    let fault = Context::default()
        .optimize(&mut call_chain(60, 2), &Options::default())
        .unwrap_err();
    assert!(fault.message.contains("4000000 instructions"), "{fault}");
}

#[test]
fn what_no_effect_needs_is_dropped() {
    let shader = lowered(&kernel(|s, lane| {
        let trips = input(s, 0);
        let trips = build!(s, (Iand trips 3));
        fold_loop(s, trips, lane, |s, _, index, state| mix(s, state, index));
        lane
    }));
    assert_eq!(
        (shader.main.constructs.len(), count(&shader, Op::LoadSsbo)),
        (0, 0)
    );
}

#[test]
fn a_loop_without_effects_stays_only_if_its_exit_depends_on_memory_that_can_change() {
    let remaining = |binding: u32, is_tested: bool| {
        loops(&lowered(&kernel(|s, lane| {
            let trips = pushed(s, 0);
            fold_loop(s, trips, lane, |s, id, _, state| {
                let word = load(s, binding, 0, Type::B32);
                if is_tested {
                    let is_ready = build!(s, (Bitnz word 0));
                    leave_if(s, is_ready, id);
                }
                mix(s, state, word)
            });
            lane
        })))
    };
    assert_eq!(
        [
            remaining(OUTPUT, true),
            remaining(OUTPUT, false),
            remaining(INPUT, true)
        ],
        [1, 0, 0]
    );
}

fn choice(work: u32, has_load: bool) -> Shader {
    lowered(&kernel(|s, lane| {
        let result = s.declare(Type::B32);
        s.write(result, lane);
        let is_low = build!(s, (Ult lane 9));
        when(s, is_low, |s| {
            let start = if has_load { input(s, 0) } else { lane };
            let value = (0..work).fold(start, |state, _| mix(s, state, lane));
            s.write(result, value);
        });
        s.read(result)
    }))
}

#[test]
fn a_small_if_becomes_a_select() {
    let shader = choice(2, false);
    assert_eq!(
        (shader.main.constructs.len(), count(&shader, Op::Bcsel)),
        (0, 1)
    );
}

#[test]
fn an_if_with_much_work_or_a_load_stays() {
    assert_eq!(
        [choice(20, false), choice(1, true)].map(|shader| shader.main.constructs.len()),
        [1, 1]
    );
}

#[test]
fn early_returns_of_small_values_become_selects() {
    let shader = lowered(&kernel(|s, lane| {
        let (result, function) = (s.declare(Type::B32), s.begin_scope());
        for limit in [5, 20, 50] {
            let (value, is_below) = (build!(s, (Ixor lane limit)), build!(s, (Ult lane limit)));
            s.write(result, value);
            leave_if(s, is_below, function);
        }
        s.write(result, lane);
        s.end();
        s.read(result)
    }));
    assert_eq!(shader.main.constructs.len(), 0);
}

#[test]
fn a_condition_is_not_tested_again() {
    let shader = lowered(&kernel(|s, lane| {
        let [is_low, is_odd] = [build!(s, (Ult lane 9)), build!(s, (Bitnz lane 0))];
        let both = build!(s, (Iand is_low is_odd));
        when(s, both, |s| when(s, is_low, |s| store(s, 0, lane)));
        // Here nothing is known of it.
        when(s, is_low, |s| store(s, 4, lane));
        lane
    }));
    assert_eq!(depths(&shader, Op::StoreSsbo), [1, 1, 0]);
}

#[test]
fn only_short_counted_loops_are_unrolled() {
    let with = |trips: fn(&mut Simplifier) -> Value, hint: Hint| {
        let mut shader = kernel(|s, lane| {
            let trips = trips(s);
            fold_loop(s, trips, lane, |s, _, index, state| mix(s, state, index))
        });
        shader.main.constructs[ConstructId(0)].hint = hint;
        loops(&lowered(&shader))
    };
    assert_eq!(with(|s| s.constant(32, 0), Hint::None), 0);
    assert_eq!(with(|s| s.constant(32, 8), Hint::None), 0);
    assert_eq!(with(|s| s.constant(32, 8), Hint::DontUnroll), 1);
    assert_eq!(with(|s| s.constant(32, 100), Hint::None), 1);
    assert_eq!(with(|s| s.constant(32, 100), Hint::Unroll), 0);
    assert_eq!(with(|s| pushed(s, 2), Hint::Unroll), 1);
}

#[test]
fn a_value_of_an_unrolled_loop_with_two_exits_reaches_the_outer_loops_phi() {
    let shader = lowered(&kernel(|s, lane| {
        let (outer_trips, trips) = (pushed(s, 0), s.constant(32, 3));
        fold_loop(s, outer_trips, lane, |s, _, _, start| {
            fold_loop(s, trips, start, |s, id, index, state| {
                let is_set = build!(s, (Bitnz state 2));
                leave_if(s, is_set, id);
                mix(s, state, index)
            })
        })
    }));
    assert_eq!(loops(&shader), 1);
}

/// Fills an array in a loop, and reads it at `index`.
fn array(length: u32, index: fn(&mut Simplifier, Value) -> Value) -> Shader {
    lowered(&kernel(|s, lane| {
        let array = s.inst(
            Op::DeclReg,
            Type::B32,
            &[],
            Attrs::Register {
                ty: Type::B32,
                length,
            },
        );
        let (trips, memory) = (
            s.constant(32, length.into()),
            Attrs::Memory(Memory::aligned(4)),
        );
        fold_loop(s, trips, lane, |s, _, index, state| {
            s.inst(
                Op::StoreRegIndirect,
                Type::VOID,
                &[state, array, index],
                memory,
            );
            mix(s, state, index)
        });
        let index = index(s, lane);
        s.inst(Op::LoadRegIndirect, Type::B32, &[array, index], memory)
    }))
}

#[test]
fn an_array_goes_to_scratch_only_if_it_is_large_and_indexed_at_run_time() {
    assert_eq!(array(40, |s, _| s.constant(32, 7)).info.scratch_size, 0);
    assert_eq!(
        array(8, |s, lane| build!(s, (Iand lane 7)))
            .info
            .scratch_size,
        0
    );
    assert_eq!(
        array(40, |s, lane| build!(s, (Iand lane 31)))
            .info
            .scratch_size,
        160
    );
}

#[test]
fn the_deepest_nest_needs_no_deep_stack() {
    let shader = kernel(|s, lane| {
        for depth in 0..MAX_NESTING as u32 {
            let differs = build!(s, (Ine {input(s, 0)} depth));
            s.begin_if(differs);
            store(s, 0, lane);
        }
        for _ in 0..MAX_NESTING {
            s.begin_else();
            s.end();
        }
        lane
    });
    let thread = std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(move || lowered(&shader).main.constructs.len());
    assert_eq!(thread.unwrap().join().unwrap(), MAX_NESTING);
}
