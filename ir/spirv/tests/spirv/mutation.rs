//! Damaged modules through the whole compiler: each is refused, or compiled to code that validates.

use crate::assembler::bytes;
use crate::control_flow::Program;
use crate::scripts::Source;
use fastrand::Rng;
use shc::{Compiler, Config, Error, Input, Options};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

fn instructions(words: &[u32]) -> Vec<Range<usize>> {
    let at = |start: usize| Some(start..start + (*words.get(start)? >> 16).max(1) as usize);
    std::iter::successors(at(5), |last| at(last.end))
        .filter(|range| range.end <= words.len())
        .collect()
}

/// Most changes keep the module well formed enough to get past the first checks.
fn mutate(words: &mut Vec<u32>, random: &mut Rng) {
    let all = instructions(words);
    let (Some(one), Some(other)) = (random.choice(&all).cloned(), random.choice(&all).cloned())
    else {
        return;
    };
    let operand = random
        .usize(one.clone())
        .max(one.start + 1)
        .min(words.len() - 1);
    match random.u32(..16) {
        0 => words.truncate(random.usize(5..words.len())),
        1 => {
            let anywhere = random.usize(..words.len());
            words[anywhere] ^= 1 << random.u32(..32);
        }
        2 => drop(words.drain(one)),
        3 => drop(words.splice(one.start..one.start, words[other].to_vec())),
        4 => {
            let moved: Vec<u32> = words.drain(one).collect();
            let place = random
                .choice(instructions(words))
                .map_or(5, |range| range.start);
            words.splice(place..place, moved);
        }
        5 => words[one.start] = words[one.start] & 0xffff_0000 | words[other.start] & 0xffff,
        6 | 7 => words[one.start] = words[one.start].wrapping_add_signed(random.i32(-9..9)),
        8 => {
            words[operand] = random
                .choice([0, 64, 1 << 16, 1 << 30, i32::MAX as u32, 1 << 31, u32::MAX])
                .unwrap()
        }
        9 | 10 => words[operand] = words[operand].wrapping_add_signed(random.i32(-4..5)),
        11 | 12 => words[operand] = words[random.usize(other)],
        _ => {
            let alike = all
                .iter()
                .filter(|range| words[range.start] == words[one.start]);
            let twin = random.choice(alike.collect::<Vec<_>>()).unwrap();
            words[operand] = words[(twin.start + operand - one.start).min(words.len() - 1)];
        }
    }
}

#[test]
fn a_mutated_module_is_refused_or_compiles() {
    let mut modules: Vec<_> = Source::all()
        .iter()
        .filter_map(|source| Some(source.split()?.1))
        .collect();
    modules.extend((0..12).map(|seed| Program::random(&mut Rng::with_seed(seed)).kernel().words()));
    modules.extend(
        crate::images::CASES
            .iter()
            .map(|case| case.kernel().words()),
    );
    modules.extend(crate::stages::MODULES.map(|module| module.words()));
    let (seeds, mut compiler, mut compiled, mut faults) =
        (crate::seeds(6000), Compiler::new(), 0, Vec::new());
    for seed in seeds.clone() {
        let mut random = Rng::with_seed(seed);
        let mut words = random.choice(&modules).unwrap().clone();
        (0..random.u32(1..3)).for_each(|_| mutate(&mut words, &mut random));
        let mut options = Options::new(random.choice(Config::ALL).unwrap());
        (
            options.validate,
            options.optimize,
            options.robust_buffer_access,
        ) = (true, random.bool(), random.bool());
        match catch_unwind(AssertUnwindSafe(|| {
            compiler.compile(Input::Spirv(&bytes(&words)), &options)
        })) {
            Ok(Ok(_)) => compiled += 1,
            Ok(Err(Error::Input(error)))
                if error.offset.is_none_or(|byte| byte <= 4 * words.len()) => {}
            Ok(Err(error)) => faults.push(format!("seed {seed}: {error}")),
            Err(_) => {
                faults.push(format!("seed {seed}: a panic"));
                compiler = Compiler::new();
            }
        }
    }
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults[..faults.len().min(40)].join("\n")
    );
    assert!(
        compiled > seeds.end / 20,
        "only {compiled} modules got past the reader"
    );
}
