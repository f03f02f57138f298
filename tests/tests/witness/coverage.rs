//! Which instructions another compiler's code has exercised.

use std::collections::BTreeSet;
use std::fs;

use rayon::prelude::*;
use shc_amber::{Options, Script};
use shc_isa::{Access, Config, Flags, Format, Op, Timing, Type};

use crate::{aco, clang, is_exhaustive, root, scripts_in};

fn is_atomic(op: Op) -> bool {
    op.info()
        .memory
        .is_some_and(|memory| matches!(memory.access, Access::Atomic(_)))
}

fn reads(op: Op, ty: Type) -> bool {
    op.info().memory.is_none() && op.info().srcs.iter().any(|source| source.ty == ty)
}

/// A name, and whether an op belongs.
type Family = (&'static str, fn(Op) -> bool);

const FAMILIES: [Family; 11] = [
    ("64-bit integers", |op| reads(op, Type::B64)),
    ("doubles", |op| reads(op, Type::F64)),
    ("packed", |op| op.is(Flags::PACKED)),
    ("16-bit", |op| reads(op, Type::F16) || reads(op, Type::B16)),
    ("scalar floats", |op| op.info().timing == Timing::SaluFloat),
    ("across lanes", |op| {
        // A sample reads its quad's other lanes, but has its witnesses among the scripts with images.
        let is_sample = op.info().image.is_some();
        op.is(Flags::CROSS_LANE) && !op.is(Flags::WMMA | Flags::MFMA) && !is_sample
    }),
    ("scratch", |op| op.info().format == Format::Scratch),
    ("LDS loads and stores", |op| {
        op.info().format == Format::Ds && op.info().memory.is_some() && !is_atomic(op)
    }),
    ("LDS atomics", |op| {
        op.info().format == Format::Ds && is_atomic(op)
    }),
    ("global atomics", |op| {
        op.info().format == Format::Global && is_atomic(op)
    }),
    ("buffers", |op| op.info().format == Format::Buffer),
];

/// The ops that shc's own code executes in the scripts of `corpora` that have only buffers.
fn our_ops() -> BTreeSet<Op> {
    let ops_of = |path| {
        let text = fs::read_to_string(path).unwrap();
        let script = Script::parse(&text).unwrap();
        Config::ALL
            .into_iter()
            .flat_map(|config| script.run(config, &Options::default()).ops)
            .collect::<Vec<_>>()
    };
    scripts_in(&root().join("corpora"))
        .into_par_iter()
        .filter(|path| crate::has_only_buffers(path))
        .flat_map(ops_of)
        .collect()
}

#[test]
#[ignore = "needs SHC_SHARED, clang-22, lld-22 and llvm-22"]
fn every_family_has_a_witness() {
    let witnessed = &*clang::OPS | &*aco::OPS;
    let others: Vec<_> = Op::ALL
        .iter()
        .filter(|op| !witnessed.contains(op))
        .collect();
    println!(
        "{} of {} ops have a witness, and these have none: {others:?}",
        witnessed.len(),
        Op::ALL.len()
    );
    for (name, belongs) in FAMILIES {
        let (seen, unseen): (Vec<Op>, Vec<Op>) = Op::ALL
            .iter()
            .filter(|&&op| belongs(op) && !op.is(Flags::GRAPHICS))
            .partition(|op| witnessed.contains(op));
        println!("{name}: {} of {}", seen.len(), seen.len() + unseen.len());
        assert!(
            2 * seen.len() > unseen.len(),
            "under a third of `{name}` has a witness, not {unseen:?}"
        );
    }
    if is_exhaustive() {
        let manual = fs::read_to_string(root().join("docs/simulator.md")).unwrap();
        let unlisted = |op: &Op| !manual.contains(&format!("`{op}`"));
        let missing: Vec<_> = (&our_ops() - &witnessed)
            .into_iter()
            .filter(unlisted)
            .collect();
        assert!(
            missing.is_empty(),
            "docs/simulator.md must say that only our own code exercises {missing:?}"
        );
    }
}
