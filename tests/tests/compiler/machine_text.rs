//! Dumps as input, machine IR written by hand, and passes from outside.

#[allow(dead_code, reason = "its `main` runs only as an example")]
#[path = "../../../compiler/shc/examples/own_scheduler.rs"]
mod own_scheduler;

use crate::{COLLATZ, compile, dump, options, run};
use pretty_assertions::assert_eq;
use rayon::prelude::*;
use shc::research::Action;
use shc::{Compiler, Config, Diagnostic, Error, Input, Options};
use shc_tests::Recipe;

pub fn corpora() -> impl Iterator<Item = (String, String)> {
    let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora"))
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let scripts = files.filter(|entry| {
        entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "amber")
    });
    scripts.map(|entry| {
        (
            entry.path().display().to_string(),
            std::fs::read_to_string(entry.path()).unwrap(),
        )
    })
}

/// The text of each shader of a script that is in this language.
pub fn shaders<'a>(script: &'a str, language: &str) -> Vec<&'a str> {
    let blocks = script
        .split("SHADER compute ")
        .skip(1)
        .filter_map(|rest| rest.split_once('\n'));
    blocks
        .filter(|(head, _)| head.split(' ').nth(1) == Some(language))
        .filter_map(|(_, rest)| rest.split("\nEND").next())
        .collect()
}

fn own_config(dump: &str) -> Option<Config> {
    shc::machine_text_config(dump).map_or_else(
        || {
            let info = shc::parse_nir(dump).ok()?.swap_remove(0).info;
            Config::new(info.target?.parse().ok()?, info.wave_size?).ok()
        },
        Result::ok,
    )
}

/// The passes whose dump does not compile to the same binary, or why the input does not compile.
fn dumps_that_differ(input: Input, options: &Options) -> Vec<String> {
    let (mut compiler, mut dumps) = (Compiler::new(), Vec::new());
    let compiled = compiler.compile_observed(input, options, &mut |pass, program| {
        dumps.push((pass, program.to_string()))
    });
    let binary = match compiled {
        Ok(binary) => binary,
        Err(error) => return vec![format!("no code for {}: {error}", options.config)],
    };
    let again = |(pass, text): &(&str, String)| {
        let input = if shc::machine_text_config(text).is_some() {
            Input::MachineText(text)
        } else {
            Input::NirText(text)
        };
        if own_config(text) != Some(options.config) {
            return Some(format!(
                "{pass} does not say that it is for {}",
                options.config
            ));
        }
        match compiler.compile(input, options) {
            Ok(again) => (again != binary).then(|| format!("{pass} on {}", options.config)),
            Err(error) => Some(Diagnostic::from(error).render(pass, text)),
        }
    };
    dumps
        .iter()
        .filter(|(pass, _)| *pass != "emit")
        .filter_map(again)
        .collect()
}

fn settings(index: usize) -> Options {
    let mut options = Options::new(Config::ALL[index % Config::ALL.len()]);
    (options.max_vgprs, options.max_sgprs) = if index.is_multiple_of(3) {
        (Some(16), Some(40))
    } else {
        (None, None)
    };
    options
}

fn check_corpora(language: &str, check: impl Fn(&str, &Options) -> Vec<String> + Sync) {
    let scripts: Vec<_> = corpora()
        .filter(|(_, script)| !shaders(script, language).is_empty())
        .enumerate()
        .collect();
    let differing = scripts.par_iter().flat_map_iter(|(index, (path, script))| {
        // A script for which a chip lacks images or rays takes the next chip's turn.
        let lacks = |target| {
            (path.contains("corpora/images/") && target == shc::Target::Gfx942)
                || (path.contains("corpora/rays/") && !shc::has_ray_queries(target))
        };
        let mut turns = (*index..).map(settings);
        let options = turns.find(|it| !lacks(it.config.target)).unwrap();
        let found: Vec<_> = shaders(script, language)
            .iter()
            .flat_map(|text| check(text, &options))
            .collect();
        found.into_iter().map(move |pass| format!("{path}: {pass}"))
    });
    assert_eq!(
        (scripts.is_empty(), differing.collect::<Vec<_>>().join("\n")),
        (false, String::new())
    );
}

