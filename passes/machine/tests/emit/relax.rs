//! Branches beyond their range.

use crate::{NO_HINTS, Options, branch_target, code, configs, finish, items};
use shc_isa::{Config, Op, Operand};

/// The constants that the code moves into s80, and so the places that it passes, when a seeded
/// choice decides each conditional branch.
pub fn trace(words: &[u32], config: Config, seed: u64) -> Vec<Operand> {
    let (items, mut rng) = (items(words, config), fastrand::Rng::with_seed(seed));
    let (mut trace, mut at) = (Vec::new(), 0);
    while trace.len() < 50 {
        let inst = items[at].1.insts()[0];
        match branch_target(&items[at]) {
            Some(to) if inst.op == Op::s_branch || rng.bool() => {
                at = items
                    .binary_search_by_key(&to, |&(position, _)| position)
                    .unwrap();
            }
            _ if inst.op == Op::s_endpgm => break,
            _ => at += 1,
        }
        trace.extend((inst.defs[0].as_reg() == Some(shc_isa::Reg(80))).then_some(inst.srcs[0]));
    }
    trace
}

pub fn longest_branch(words: &[u32], config: Config) -> usize {
    let length = |item: &(usize, _)| branch_target(item).map(|to| to.abs_diff(item.0 + 1));
    items(words, config)
        .iter()
        .filter_map(length)
        .max()
        .unwrap_or(0)
}

/// A loop with an `if` in it, both round `length` dwords.
fn long_loop(length: usize) -> String {
    format!(
        "top:; s_mov_b32 s80, 1; s_cbranch_scc0 join; s_mov_b32 s80, 2; {length} * SALU; s_mov_b32 s80, 3; \
         join:; s_mov_b32 s80, 4; s_cbranch_scc1 top; s_mov_b32 s80, 5"
    )
}

fn assert_same_paths(config: Config, length: usize, options: &Options) {
    let mut code = code(&long_loop(1), config);
    let filler = code.lines[3];
    code.lines.splice(3..4, std::iter::repeat_n(filler, length));
    code.block_starts[1] += length as u32 - 1;
    let output = finish(&code, options);
    assert!(longest_branch(output.code(), config) <= options.branch_range as usize);
    for seed in 0..6 {
        assert_eq!(
            trace(output.code(), config, seed),
            trace(&crate::words(&long_loop(1), config), config, seed)
        );
    }
}

#[test]
fn hops_carry_a_branch_beyond_a_shrunken_range() {
    for (config, length) in Config::ALL
        .into_iter()
        .flat_map(|config| [30, 61, 64, 65, 500].map(|n| (config, n)))
    {
        assert_same_paths(
            config,
            length,
            &Options {
                branch_range: 64,
                hints: true,
                excused: &[],
            },
        );
    }
}

#[test]
fn hops_carry_a_branch_over_more_than_128_kib() {
    assert_same_paths(configs("gfx1010")[0], 70_000, &NO_HINTS);
}

#[test]
fn a_branch_within_the_range_gets_no_hop() {
    let (config, text) = (configs("gfx1030")[0], "s_cbranch_scc0 end; 64 * SALU; end:");
    let output = finish(
        &code(text, config),
        &Options {
            branch_range: 64,
            hints: true,
            excused: &[],
        },
    );
    assert_eq!(output.code(), crate::words(text, config));
}

#[test]
fn the_fix_of_one_faulty_distance_makes_no_other() {
    let text = "s_cbranch_scc0 near; +s_nop 0; s_cbranch_scc1 far; +s_nop 0; 61 * SALU; near:; 2 * SALU; far:";
    crate::assert_adds("gfx1010", &NO_HINTS, text);
}
