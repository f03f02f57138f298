//! Binaries as bytes, and the keys under which a driver keeps them.

use crate::{COLLATZ, compile, options, run, storing};
use pretty_assertions::assert_eq;
use shc::{Binary, BytesError, Compiler, Config, Input, Options, Target, cache_key};
use std::collections::BTreeSet;

type Change = fn(&mut Options);

fn squares() -> String {
    storing("workgroup_size: 4, 1, 1", "32 %9 = imul %2, %2")
}

#[test]
fn every_kind_of_binary_comes_back_from_its_bytes() {
    let with_data =
        "workgroup_size: 4, 1, 1\nbindings: 0:0 0:1[2]:sampler\nconstant_data: 00000001";
    let reads_data = storing(
        with_data,
        "32 %9 = @load_constant (%3) (align_mul=4, align_offset=0)",
    );
    let assumes = storing(
        "workgroup_size: 4, 1, 1",
        "32 %9 = @load_scalar_arg_amd (base=2)",
    );
    let cases: [(&str, Change); 4] = [
        (COLLATZ, |_| {}),
        (COLLATZ, |options| options.hsa = true),
        (&assumes, |options| options.allow_assumptions = true),
        (&reads_data, |options| {
            options.convention.constant_data = shc::ConstantData::Relocated;
            options.convention.args = vec!["mine=s[1:3]".parse().unwrap()];
        }),
    ];
    for config in Config::ALL {
        for (text, change) in cases {
            let mut options = options(config);
            change(&mut options);
            let binary = Compiler::new()
                .compile(Input::NirText(text), &options)
                .unwrap();
            assert_eq!(Binary::from_bytes(&binary.to_bytes()), Ok(binary));
        }
    }
}

/// The file is never written again: a new version of the format gets a file of its own.
#[test]
fn bytes_of_the_first_version_open_and_run() {
    let binary = Binary::from_bytes(include_bytes!("snapshots/squares-v1.bin")).unwrap();
    assert_eq!(binary.config, Config::new(Target::Gfx1100, 32).unwrap());
    assert_eq!(run(&binary, 1, [&[9; 4]]), [[0, 1, 4, 9]]);
}

#[test]
fn foreign_and_damaged_bytes_are_told_apart() {
    let bytes = compile(&squares(), Config::default()).to_bytes();
    for index in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[index] ^= 1 << (index % 8);
        let error = Binary::from_bytes(&changed).unwrap_err();
        match index {
            0..4 => assert_eq!(error, BytesError::Foreign),
            4..8 => assert!(matches!(error, BytesError::UnknownVersion(_))),
            _ => assert_eq!(error, BytesError::Damaged),
        }
        let cut = if index < 4 {
            BytesError::Foreign
        } else {
            BytesError::Damaged
        };
        assert_eq!(Binary::from_bytes(&bytes[..index]), Err(cut));
    }
    assert_eq!(
        Binary::from_bytes(b"\x7fELF and so on"),
        Err(BytesError::Foreign)
    );
}

#[test]
fn a_key_changes_with_the_input_and_with_each_option() {
    let changes: [Change; 14] = [
        |_| {},
        |it| it.state.samples = 4,
        |it| it.stage = Some(shc::ShaderStage::Compute),
        |it| it.config.wave_size = 32,
        |it| it.config.target = Target::Gfx1030,
        |it| it.max_vgprs = Some(32),
        |it| it.max_sgprs = Some(32),
        |it| it.optimize = false,
        |it| it.layout = Some(Vec::new()),
        |it| it.entry = Some("main".into()),
        |it| it.specialization.push("1=2".parse().unwrap()),
        |it| it.convention.address_high = 0,
        |it| it.convention.mode = shc::WorkgroupMode::Wgp,
        |it| it.convention.args.push("set0=s3".parse().unwrap()),
    ];
    let text = squares();
    let parsed = [&text, COLLATZ].map(|text| shc::parse_nir(text).unwrap().remove(0));
    let inputs = [
        Input::NirText(&text),
        Input::NirText(COLLATZ),
        Input::MachineText(&text),
        Input::Spirv(text.as_bytes()),
        Input::Nir(&parsed[0]),
        Input::Nir(&parsed[1]),
    ];
    let keys = || -> BTreeSet<_> {
        let changed = changes.map(|change| {
            let mut options = Options::default();
            change(&mut options);
            options
        });
        inputs
            .iter()
            .flat_map(|&input| changed.each_ref().map(|options| cache_key(input, options)))
            .collect()
    };
    assert_eq!(keys().len(), inputs.len() * changes.len());
    assert_eq!(keys(), keys());
}
