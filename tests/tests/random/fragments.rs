//! Random fragment programs draw what the interpreter does, and have the shapes that they should.

use rayon::prelude::*;
use shc_isa::Config;
use shc_nir::*;
use shc_tests::{Case, Passed, Recipe, Setup, Stage, check};
use std::ops::Range;
use std::sync::LazyLock;

pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let case = |seed| Recipe::fragment(seed).generate(Config::default());
    (0..400).map(case).collect()
});

/// The programs take turns among the nine configurations that can draw.
fn agree(seeds: Range<u64>, setup: impl Fn(Config) -> Setup + Sync) -> Vec<Passed> {
    let can_draw = |config: &Config| config.info().has(shc_isa::Features::GRAPHICS);
    let configs: Vec<_> = Config::ALL.into_iter().filter(can_draw).collect();
    let checked = seeds.into_par_iter().map(|seed| {
        let config = configs[seed as usize % configs.len()];
        check(Recipe::fragment(seed), setup(config))
    });
    let passed: Result<_, _> = checked.collect();
    passed.unwrap_or_else(|failure| panic!("{failure}"))
}

#[test]
fn optimised_programs_agree() {
    agree(1000..1030, |config| Setup::new(Stage::Optimized, config));
}

#[test]
fn compiled_programs_agree() {
    agree(2000..2090, |config| Setup::new(Stage::Compiled, config));
}

#[test]
fn programs_that_spill_agree() {
    let passed = agree(3000..3090, |config| Setup {
        max_vgprs: Some(24),
        ..Setup::new(Stage::Compiled, config)
    });
    let spilled = passed.iter().filter(|it| it.has_spilled).count();
    assert!(spilled >= 15, "only {spilled} programs have spilled");
}

/// An instruction of an entry point, with what lies around it and before it.
struct Site<'a> {
    function: &'a Function,
    value: Value,
    is_in_if: bool,
    is_in_loop: bool,
    follows_demote: bool,
    follows_terminate: bool,
}

impl Site<'_> {
    fn op(&self) -> Op {
        self.function[self.value].op
    }
}

fn sites(function: &Function) -> Vec<Site<'_>> {
    let mut sites: Vec<Site> = Vec::new();
    for (id, block) in function.blocks.enumerated() {
        let around = std::iter::successors(block.parent, |&it| function.constructs[it].parent);
        let kinds: Vec<_> = around.map(|it| function.constructs[it].kind).collect();
        for &value in function.block_insts(id) {
            let last = sites.last();
            sites.push(Site {
                function,
                value,
                is_in_if: kinds
                    .iter()
                    .any(|it| matches!(it, ConstructKind::If { .. })),
                is_in_loop: kinds.contains(&ConstructKind::Loop),
                follows_demote: last.is_some_and(|it| it.follows_demote || demotes(it.op())),
                follows_terminate: last.is_some_and(|it| it.follows_terminate || stops(it.op())),
            });
        }
    }
    sites
}

fn demotes(op: Op) -> bool {
    matches!(op, Op::Demote | Op::DemoteIf)
}

fn stops(op: Op) -> bool {
    matches!(op, Op::Terminate | Op::TerminateIf)
}

/// A property of ops or of places, with its name.
type OfOps = (&'static str, fn(Op) -> bool);
type OfPlaces = (&'static str, fn(&Site) -> bool);

#[test]
fn each_kind_of_op_occurs_in_each_kind_of_place() {
    let ops: [OfOps; 10] = [
        ("a derivative", |op| op.takes_derivatives() && !op.samples()),
        ("an implicit LOD", |op| matches!(op, Op::Tex | Op::Txb)),
        ("a quad op", |op| op.name().starts_with("quad_")),
        ("an interpolated input", |op| {
            op == Op::LoadInterpolatedInput
        }),
        ("a flat input", |op| op == Op::LoadInput),
        ("a demote", demotes),
        ("a terminate", stops),
        ("a test for helpers", |op| op == Op::IsHelperInvocation),
        ("a store", |op| op == Op::StoreSsbo),
        ("an atomic", |op| op == Op::SsboAtomic),
    ];
    let places: [OfPlaces; 5] = [
        ("at the top level", |it| !it.is_in_if && !it.is_in_loop),
        ("in an if", |it| it.is_in_if),
        ("in a loop", |it| it.is_in_loop),
        ("after a demote", |it| it.follows_demote),
        ("after a terminate", |it| it.follows_terminate),
    ];
    let programs: Vec<_> = CASES.iter().map(|it| sites(&it.shader.main)).collect();
    for (what, is_op) in ops {
        for (place, is_there) in places {
            let has_it = |sites: &&Vec<Site>| sites.iter().any(|it| is_op(it.op()) && is_there(it));
            let count = programs.iter().filter(has_it).count();
            assert!(count >= 3, "only {count} programs have {what} {place}");
        }
    }
}

/// Of the first programs that `edit` changes, how many in a hundred then draw something else.
fn percent_noticed(edit: fn(&mut Inst) -> bool) -> usize {
    const PROGRAMS: usize = 25;
    let edited = |case: &'static Case| {
        let mut wrong = case.shader.clone();
        let edits = case.shader.main.values();
        let edits = edits.filter(|&value| edit(&mut wrong.main.insts[value]));
        (edits.count() > 0).then_some((case, wrong))
    };
    let changed: Vec<_> = CASES.iter().filter_map(edited).take(PROGRAMS).collect();
    let is_noticed = |(case, wrong): &&(&Case, Shader)| {
        case.interpret(wrong, 32).unwrap() != case.interpret(&case.shader, 32).unwrap()
    };
    100 * changed.par_iter().filter(is_noticed).count() / PROGRAMS
}

#[test]
fn the_work_of_demoted_lanes_shows_in_the_output() {
    let percent = percent_noticed(|inst| {
        let is_demote = demotes(inst.op);
        inst.op = match inst.op {
            Op::Demote => Op::Terminate,
            Op::DemoteIf => Op::TerminateIf,
            other => other,
        };
        is_demote
    });
    assert!(percent >= 20, "{percent}%");
}