#[test]
fn every_dump_of_the_nir_corpora_compiles_to_the_same_bytes() {
    check_corpora("NIR", |text, options| {
        dumps_that_differ(Input::NirText(text), options)
    });
}

#[test]
#[ignore = "needs glslang-tools"]
fn every_dump_of_the_glsl_corpora_compiles_to_the_same_bytes() {
    check_corpora("GLSL", |text, options| {
        dumps_that_differ(
            Input::Spirv(
                &shc_amber::to_spirv(shc_amber::SourceLanguage::Glsl, text, "vulkan1.3").unwrap(),
            ),
            options,
        )
    });
}

#[test]
fn the_machine_dumps_of_random_programs_do_too() {
    for seed in 0..40 {
        let options = settings(seed);
        let mut differing = dumps_that_differ(
            Input::Nir(&Recipe::new(seed as u64).generate(options.config).shader),
            &options,
        );
        differing.retain(|pass| {
            !["read", "optimize", "link", "lower", "divergence"]
                .iter()
                .any(|nir| pass.starts_with(nir))
        });
        assert_eq!(differing, [""; 0], "seed {seed}");
    }
}

const BY_HAND: &str = "Sums 3 + 2 + 1 + the lane's number, in a loop.
args: set0=s2 local_x=v0
workgroup_size: 4
BB0:
    s1: %set:s[2], v1: %lane:v[0] = p_startpgm
BB1:
    s1: %count = p_linear_phi 3, %fewer
    v1: %sum = p_phi %lane, %more
    %more = v_add_u32 %count, %sum
    %fewer = s_sub_u32 %count, 1
    s_cmp_eq_u32 %fewer, 0
    p_cbranch_nz BB3
BB2:
    p_branch BB1
BB3:
    s2: %address = p_create_vector %set, 0xffff8000
    %buffer = s_load_dwordx4 %address, off
    %at = v_lshlrev_b32 2, %lane
    buffer_store_dword %at, %buffer, 0, %more offen
";

#[test]
fn text_by_hand_needs_little() {
    let pasted = format!(
        "\u{feff}$ cat a.mir\n{}",
        BY_HAND
            .replace('\n', "  \r\n\r\n")
            .replace("    ", "\u{a0}")
            .to_uppercase()
    );
    for text in [BY_HAND, &pasted] {
        let binary = Compiler::new()
            .compile(Input::MachineText(text), &Options::default())
            .unwrap();
        assert_eq!(run(&binary, 1, [&[0; 4]]), [[6, 7, 8, 9]]);
    }
}

#[test]
fn a_reader_of_m0_that_does_not_name_it_reads_zero() {
    // Four lanes append twice to the counter at byte 0, so the second finds that it has grown by 4.
    let appends = "%first = ds_append\n%second = ds_append\n%grown = v_sub_u32 %second, %first";
    let text = format!("shared_size: 4\n{BY_HAND}")
        .replace("%at = ", &format!("m0 = s_mov_b32 64\n{appends}\n%at = "))
        .replace("0, %more", "0, %grown");
    let binary = Compiler::new()
        .compile(Input::MachineText(&text), &Options::default())
        .unwrap();
    assert_eq!(binary.assembly().matches("s_mov_b32 m0, 0").count(), 2);
    assert_eq!(run(&binary, 1, [&[0; 4]]), [[4; 4]]);
}

#[test]
fn a_dump_may_be_spaced_otherwise_and_numbered() {
    let compile = |text: &str| {
        Compiler::new()
            .compile(Input::MachineText(text), &Options::default())
            .unwrap()
    };
    for pass in ["select", "dead-code", "allocate", "expand"] {
        let clean = dump(COLLATZ, Config::default(), pass);
        let numbered = clean
            .lines()
            .zip(1..)
            .map(|(line, number)| format!("{number:6}\t{line}\n"))
            .collect();
        for text in ["  ", "\t", "\u{a0}"]
            .map(|space| clean.replace(' ', space))
            .into_iter()
            .chain([numbered])
        {
            assert!(compile(&text) == compile(&clean), "{text}");
        }
    }
}

