//! The checker against the code of the two compilers that run on real chips: it must accept that
//! code, and notice when one of its waits or fixes is deleted.

use crate::llvm;
use shc_isa::fields::Waitcnt;
use shc_isa::hazards::{CheckOptions, Finding, Level, check};
use shc_isa::{
    Config, Flags, Format, Generation, Inst, Interpolation, Op, Target, assemble, decode, encode,
};
use shc_testing::folder;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// `SHC_HAZARD_SCALE` makes the runs longer.
fn scale() -> u64 {
    std::env::var("SHC_HAZARD_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

fn aco_kernels(set: &str, config: Config) -> Vec<(String, Vec<u32>)> {
    let paths = walkdir::WalkDir::new(folder("SHC_PEER_DATA").join(format!("{set}/{config}")))
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|it| it == "bin"));
    let read = |path: PathBuf| {
        (
            path.file_stem().unwrap().display().to_string(),
            crate::words(&std::fs::read(path).unwrap()),
        )
    };
    let mut kernels: Vec<_> = paths.map(read).collect();
    assert!(!kernels.is_empty());
    kernels.sort();
    kernels
}

/// ACO's code for gfx942 is not meant for that chip.
fn aco_configs() -> impl Iterator<Item = Config> {
    Config::ALL
        .into_iter()
        .filter(|config| config.target != Target::Gfx942)
}

