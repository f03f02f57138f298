//! Merging, offsets, tables and atomics.

use super::kernel::*;
use shc_nir::simplify::Simplifier;
use shc_nir::*;

fn sum(s: &mut Simplifier, terms: &[Value]) -> Value {
    terms.iter().fold(
        s.constant(32, 0),
        |sum, &term| build!(s, (Ixor (Imul sum 3) (U2u 32 term))),
    )
}

fn types(shader: &Shader, op: Op) -> Vec<Type> {
    let function = &shader.main;
    let data = |value| {
        function[if op.is(Properties::READS) {
            value
        } else {
            function.args(value)[0]
        }]
        .ty
    };
    function
        .values()
        .filter(|&value| function[value].op == op)
        .map(data)
        .collect()
}

fn barrier(s: &mut Simplifier) {
    let (execution, memory) = (Scope::Workgroup, Scope::Workgroup);
    let barrier = Barrier {
        execution,
        memory,
        acquire: true,
        release: true,
        shared: true,
        buffers: true,
    };
    s.inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(barrier));
}

#[test]
fn neighbouring_loads_merge_in_any_order_and_size() {
    let shader = lowered(&kernel(|s, _| {
        let terms = [(12, 32), (0, 8), (4, 32), (2, 16), (1, 8), (8, 32)]
            .map(|(at, bits)| load(s, INPUT, at, Type::scalar(bits)));
        sum(s, &terms)
    }));
    assert_eq!(types(&shader, Op::LoadSsbo), [Type::vector(32, 4)]);
}

#[test]
fn a_load_shrinks_to_the_components_that_are_used() {
    let shader = lowered(&kernel(|s, _| {
        let vector = load(s, INPUT, 0, Type::vector(32, 8));
        let terms = [5, 6].map(|index| s.channel(vector, index));
        sum(s, &terms)
    }));
    assert_eq!(types(&shader, Op::LoadSsbo), [Type::vector(32, 2)]);
}

#[test]
fn stores_merge_across_loads_of_other_bytes() {
    let shader = lowered(&kernel(|s, lane| {
        for at in [12, 8, 4, 0] {
            let old = load(s, OUTPUT, at, Type::B32);
            let new = build!(s, (Iadd old lane));
            store(s, at, new);
        }
        lane
    }));
    assert_eq!(types(&shader, Op::LoadSsbo), [Type::vector(32, 4)]);
    assert_eq!(
        types(&shader, Op::StoreSsbo),
        [Type::vector(32, 4), Type::B32]
    );
}

#[test]
fn nothing_merges_across_an_access_to_the_same_bytes_or_a_barrier() {
    let shader = lowered(&kernel(|s, lane| {
        let first = load(s, OUTPUT, 0, Type::B32);
        store(s, 4, lane);
        let second = load(s, OUTPUT, 4, Type::B32);
        store(s, 8, first);
        barrier(s);
        store(s, 12, second);
        load(s, OUTPUT, 8, Type::B32)
    }));
    assert_eq!(
        [Op::LoadSsbo, Op::StoreSsbo].map(|op| count(&shader, op)),
        [3, 4]
    );
}

#[test]
fn a_load_that_moves_up_does_not_pass_a_store_that_moves_down() {
    lowered(&kernel(|s, lane| {
        store(s, 0, lane);
        let first = load(s, OUTPUT, 8, Type::B32);
        store(s, 4, first);
        load(s, OUTPUT, 0, Type::B32)
    }));
}

#[test]
fn any_sequence_of_accesses_keeps_its_results() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        lowered(&kernel(|s, lane| {
            let mut state = lane;
            for _ in 0..rng.u8(2..24) {
                let ty = if seed % 2 == 0 {
                    Type::B32
                } else {
                    Type::vector(8 << rng.u8(..4), rng.u8(1..4))
                };
                let at = rng.u32(..32) & !u32::from(ty.bits / 8 - 1);
                if rng.bool() {
                    let data = s.vector_of(
                        ty.components,
                        |s, index| build!(s, (U2u {ty.bits} (Ushr state index))),
                    );
                    store(s, at, data);
                } else {
                    let loaded = load(s, rng.u32(..2), at, ty);
                    let term = s.channel(loaded, rng.u8(..ty.components));
                    state = sum(s, &[state, term]);
                }
            }
            state
        }));
    }
}

