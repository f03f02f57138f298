//! A group and its members: how they are watched, dumped, left out and run alone.

use crate::input;
use shc::{Binary, Compiler, Config, Input, Options};

const COLLATZ: &str = include_str!("../../../corpora/compute.nir");

/// Each pass and group with its dump, in the order in which they end.
fn trace(options: &Options) -> (Vec<(&'static str, String)>, Binary) {
    let mut dumps = Vec::new();
    let mut keep = |pass, program: &dyn std::fmt::Display| dumps.push((pass, program.to_string()));
    let binary = Compiler::new().compile_traced(Input::NirText(COLLATZ), options, &mut keep);
    (dumps, binary.unwrap())
}

#[test]
fn a_group_ends_after_its_members_and_is_skipped_with_them() {
    let mut options = Options::default();
    options.skip = vec!["schedule".into(), "hints".into()];
    let (dumps, _) = trace(&options);
    let names: Vec<&str> = dumps.iter().map(|&(name, _)| name).collect();
    let names = names.join(" ");
    assert!(names.contains("lcssa matrix-phis uniformity divergence select exec dead-code spill"));
    assert!(names.ends_with("linearize vopd waits encode relax fixups emit"));
}

#[test]
fn the_dump_of_every_member_compiles_on_to_the_same_binary() {
    for config in Config::ALL {
        let mut options = Options::new(config);
        options.branch_range = Some(32);
        let (dumps, binary) = trace(&options);
        let is_member = |name| shc::PASSES.iter().all(|pass| pass.name != name);
        for (pass, dump) in dumps {
            if is_member(pass) && pass != "fixups" {
                let again = Compiler::new().compile(input(&dump), &options);
                assert_eq!(again.as_ref(), Ok(&binary), "{pass} on {config}");
            }
        }
    }
}

#[test]
fn a_listing_reads_the_same_however_it_was_saved() {
    let options = Options::new(Config::new(shc::Target::Gfx1100, 32).unwrap());
    let (dumps, binary) = trace(&options);
    let (_, dump) = dumps.iter().find(|(pass, _)| *pass == "hints").unwrap();
    for text in [
        dump.replace('\n', "\r\n"),
        dump.replace('\n', " ; naïve\n\n").replace('\t', "  "),
        dump.to_uppercase(),
        format!("\u{feff}After hints:\n{dump}"),
    ] {
        let again = Compiler::new().compile(Input::MachineText(&text), &options);
        assert_eq!(again.as_ref(), Ok(&binary), "{text}");
    }
}