/// The two faults of Mesa 25.0.7 that docs/checker.md describes.
fn is_known_fault(kernel: &str, finding: &Finding) -> bool {
    let is_known = match finding.rule {
        "sgpr-overwrite" => finding.why.contains("overlooks a carry-out"),
        "partial-forwarding" => kernel == "mul_mat_vec_id_q4_k_f32_f32_subgroup",
        _ => false,
    };
    finding.level == Level::Warning && is_known
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn acos_code_passes() {
    for config in aco_configs() {
        let sets = ["ggml", "graphics", "drawing"].map(|set| aco_kernels(set, config));
        for (name, words) in sets.concat() {
            for finding in check(&words, config, &CheckOptions::default()).unwrap() {
                assert!(
                    is_known_fault(&name, &finding),
                    "{config} {name}: {finding}"
                );
                println!("{config} {name}: {}", finding.rule);
            }
        }
    }
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn the_sample_kernels_have_seven_hazards() {
    let findings = |name: &str, target, wave_size| {
        let config = Config { target, wave_size };
        let text =
            std::fs::read_to_string(folder("SHC_SHARED").join("samples").join(name)).unwrap();
        let findings = check(
            &assemble(&text, config).unwrap().words,
            config,
            &CheckOptions::default(),
        )
        .unwrap();
        findings
            .iter()
            .map(|finding| (finding.level, finding.rule))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        findings("gemm-f16-gfx1100.s", Target::Gfx1100, 32),
        [(Level::Error, "trans-use"); 7]
    );
    assert_eq!(findings("matmul-i8-gfx942.s", Target::Gfx942, 64), []);
    assert_eq!(findings("conv-f32-gfx900.s", Target::Gfx900, 64), []);
}

/// Each instruction, or first half of one, with its position.
fn instructions(words: &[u32], config: Config) -> Vec<(usize, Inst)> {
    let (mut all, mut at) = (Vec::new(), 0);
    while at < words.len() {
        let (item, size) = decode(&words[at..], config).unwrap_or_else(|error| panic!("{error}"));
        all.push((at, item.insts()[0]));
        at += size;
    }
    all
}

/// Deletes an instruction of one word.
fn without(words: &[u32], insts: &[(usize, Inst)], victim: usize) -> Vec<u32> {
    let mut words = words.to_vec();
    for &(at, inst) in insts.iter().filter(|(_, inst)| inst.op.is(Flags::BRANCH)) {
        let moved = |position: i32| position - i32::from(position > victim as i32);
        let distance = moved(at as i32 + 1 + inst.mods.imm) - moved(at as i32) - 1;
        words[at] = words[at] & !0xffff | distance as u32 & 0xffff;
    }
    words.remove(victim);
    words
}

/// For each kind of deleted instruction: how many made a finding of each level, and how many went
/// unnoticed.
#[derive(Default)]
struct Tally(BTreeMap<&'static str, [u32; 4]>);

impl Tally {
    fn mutate(&mut self, words: &[u32], config: Config, count: usize, rng: &mut fastrand::Rng) {
        // LLVM takes XNACK for possible, and keeps memory instructions apart for it.
        let options = CheckOptions {
            xnack: true,
            ..CheckOptions::strictest()
        };
        let counts = |words: &[u32]| {
            let findings = check(words, config, &options).unwrap();
            // Shortening the code may bring a branch to the faulty distance, which is another
            // fault.
            let findings = findings
                .iter()
                .filter(|finding| finding.rule != "branch-0x3f");
            [Level::Error, Level::Warning, Level::Pedantic]
                .map(|level| findings.clone().filter(|f| f.level <= level).count())
        };
        let (insts, before) = (instructions(words, config), counts(words));
        let kind = |(at, inst): &(usize, Inst)| match inst.op {
            Op::s_waitcnt_depctr => Some((*at, "depctr")),
            Op::s_waitcnt_vscnt | Op::s_wait_storecnt => Some((*at, "store wait")),
            Op::v_nop => Some((*at, "nop")),
            // Runs of s_nop align a loop, and so does nearly every one from gfx10 on.
            Op::s_nop
                if config.target.generation() > Generation::Gfx9
                    || words[..*at].last() == words.get(*at)
                    || words.get(at + 1) == words.get(*at) =>
            {
                None
            }
            Op::s_nop => Some((*at, "nop")),
            op => op.is(Flags::WAIT).then_some((*at, "wait")),
        };
        for (victim, kind) in rng.choose_multiple(insts.iter().filter_map(kind), count) {
            let after = counts(&without(words, &insts, victim));
            let outcome = (0..3)
                .find(|&level| after[level] > before[level])
                .unwrap_or(3);
            self.0.entry(kind).or_default()[outcome] += 1;
        }
    }

    /// Fails if less than these percentages were noticed.
    fn expect(&self, compiler: &str, least: &[(&str, u32)]) {
        for (kind, [errors, warnings, pedantic, unnoticed]) in &self.0 {
            println!(
                "{compiler}, {kind}: {errors} errors, {warnings} warnings, {pedantic} pedantic, {unnoticed} unnoticed"
            );
        }
        for &(kind, percent) in least {
            let [errors, warnings, pedantic, unnoticed] = self.0[kind];
            let noticed = errors + warnings + pedantic;
            assert!(
                100 * noticed >= percent * (noticed + unnoticed),
                "{compiler}, {kind}"
            );
        }
    }
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn deletions_from_acos_code_are_found() {
    let (mut tally, mut rng) = (Tally::default(), fastrand::Rng::with_seed(1));
    for config in aco_configs() {
        let kernels = aco_kernels("ggml", config);
        let each = (300 * scale() as usize).div_ceil(kernels.len());
        kernels
            .iter()
            .for_each(|(_, words)| tally.mutate(words, config, each, &mut rng));
    }
    tally.expect("ACO", &[("wait", 90), ("depctr", 90), ("nop", 50)]);
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn weaker_waits_for_the_export_counter_in_acos_code_are_found() {
    let mut rng = fastrand::Rng::with_seed(3);
    // For each kind of wait, how many were weakened and how many of those made an error.
    let mut tally = BTreeMap::<&str, [u32; 2]>::new();
    for config in aco_configs() {
        for (_, words) in aco_kernels("drawing", config) {
            let weaker = |(at, inst): (usize, Inst)| Some((at, weakened(inst, config)?));
            let all = instructions(&words, config).into_iter().filter_map(weaker);
            for (at, (kind, inst)) in rng.choose_multiple(all, 4) {
                let mut encoded = Vec::new();
                encode(&inst, config, &mut encoded).unwrap();
                let mut words = words.clone();
                words[at..at + encoded.len()].copy_from_slice(&encoded);
                let findings = check(&words, config, &CheckOptions::default()).unwrap();
                let [tried, found] = tally.entry(kind).or_default();
                *tried += 1;
                *found += u32::from(findings.iter().any(|it| it.level == Level::Error));
            }
        }
    }
    println!("{tally:?}");
    // Only large shaders need a `wait_vdst`, so a sample may have none.
    assert!(tally.contains_key("expcnt") && tally.contains_key("wait_exp"));
    for (kind, [tried, found]) in tally {
        assert!(10 * found >= 9 * tried, "{kind}");
    }
}

/// The instruction without its wait for an export, a direct load or the VALU, if it has one.
fn weakened(inst: Inst, config: Config) -> Option<(&'static str, Inst)> {
    let mut fields = Interpolation::decode(inst.mods.imm);
    let mut counts = Waitcnt::decode(inst.mods.imm, config.target);
    let (kind, imm) = match inst.op.info().format {
        Format::Vinterp if fields.wait_exp < 7 => {
            fields.wait_exp = 7;
            ("wait_exp", fields.encode())
        }
        Format::LdsDirect if fields.wait_vdst < 15 => {
            fields.wait_vdst = 15;
            ("wait_vdst", fields.encode())
        }
        _ if inst.op == Op::s_waitcnt && counts.exp < 7 => {
            counts.exp = 7;
            ("expcnt", counts.encode(config.target))
        }
        _ if inst.op == Op::s_wait_expcnt => ("expcnt", 7),
        _ => return None,
    };
    Some((kind, inst.with_imm(imm)))
}

#[test]
#[ignore = "needs clang-22 and llvm-objcopy-22"]
fn llvms_code_passes_and_deletions_from_it_are_found() {
    let (mut tally, mut rng) = (Tally::default(), fastrand::Rng::with_seed(2));
    let mut noise = Vec::new();
    for config in Config::ALL {
        let words = llvm::compile(config, 4 * scale());
        let findings = check(
            &words,
            config,
            &CheckOptions {
                xnack: true,
                ..CheckOptions::default()
            },
        )
        .unwrap();
        // The fault of LLVM 22 that docs/checker.md describes.
        let unknown = findings
            .iter()
            .filter(|finding| finding.rule != "vopd-overwrite");
        noise.extend(unknown.map(|finding| format!("{config} {finding}")));

        let insts = instructions(&words, config);
        for function in
            insts.split_inclusive(|(_, inst)| matches!(inst.op, Op::s_endpgm | Op::s_setpc_b64))
        {
            let padding = function
                .iter()
                .take_while(|(_, inst)| matches!(inst.op, Op::s_nop | Op::s_code_end));
            let [(start, _), .., (last, end)] = function[padding.count()..] else {
                continue;
            };
            // A kernel that ends in several places falls into pieces whose branches lead out of
            // them.
            if end.op == Op::s_endpgm
                && check(&words[start..=last], config, &CheckOptions::default()).is_ok()
            {
                tally.mutate(&words[start..=last], config, 10, &mut rng);
            }
        }
    }
    assert!(noise.is_empty(), "{}", noise.join("\n"));
    tally.expect("LLVM", &[("wait", 70), ("depctr", 70), ("nop", 70)]);
}