#[test]
fn faults_are_placed() {
    let cases = [
        (
            "%count, %sum",
            "%count",
            "9:5: error: it has the wrong number of operands",
        ),
        (
            "%count, %sum",
            "%count, %total",
            "9:31: error: `%total` is never defined",
        ),
        (
            "v_add_u32",
            "v_ad_u32",
            "9:13: error: unknown op `v_ad_u32`; did you mean `v_add_u32`?",
        ),
        (
            "%more offen",
            "%more offset",
            "19:53: error: expected a number",
        ),
        (
            "nz BB3",
            "nz BB7",
            "12:18: error: a branch names one or two blocks that exist",
        ),
        (
            "nz BB3",
            "nz BB3\n    s_nop 0",
            "13:5: error: a branch ends its block",
        ),
        (
            "2, %lane",
            "2, %at",
            "18:5: error: a definition does not dominate its use",
        ),
        (
            "%at, %buffer",
            "%buffer, %at",
            "19:5: error: an operand is in the wrong place",
        ),
        (
            "s2: %address",
            "%address",
            "16:5: error: this definition needs its class",
        ),
        (
            "%count, 1",
            "%count, 1 clamp",
            "10:34: error: expected an operand or a modifier of this op",
        ),
        (
            "%count, 1",
            "%count, m0",
            "10:5: error: m0 is read before its block writes it",
        ),
        (
            "p_create_vector %set, 0xffff8000",
            "p_constant_address",
            "16:5: error: it has the wrong number of operands: it defines address, scc",
        ),
        (
            "2, %lane",
            "2, %lane\n    p_spill %at slot:0",
            "19:5: error: its slot is outside what the program reserves",
        ),
        (
            "%at = v_lshlrev_b32 2, %lane",
            "%at = v_lshlrev_b32 2, %lane tied\n    %b = v_mov_b32 %lane",
            "18:5: error: a tied source is overwritten",
        ),
        (
            "v1: %lane:v[0]",
            "v1: %lane:s[0]",
            "5:5: error: an argument is one register",
        ),
    ];
    for (from, to, wanted) in cases {
        let text = BY_HAND.replace(from, to);
        let refusal = Diagnostic::from(
            Compiler::new()
                .compile(Input::MachineText(&text), &Options::default())
                .unwrap_err(),
        );
        assert!(
            refusal
                .render("f", &text)
                .starts_with(&format!("f:{wanted}")),
            "{}",
            refusal.render("f", &text)
        );
    }
}

#[test]
fn a_scheduler_from_outside_runs_and_is_judged() {
    let (mut compiler, options) = (Compiler::new(), options(Config::default()));
    let binary = compiler
        .compile_with(Input::NirText(COLLATZ), &options, &mut own_scheduler::hook)
        .unwrap();
    let (values, usual): (Vec<u32>, _) = ((0..64).collect(), compile(COLLATZ, options.config));
    assert!(
        binary != usual
            && run(&binary, 1, [&values, &[0; 128]]) == run(&usual, 1, [&values, &[0; 128]])
    );

    // An allocator that puts every temp in the first register of its bank.
    let careless =
        compiler.compile_with(Input::NirText(COLLATZ), &options, &mut |pass, program| {
            for inst in program.insts.ids().filter(|_| pass == "allocate") {
                let (defs, srcs) = program.operands_mut(inst);
                for operand in defs
                    .iter_mut()
                    .chain(srcs)
                    .filter(|operand| operand.reg().is_none())
                {
                    *operand = operand
                        .allocatable()
                        .map_or(*operand, |(_, bank)| operand.at(bank.reg(0)));
                }
            }
            if pass == "allocate" {
                Action::Replaced
            } else {
                Action::Continue
            }
        });
    assert!(
        matches!(careless, Err(Error::Internal { pass: "allocate", cause }) if cause.contains("holds"))
    );
}
