//! Whole shaders: each lowers, and one more sweep finds nothing to do.

use crate::analysis::Liveness;
use crate::{Context, Options, check_lowered};
use shc_isa::Config;
use shc_nir::*;
use std::path::{Path, PathBuf};

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    assert!(
        !files.is_empty(),
        "no .{extension} file in {}",
        folder.display()
    );
    files
}

fn peer_data(folder: &str) -> PathBuf {
    Path::new(&std::env::var_os("SHC_PEER_DATA").expect("SHC_PEER_DATA names the peer's output"))
        .join(folder)
}

/// The live instructions, whatever their numbers. A sweep may turn an if round, so a condition
/// counts as its opposite.
fn census(function: &Function) -> Vec<(Op, u8, u8)> {
    let mut live = Liveness::default();
    live.compute(function);
    let entry = |value: Value| match function[value] {
        Inst { op: Op::Mov, .. }
        | Inst {
            op: Op::Inot,
            ty: Type::BOOL,
            ..
        } => None,
        Inst {
            op, ty: Type::BOOL, ..
        } if op.is_alu() => Some((Op::Ieq, 1, 1)),
        Inst { op, ty, .. } => Some((op, ty.bits, ty.components)),
    };
    let mut ops: Vec<_> = function
        .values()
        .filter(|&value| live.is_live(value))
        .filter_map(entry)
        .collect();
    ops.sort_unstable();
    ops
}

fn check(shaders: impl Iterator<Item = (PathBuf, Shader)>) {
    let (mut context, mut unsettled) = (Context::default(), Vec::new());
    for ((path, mut shader), any_config) in shaders.zip(Config::ALL.into_iter().cycle()) {
        let config = match (&shader.info.target, shader.info.wave_size) {
            (Some(target), Some(wave_size)) => {
                Config::new(target.parse().unwrap(), wave_size).unwrap()
            }
            (_, Some(_)) => Config::default(),
            _ => any_config,
        };
        let options = Options {
            config,
            ..Options::default()
        };
        context.optimize(&mut shader, &options).unwrap();
        let mut again = shader.clone();
        again.main.is_simplified = false;
        context.optimize(&mut again, &options).unwrap();
        let [before, after] = [&shader, &again].map(|shader| census(&shader.main));
        if before != after {
            let first = before.iter().zip(&after).find(|(a, b)| a != b);
            unsettled.push(format!(
                "{}: {} become {}, from {first:?}",
                path.display(),
                before.len(),
                after.len()
            ));
        }
        let lowered = context.lower(&mut shader, &options);
        let checked = lowered
            .and_then(|()| validate(&shader))
            .and_then(|()| check_lowered(&shader, config));
        checked.unwrap_or_else(|fault| panic!("{}: {fault}", path.display()));
    }
    assert!(
        unsettled.is_empty(),
        "one more sweep changes:\n{}",
        unsettled.join("\n")
    );
}

#[test]
fn the_nir_of_our_scripts_settles_and_lowers() {
    let corpora = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpora");
    check(files(&corpora, "amber").into_iter().flat_map(|path| {
        let script = std::fs::read_to_string(&path).unwrap();
        let texts = script
            .split(" NIR\n")
            .skip(1)
            .filter_map(|rest| rest.split_once("\nEND"));
        texts
            .map(|(text, _)| (path.clone(), parse(text).unwrap().remove(0)))
            .collect::<Vec<_>>()
    }));
}

#[test]
#[ignore = "needs the peer's dumps"]
fn real_kernels_from_nir_settle_and_lower() {
    check(
        ["ggml", "ggml-old"]
            .into_iter()
            .flat_map(|folder| files(&peer_data(folder), "nir"))
            .map(|path| {
                let shader = parse(&std::fs::read_to_string(&path).unwrap())
                    .unwrap()
                    .remove(0);
                (path, shader)
            }),
    );
}

#[test]
#[ignore = "needs the peer's workload"]
fn real_kernels_from_spirv_settle_and_lower() {
    let mut reader = shc_spirv::Reader::default();
    check(
        files(&peer_data("ggml-spirv"), "spv")
            .into_iter()
            .map(|path| {
                let shader = reader
                    .read(&std::fs::read(&path).unwrap(), &Default::default())
                    .unwrap();
                (path, shader)
            }),
    );
}
