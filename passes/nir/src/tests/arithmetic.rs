//! Folding, numbering, known bits, division and packing.

use super::kernel::*;
use shc_nir::*;

#[test]
fn constants_fold_and_equal_values_are_made_once() {
    let shader = lowered(&kernel(|s, _| {
        let [a, b, seven] = [input(s, 0), input(s, 64), s.constant(32, 7)];
        build!(s, (Ixor (Iadd (Imax a b) (Udiv (Imul seven 6) 4)) (Imax b a)))
    }));
    assert_eq!(
        [Op::Imax, Op::Imul, Op::UmulHigh].map(|op| count(&shader, op)),
        [1, 0, 0]
    );
}

#[test]
fn known_bits_remove_masks_and_narrow_products() {
    let shader = lowered(&kernel(
        |s, lane| build!(s, (Imul (Iand lane 0xff) (Ushr {input(s, 0)} 12))),
    ));
    assert_eq!(
        [Op::Iand, Op::Imul, Op::Umul24].map(|op| count(&shader, op)),
        [0, 0, 1]
    );
}

#[test]
fn division_by_a_constant_needs_no_reciprocal() {
    for op in [Op::Udiv, Op::Umod, Op::Idiv, Op::Irem, Op::Imod] {
        for (bits, divisor) in [
            (16, 3),
            (32, 7),
            (32, 14),
            (32, 641),
            (32, 1 << 30),
            (64, 10),
            (64, 0x1_0000_0007),
        ] {
            let shader = lowered(&kernel(|s, lane| {
                let dividend = load(s, INPUT, 0, Type::scalar(bits));
                for (at, dividend) in [(0, dividend), (16, build!(s, (Inot dividend)))] {
                    let operands = [dividend, s.constant(bits, divisor)];
                    let result = s.alu(op, &operands);
                    store(s, at, result);
                }
                lane
            }));
            assert_eq!(count(&shader, Op::Frcp), 0, "{op:?} by {divisor}");
        }
    }
}

#[test]
fn float_controls_keep_a_rule_from_applying() {
    let sums = |flags: Flags, mode: FloatMode| {
        let mut shader = kernel(|s, _| {
            let number = input(s, 0);
            let number = build!(s, (U2f 32 number));
            s.flags = flags;
            build!(s, (Fadd number 0.0))
        });
        shader.info.float_modes[1] = mode;
        count(&lowered(&shader), Op::Fadd)
    };
    let any = FloatMode::default();
    assert_eq!(sums(Flags::empty(), any), 0);
    assert_eq!(sums(Flags::EXACT, any), 1);
    assert_eq!(sums(Flags::PRESERVE_SIGNED_ZERO, any), 1);
    assert_eq!(
        sums(
            Flags::empty(),
            FloatMode {
                preserve: Flags::PRESERVE_SIGNED_ZERO,
                ..any
            }
        ),
        1
    );
    assert_eq!(
        sums(
            Flags::empty(),
            FloatMode {
                denormals: Denormals::Flush,
                ..any
            }
        ),
        1
    );
}

/// `max(x[i] * y[i], scale)` for so many halves, with `y` read backward or not.
fn halves(elements: u32, is_crossed: bool) -> Shader {
    lowered(&kernel(|s, lane| {
        let scale = load(s, INPUT, 128, Type::B16);
        for index in 0..elements {
            let x = load(s, INPUT, 2 * index, Type::B16);
            let y = load(
                s,
                INPUT,
                64 + 2 * (index ^ u32::from(is_crossed)),
                Type::B16,
            );
            let result = build!(s, (Fmax (Fmul x y) scale));
            store(s, 2 * index, result);
        }
        lane
    }))
}

#[test]
fn ops_on_both_halves_of_a_register_are_one() {
    for (elements, is_crossed, expected) in
        [(4, false, 2), (4, true, 2), (3, false, 2), (1, false, 1)]
    {
        let shader = halves(elements, is_crossed);
        assert_eq!(
            [Op::Fmul, Op::Fmax].map(|op| count(&shader, op)),
            [expected; 2],
            "{shader}"
        );
    }
}
