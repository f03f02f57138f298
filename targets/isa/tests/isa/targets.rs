//! What every chip's record must satisfy, whichever chips there are.

use shc_isa::{Config, Counter, Op, Target};
use std::collections::HashSet;

/// Every chip in each of its wave sizes, which is more than `Config::ALL`.
pub fn every_config() -> impl Iterator<Item = Config> {
    let configs = |&target| [32, 64].map(|wave_size| Config::new(target, wave_size).ok());
    Target::ALL.iter().flat_map(configs).flatten()
}

#[test]
fn no_chip_has_the_name_or_the_machine_number_of_another() {
    let machines: HashSet<_> = Target::ALL.iter().map(|it| it.info().elf_machine).collect();
    assert_eq!(machines.len(), Target::ALL.len());
    for &target in Target::ALL {
        assert_eq!(target.name().parse().ok(), Some(target));
    }
}

#[test]
fn a_chip_has_the_ops_that_its_record_names() {
    for &target in Target::ALL {
        let chip = target.info();
        let wait = |counter| chip.counters.wait_op(chip.counters.counted_in(counter));
        let waits = Counter::ALL.map(|counter| wait(counter).expect("it has the counter"));
        let invalidates = chip.coherence.invalidates.iter().map(|&(op, _)| op);
        for op in invalidates.chain(waits) {
            assert!(op.exists_on(target), "{target} lacks {op}");
        }
    }
}

#[test]
fn the_exec_need_follows_from_what_an_op_does() {
    use shc_isa::ExecNeed::*;
    for (op, need) in [
        (Op::v_add_f32, Any),
        (Op::global_load_dword, Any),
        (Op::scratch_store_dword, Any),
        (Op::global_store_dword, Exact),
        (Op::buffer_atomic_add, Exact),
        (Op::ds_write_b32, Exact),
        (Op::ds_append, Exact),
        (Op::v_wmma_f32_16x16x16_f16, WholeWave),
        (Op::v_mfma_f32_16x16x16_f16, WholeWave),
    ] {
        assert_eq!(op.info().exec_need, need, "{op}");
    }
}
