//! Hoisting, sharing and sinking.

use super::kernel::*;
use shc_nir::*;

#[test]
fn a_divisors_reciprocal_leaves_the_loops() {
    let shader = lowered(&kernel(|s, lane| {
        let trips = pushed(s, 0);
        fold_loop(s, trips, lane, |s, _, _, start| {
            fold_loop(
                s,
                trips,
                start,
                |s, _, _, state| build!(s, (Udiv (Inot state) {pushed(s, 4)})),
            )
        })
    }));
    assert_eq!(depths(&shader, Op::Frcp), [0]);
}

#[test]
fn a_loop_spends_only_so_many_vgprs_on_hoisted_values() {
    let shader = lowered(&kernel(|s, lane| {
        let (trips, word) = (pushed(s, 0), input(s, 0));
        fold_loop(s, trips, lane, |s, _, _, state| {
            (1..40).fold(
                state,
                |state, salt| build!(s, (Imul state (BitfieldReverse (Ixor word salt)))),
            )
        })
    }));
    let hoisted = depths(&shader, Op::BitfieldReverse)
        .iter()
        .filter(|&&depth| depth == 0)
        .count();
    assert!((1..=8).contains(&hoisted), "{hoisted}");
}

#[test]
fn a_load_and_a_ballot_stay_in_their_loop() {
    let shader = lowered(&kernel(|s, lane| {
        let (trips, always) = (build!(s, (Iand lane 3)), s.constant(1, 1));
        fold_loop(s, trips, lane, |s, _, _, state| {
            let active = s.inst(Op::Ballot, Type::B32, &[always], Attrs::None);
            let next = build!(s, (Ixor (Iadd state active) {load(s, OUTPUT, 0, Type::B32)}));
            store(s, 0, next);
            next
        })
    }));
    assert_eq!(
        [Op::Ballot, Op::LoadSsbo].map(|op| depths(&shader, op)),
        [[1], [1]]
    );
}

#[test]
fn branches_share_uniform_work() {
    let shader = lowered(&kernel(|s, lane| {
        for bit in 0..3 {
            let is_set = build!(s, (Bitnz lane bit));
            when(s, is_set, |s| {
                let quotient = build!(s, (Udiv {input(s, 4 * bit)} {pushed(s, 4)}));
                store(s, 4 * bit, quotient);
            });
        }
        lane
    }));
    assert_eq!(depths(&shader, Op::Frcp), [0]);
}

#[test]
fn work_that_both_arms_do_is_done_before_the_if() {
    let shader = lowered(&kernel(|s, lane| {
        let is_odd = build!(s, (Bitnz lane 0));
        s.begin_if(is_odd);
        let reversed = build!(s, (BitfieldReverse lane));
        store(s, 0, reversed);
        s.begin_else();
        let reversed = build!(s, (BitfieldReverse lane));
        store(s, 4, reversed);
        s.end();
        lane
    }));
    assert_eq!(depths(&shader, Op::BitfieldReverse), [0]);
}

#[test]
fn work_sinks_into_the_branch_that_needs_it_but_not_into_a_loop() {
    let shader = lowered(&kernel(|s, lane| {
        let [for_branch, for_loop] = [
            build!(s, (BitfieldReverse lane)),
            build!(s, (BitCount lane)),
        ];
        let (is_odd, trips) = (build!(s, (Bitnz lane 0)), pushed(s, 0));
        when(s, is_odd, |s| store(s, 0, for_branch));
        fold_loop(
            s,
            trips,
            lane,
            |s, _, _, state| build!(s, (Imul state for_loop)),
        )
    }));
    assert_eq!(
        [Op::BitfieldReverse, Op::BitCount].map(|op| depths(&shader, op)),
        [[1], [0]]
    );
}

#[test]
fn a_loop_goes_once_its_only_result_has_left_it() {
    let shader = lowered(&kernel(|s, lane| {
        let (counter, trips) = (s.declare(Type::B32), pushed(s, 0));
        s.write(counter, lane);
        let id = s.begin_loop();
        let (index, result) = (s.read(counter), build!(s, (Imul lane trips)));
        let (is_done, next) = (build!(s, (Uge index trips)), build!(s, (Iadd index 1)));
        leave_if(s, is_done, id);
        s.write(counter, next);
        s.end();
        result
    }));
    assert_eq!(loops(&shader), 0);
}