#[test]
fn shared_elements_that_lie_apart_are_paired() {
    for (bits, first, distance) in [
        (32, 0, 400),
        (32, 5000, 1020),
        (32, 4, 2048),
        (64, 0, 1024),
        (64, 9000, 800),
    ] {
        let shader = lowered(&kernel(|s, lane| {
            let ty = Type::scalar(bits);
            let address = build!(s, (Imul lane {bits / 8}));
            let at = |base| {
                Attrs::Memory(Memory {
                    base,
                    ..Memory::aligned(u32::from(bits / 8))
                })
            };
            for (index, base) in [(0, first + distance), (1, first)] {
                let data = load(s, INPUT, 8 * index, ty);
                s.inst(Op::StoreShared, Type::VOID, &[data, address], at(base));
            }
            barrier(s);
            let terms = [first, first + distance]
                .map(|base| s.inst(Op::LoadShared, ty, &[address], at(base)));
            sum(s, &terms)
        }));
        let counts =
            [Op::StoreShared2Amd, Op::LoadShared2Amd, Op::LoadShared].map(|op| count(&shader, op));
        assert_eq!(counts, [1, 1, 0], "{shader}");
    }
}

#[test]
fn a_constant_offset_goes_into_the_instruction() {
    let shader = lowered(&kernel(|s, _| input(s, 40)));
    let is_at_40 = |value: Value| {
        matches!(
            shader.main[value].attrs,
            Attrs::Memory(Memory { base: 40, .. })
        )
    };
    assert_eq!(
        (
            shader
                .main
                .values()
                .filter(|&value| is_at_40(value))
                .count(),
            count(&shader, Op::Iadd)
        ),
        (1, 0)
    );
}

#[test]
fn descriptors_and_push_constants_are_loaded_once_at_the_top() {
    let shader = lowered(&kernel(|s, lane| {
        for index in 0..28 {
            let is_below = build!(s, (Ult lane {pushed(s, index)}));
            when(s, is_below, |s| {
                let data = input(s, 4 * index);
                store(s, 4 * index, data);
            });
        }
        lane
    }));
    assert_eq!(depths(&shader, Op::LoadSmemAmd), [0, 0]);
}

#[test]
fn every_set_of_push_constants_is_read_right() {
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..40 {
        let density = rng.u8(1..8);
        lowered(&kernel(|s, _| {
            let terms: Vec<_> = (0..64)
                .filter(|_| rng.u8(..8) < density)
                .map(|index| pushed(s, index))
                .collect();
            sum(s, &terms)
        }));
    }
}

fn atomic(
    atomic: AtomicOp,
    offset: fn(&mut Simplifier, Value) -> Value,
    is_data_uniform: bool,
) -> Shader {
    lowered(&kernel(|s, lane| {
        let data = if is_data_uniform {
            pushed(s, 4)
        } else {
            input(s, 0)
        };
        let args = [buffer(s, OUTPUT), offset(s, lane), data];
        let takes_part = build!(s, (Ine (Iand lane 5) 0));
        when(s, takes_part, |s| {
            let memory = Memory {
                atomic: Some(atomic),
                ..Memory::aligned(4)
            };
            let old = s.inst(Op::SsboAtomic, Type::B32, &args, Attrs::Memory(memory));
            store(s, 128, old);
        });
        lane
    }))
}

#[test]
fn one_lane_makes_an_atomic_with_a_uniform_address() {
    use AtomicOp::*;
    for op in [Iadd, Imin, Umin, Imax, Umax, Iand, Ior, Ixor] {
        for is_data_uniform in [false, true] {
            let shader = atomic(op, |s, _| s.constant(32, 8), is_data_uniform);
            assert_eq!(
                [Op::Elect, Op::ExclusiveScan].map(|op| count(&shader, op)),
                [1, usize::from(!is_data_uniform)]
            );
        }
    }
}

#[test]
fn an_address_that_control_flow_makes_divergent_keeps_its_atomics() {
    let counted = |s: &mut Simplifier, lane: Value| {
        let (trips, zero) = (build!(s, (Iand lane 3)), s.constant(32, 0));
        fold_loop(s, trips, zero, |s, _, _, offset| build!(s, (Iadd offset 4)))
    };
    assert_eq!(count(&atomic(AtomicOp::Iadd, counted, true), Op::Elect), 0);
}
