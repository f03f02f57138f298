//! Help, completions, colour and suggestions.

use crate::run::GOOD;
use crate::{Folder, SHC};
use std::process::Command;

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let folder = Folder::new();
    folder.write("op.amber", GOOD.replace("imul", "imull"));
    folder.write("intrinsic.amber", GOOD.replace("store_ssbo", "store_sbso"));
    folder.write("a.s", "v_mvo_b32 v0, v1");
    for (arguments, status, guess) in [
        ("rnu --all-targets op.amber", 2, "shc run"),
        ("Compare a b", 2, "shc compare"),
        ("a.nir --target gfx1101", 2, "gfx1100"),
        ("a.nir --target 942", 2, ""),
        ("run op.amber", 1, "imul"),
        ("run intrinsic.amber", 1, "store_ssbo"),
        ("as a.s -o a", 1, "v_mov_b32"),
    ] {
        let run = folder.shc(arguments);
        let found = run
            .stderr
            .split_once("did you mean `")
            .and_then(|(_, rest)| rest.split('`').next());
        assert_eq!(
            (run.status, found.unwrap_or("")),
            (status, guess),
            "{run:?}"
        );
    }
    folder.write("rnu", GOOD);
    assert_eq!(folder.shc("rnu").status, 0);
}

#[test]
fn a_pipe_gets_colour_only_if_it_is_forced() {
    let folder = Folder::new();
    folder.write("bad.amber", GOOD.replace("imul", "imull"));
    for (arguments, has_errors) in [("run bad.amber", true), ("run --help", false)] {
        for forced in [false, true] {
            let mut command = Command::new(SHC);
            let run = folder.run(
                command
                    .args(arguments.split(' '))
                    .env_clear()
                    .envs(forced.then_some(("CLICOLOR_FORCE", "1"))),
            );
            assert_eq!(
                [&run.stdout, &run.stderr].map(|text| text.contains('\x1b')),
                [forced, forced && has_errors]
            );
        }
    }
}

#[test]
fn completions_know_the_options_and_the_targets() {
    for shell in ["bash", "zsh", "fish"] {
        let run = Folder::new().shc(&format!("completions {shell}"));
        assert!(
            ["reduce", "trace-group", "gfx1200"]
                .iter()
                .all(|word| run.stdout.contains(word)),
            "{run:?}"
        );
    }
}
