//! The group `emit` on ACO's code without its waits, fixes and hints, against what ACO had put
//! there.

use crate::{Options, code_without, configs, findings, finish, items};
use shc_isa::fields::Waitcnt;
use shc_isa::{Config, Flags, Format, Inst, Op, Reg, Target};
use std::path::Path;

fn is_fix(inst: &Inst) -> bool {
    matches!(inst.op, Op::s_nop | Op::v_nop | Op::s_waitcnt_depctr)
        || (inst.op == Op::s_mov_b32 && inst.defs[0] == Reg::NULL.into())
}

fn is_added(inst: &Inst) -> bool {
    is_fix(inst)
        || inst.op.is(Flags::WAIT | Flags::HINT)
        || matches!(inst.op, Op::s_sendmsg | Op::s_code_end)
}

/// How many vector, LDS and scalar operations an instruction lets stay unfinished. A barrier counts
/// as a full wait, since the fences before it are gone from the stripped code.
fn allowed(inst: &Inst, target: Target) -> [Option<usize>; 3] {
    let imm = inst.mods.imm as usize;
    match inst.op {
        Op::s_waitcnt => {
            let Waitcnt { vm, lgkm, .. } = Waitcnt::decode(inst.mods.imm, target);
            [Some(vm.into()), Some(lgkm.into()), (lgkm == 0).then_some(0)]
        }
        Op::s_wait_loadcnt => [Some(imm), None, None],
        Op::s_wait_dscnt => [None, Some(imm), None],
        Op::s_wait_kmcnt => [None, None, Some(imm)],
        Op::s_wait_loadcnt_dscnt => [Some(imm >> 8), Some(imm & 0x3f), None],
        Op::s_wait_storecnt_dscnt => [None, Some(imm & 0x3f), None],
        op => [op.is(Flags::BARRIER).then_some(0); 3],
    }
}

#[derive(Default, Debug)]
struct Totals {
    kernels: u64,
    waits: u64,
    fixes: u64,
    /// In a model that walks the code once: an instruction takes 1 cycle, and memory 320, 20 or 30
    /// more.
    cycles: u64,
}

impl Totals {
    fn add(&mut self, words: &[u32], config: Config) {
        self.kernels += 1;
        let mut ends: [Vec<u64>; 3] = Default::default();
        for inst in items(words, config)
            .iter()
            .map(|(_, item)| &item.insts()[0])
        {
            self.fixes += u64::from(is_fix(inst));
            self.waits += u64::from(inst.op.is(Flags::WAIT) && !is_fix(inst));
            self.cycles += u64::from(!inst.op.is(Flags::HINT));
            for (ends, count) in ends.iter().zip(allowed(inst, config.target)) {
                self.cycles = self.cycles.max(
                    count
                        .and_then(|count| ends.iter().nth_back(count))
                        .map_or(0, |&end| end),
                );
            }
            let counted = !inst.defs[0].is_none() || config.target == Target::Gfx900;
            match inst.op.info().format {
                Format::Buffer | Format::Global | Format::Scratch if counted => {
                    ends[0].push(self.cycles + 320)
                }
                Format::Ds => ends[1].push(self.cycles + 20),
                Format::Smem => ends[2].push(self.cycles + 30),
                _ => {}
            }
        }
    }
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn waits_cost_about_what_acos_do() {
    let data = std::env::var_os("SHC_PEER_DATA").expect("SHC_PEER_DATA is not set");
    let (mut aco_waits, mut our_waits) = (0, 0);
    for config in configs("gfx900 gfx1") {
        let (mut aco, mut ours) = <([Totals; 2], [Totals; 2])>::default();
        let paths = Path::new(&data)
            .join(format!("ggml/{config}"))
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().path());
        for path in
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "bin"))
        {
            let bytes = std::fs::read(path).unwrap();
            let words: Vec<u32> = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_le_bytes(word))
                .collect();
            // The VOPD pairs stay ACO's own, and it does not know these two rules.
            let options = Options {
                excused: &["vopd-parity", "vopd-overwrite"],
                ..Options::default()
            };
            let output = finish(&code_without(&words, config, is_added), &options);
            // Where ACO leaves out a wait that LLVM has, ours is LLVM's.
            let disputed = findings(&words, config)
                .iter()
                .any(|finding| finding.rule == "wait");
            aco[usize::from(disputed)].add(&words, config);
            ours[usize::from(disputed)].add(output.code(), config);
        }
        println!("{config}, undisputed and disputed:\n  ACO {aco:?}\n  shc {ours:?}");
        assert!(
            aco[0].cycles > 0 && 100 * ours[0].cycles <= 101 * aco[0].cycles,
            "{config}"
        );
        (aco_waits, our_waits) = (aco_waits + aco[0].waits, our_waits + ours[0].waits);
    }
    // In one configuration's sample of ten kernels, the counts can differ by a tenth at equal
    // cycles.
    assert!(
        100 * our_waits <= 101 * aco_waits,
        "{our_waits} waits, and ACO has {aco_waits}"
    );
}
