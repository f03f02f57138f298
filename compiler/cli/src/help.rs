//! What helps a user to find the right command line: examples, and a guess at a mistyped command.

use crate::io::{Failure, Outcome};
use clap::Command;
use std::path::Path;

/// The command, what the example does, and its arguments.
const EXAMPLES: &[(&str, &str, &str)] = &[
    ("shc", "Print the assembly of a shader", "blur.comp"),
    (
        "shc",
        "Write what a driver uploads",
        "blur.spv --target gfx1100 --wave 32 -o blur.bin",
    ),
    (
        "shc",
        "Compile a graphics pipeline",
        "--link sky.vert.spv sky.frag.spv --state sky.json",
    ),
    (
        "shc",
        "See the registers of a shader from a RADV log",
        "log.txt --shader 2 --dump-ra",
    ),
    (
        "shc",
        "Take the figures of a folder, for `shc compare`",
        "--json shaders > before.jsonl",
    ),
    (
        "shc",
        "Compile what the driver captured with SHC_CAPTURE=frame, for another chip",
        "frame --target gfx1200 --stats",
    ),
    (
        "shc",
        "Compile a quarter of a game's Fossilize archive",
        "game.foz --json --shard 1/4",
    ),
    (
        "run",
        "Run a folder of scripts on the ten standard configurations",
        "corpora --all-targets",
    ),
    (
        "run",
        "Find out whether the optimiser is at fault",
        "sum.amber --interpret=optimized",
    ),
    (
        "run",
        "Follow the second wave of one workgroup",
        "sum.amber --trace=1 --trace-group 3,0,0",
    ),
    (
        "as",
        "Assemble to bare instructions",
        "kernel.s --target gfx1030 --emit code -o kernel.bin",
    ),
    (
        "disasm",
        "List bare instructions",
        "kernel.bin --target gfx1030",
    ),
    (
        "check",
        "Check assembly that was written by hand",
        "kernel.s --target gfx1100 --wave 32",
    ),
    (
        "launch",
        "Run 256 invocations",
        "scale.hsaco --groups 4,1,1 --group-size 64,1,1 --arg inout:x.bin --arg f32:2",
    ),
    (
        "submit",
        "Check what a driver would send to the GPU",
        "dispatch.txt",
    ),
    (
        "submit",
        "The same from a pipe, on a chip that the text does not name",
        "- --target gfx1100",
    ),
    ("opt", "Name the passes", "--list"),
    ("opt", "Run one pass alone", "--passes optimize blur.nir"),
    (
        "explain",
        "Ask what limits a shader's occupancy",
        "blur.spv --target gfx1100",
    ),
    (
        "explain",
        "Ask why a variable is divergent",
        "blur.comp --why weight",
    ),
    (
        "explain",
        "Write a page to explore in a browser",
        "blur.comp --html -o blur.html",
    ),
    ("profile", "See where the cycles of a capture went", "frame"),
    (
        "profile",
        "Take its static and executed figures, for `shc compare`",
        "frame --json > before.jsonl",
    ),
    (
        "compare",
        "See what a change did",
        "before.jsonl after.jsonl",
    ),
    (
        "compare",
        "List more of the shaders that changed",
        "before.jsonl after.jsonl --top 20",
    ),
    (
        "reduce",
        "Shrink a script that is miscompiled",
        "wrong.amber -o small.amber -- shc run {}",
    ),
    (
        "reduce",
        "Shrink a shader that breaks a pass",
        "big.spv --matching invalid -- shc --validate {}",
    ),
    (
        "completions",
        "Complete in every new bash",
        "bash > ~/.local/share/bash-completion/completions/shc",
    ),
    (
        "completions",
        "The same for fish",
        "fish > ~/.config/fish/completions/shc.fish",
    ),
];

/// Ends the help of the command, and that of each subcommand, with its examples.
pub fn with_examples(command: Command) -> Command {
    let with_own = |command: Command| {
        let name = command.get_name();
        let title = *command.get_styles().get_header();
        let start = if name == "shc" {
            "shc".into()
        } else {
            format!("shc {name}")
        };
        let own = EXAMPLES.iter().filter(|example| example.0 == name);
        let examples: String = own
            .map(|(_, what, words)| format!("\n  # {what}\n  {start} {words}"))
            .collect();
        command.after_help(format!("{title}Examples:{title:#}{examples}"))
    };
    with_own(command).mut_subcommands(with_own)
}

/// A mistyped command would otherwise be taken for an input file.
pub fn refuse_mistyped(command: &Command, first_word: &str) -> Outcome {
    if first_word.is_empty()
        || !first_word.bytes().all(|byte| byte.is_ascii_alphabetic())
        || Path::new(first_word).exists()
    {
        return Ok(());
    }
    let names = command
        .get_subcommands()
        .map(Command::get_name)
        .chain(["help"]);
    match shc_support::nearest(&first_word.to_ascii_lowercase(), names) {
        Some(name) if name != first_word => Err(Failure::Usage(format!(
            "`{first_word}` is neither a command nor a file; did you mean `shc {name}`?"
        ))),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_has_examples_that_it_accepts() {
        let root = crate::command();
        for command in root.get_subcommands().chain([&root]) {
            let help = command.get_after_help().unwrap().to_string();
            let lines: Vec<_> = help
                .lines()
                .filter(|line| line.starts_with("  shc"))
                .collect();
            assert!(!lines.is_empty(), "`{command}` has no example");
            for line in lines {
                let words = line.split_whitespace().take_while(|&word| word != ">");
                root.clone()
                    .try_get_matches_from(words)
                    .unwrap_or_else(|error| panic!("{line}: {error}"));
            }
        }
    }
}
