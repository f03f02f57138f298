//! `shc reduce`, with faults that `sed` plants and `grep` finds.

use crate::run::GOOD;
use crate::{Folder, Run, SHC};
use shc_tests::{Features, Recipe};
use std::process::Command;

impl Folder {
    /// Reduces with a line of `sh` as the test. It finds the candidate in `$1`, and shc in `$0`.
    fn reduce(&self, arguments: &str, line: &str) -> Run {
        self.run(
            Command::new(SHC)
                .arg("reduce")
                .args(arguments.split(' '))
                .args(["--", "sh", "-c", line, SHC]),
        )
    }
}

/// Lines with a result or an intrinsic; constants count.
fn instructions(text: &str) -> usize {
    text.lines()
        .filter(|line| line.contains(" = ") || line.contains('@'))
        .count()
}

/// The first random scripts of 300 instructions or more that have such an op.
fn random_scripts(recipe: fn(u64) -> Recipe, op: &str) -> impl Iterator<Item = String> {
    let cases = (0..).map(move |seed| recipe(seed).generate(Default::default()));
    let small = cases.filter(|case| {
        case.shader.info.stage().invocations_in_group() * case.groups.iter().product::<u32>() <= 128
    });
    let scripts = small.map(|case| {
        case.script(64, Some(&case.interpret(&case.shader, 64).unwrap()))
            .to_string()
    });
    scripts.filter(move |script| (300..500).contains(&instructions(script)) && script.contains(op))
}

/// Plants a miscompile that makes `wrong` of `right`, in the first program that shows it.
fn shrinks_below(limit: usize, recipe: fn(u64) -> Recipe, right: &str, wrong: &str) {
    let folder = Folder::new();
    let miscompiled = format!("sed 's/{right}/{wrong}/' \"$1\" | \"$0\" run --interpret -");
    let fails = |name| {
        folder
            .run(Command::new("sh").args(["-c", &miscompiled, SHC, name]))
            .stderr
            .contains("holds")
    };
    let shows_it = |script: &String| {
        folder.write("big.amber", script);
        fails("big.amber")
    };
    random_scripts(recipe, right)
        .take(20)
        .find(shows_it)
        .expect("a program that the fault changes");
    let run = folder.reduce("big.amber -o small.amber --matching holds", &miscompiled);
    let small = String::from_utf8(folder.read("small.amber")).unwrap();
    println!("{right}: {}", run.stderr);
    assert!(
        run.status == 0 && instructions(&small) < limit && small.contains(right),
        "{run:?}\n{small}"
    );
    assert!(fails("small.amber"));
    assert_eq!(folder.shc("run --interpret small.amber").status, 0);
}

#[test]
fn a_planted_miscompile_in_a_random_program_shrinks_to_under_20_instructions() {
    let recipe = |seed| Recipe {
        size: 24,
        ..Recipe::new(seed)
    };
    shrinks_below(20, recipe, "= ushr ", "= ishr ");
    shrinks_below(20, recipe, "= imax ", "= umax ");
    shrinks_below(20, recipe, "reduction_op=iadd", "reduction_op=ior");
}

#[test]
fn a_planted_miscompile_in_a_draw_shrinks_both_of_its_shaders() {
    let recipe = |seed| Recipe {
        size: 16,
        features: Features::DEMOTES | Features::IFS | Features::SUBGROUPS,
        ..Recipe::fragment(seed)
    };
    shrinks_below(40, recipe, "@demote_if", "@terminate_if");
}

#[test]
fn a_script_never_comes_to_expect_an_unspecified_value() {
    let folder = Folder::new();
    let divided = "32 %5 = iadd %0, %1\n32 %6 = udiv %2, %5\n@store_ssbo (%6,";
    folder.write(
        "a.amber",
        GOOD.replace("@store_ssbo (%0,", divided)
            .replace("EQ 0 1 2 3", "EQ 0 0 1 1"),
    );
    let run = folder.reduce("a.amber", "cat \"$1\" >> tried; ! grep -q udiv \"$1\"");
    assert!(
        run.status == 0 && run.stdout.contains("udiv") && instructions(&run.stdout) < 8,
        "{run:?}"
    );
    assert!(
        !String::from_utf8(folder.read("tried"))
            .unwrap()
            .contains("0xdeadbeef")
    );
}

#[test]
fn a_shader_keeps_the_same_failure_and_stays_valid() {
    let folder = Folder::new();
    folder.write(
        "a b;.nir",
        GOOD.replace("@store", "32 %5 = bit_count %2\n@store"),
    );
    let command = [
        "reduce",
        "a b;.nir",
        "--",
        "sh",
        "-c",
        "grep -q bit_count {} && exit 3; exit 4",
    ];
    let run = folder.run(Command::new(SHC).args(command));
    assert!(
        run.stdout.contains("bit_count") && instructions(&run.stdout) == 2,
        "{run:?}"
    );
    folder.write("small.nir", run.stdout);
    assert_eq!(folder.shc("--validate small.nir").status, 0);
}

#[test]
fn a_run_that_hangs_is_stopped_and_does_not_count() {
    let folder = Folder::new();
    folder.write("a.amber", GOOD);
    let line =
        "grep -q imul \"$1\" && exit 1; test -e slept && exit 0; touch slept; sleep 600; exit 1";
    let run = folder.reduce("a.amber --timeout 2", line);
    assert!(
        run.status == 0 && run.stdout.contains("imul") && folder.read("slept").is_empty(),
        "{run:?}"
    );
}

#[test]
fn what_cannot_be_reduced_is_refused_and_writes_nothing() {
    let folder = Folder::new();
    folder.write("a.amber", GOOD);
    folder.write("glsl.amber", GOOD.replace(" NIR", " GLSL"));
    folder.write("two.nir", GOOD.repeat(2));
    for (arguments, message) in [
        (
            "a.amber -- true",
            "the command succeeds on the NIR of a.amber",
        ),
        ("a.amber --matching boom -- false", "but without that text"),
        ("a.amber -- ./absent", "cannot run ./absent"),
        ("glsl.amber -- false", "only NIR shaders"),
        ("two.nir -- false", "choose one with `--shader N`"),
    ] {
        let run = folder.shc(&format!("reduce -o out {arguments}"));
        assert!(
            run.status == 1 && run.stderr.contains(message) && folder.file_count() == 3,
            "{run:?}"
        );
    }
    assert!(
        folder
            .shc("reduce two.nir --shader 2 -- false")
            .stderr
            .contains("fails on an empty shader too")
    );
}
