//! Runs each file in a pass's folder through that pass. docs/testing.md describes the files.

mod case;
mod groups;
mod launch;

use case::{Case, Verdict};
use pretty_assertions::StrComparison;
use shc::{Compiler, Config, Diagnostic, Input, Options};
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// `PASS/NAME` for each file.
fn names() -> Vec<String> {
    let folders = entries(Path::new(ROOT));
    let files = folders
        .iter()
        .filter(|folder| !folder.ends_with("runner"))
        .flat_map(|folder| entries(folder));
    let name = |path: PathBuf| path.strip_prefix(ROOT).unwrap().display().to_string();
    files.map(name).collect()
}

fn input(text: &str) -> Input<'_> {
    match shc::machine_text_config(text) {
        Some(_) => Input::MachineText(text),
        None => Input::NirText(text),
    }
}

fn check(name: &str) -> Result<(), String> {
    let path = Path::new(ROOT).join(name);
    let whole = std::fs::read_to_string(&path).map_err(|error| error.to_string())?;
    let (pass, _) = name.split_once('/').expect("a file lies in a folder");
    let case = Case::parse(pass, &whole)?;

    let outcome = Compiler::new().run_passes(input(case.text), &case.options, &case.passes);
    let found = match (outcome, case.verdict) {
        (Ok(output), Verdict::Gives) => output,
        (Err(shc::Error::Internal { pass, cause }), _) => {
            return Err(format!("`{pass}` broke a rule: {cause}"));
        }
        (Err(error), Verdict::Refuses) => format!("{error}\n"),
        (Err(error), Verdict::Gives) => return Err(Diagnostic::from(error).render(name, case.text)),
        (Ok(_), Verdict::Refuses) => return Err("the input was not refused".into()),
    };
    if std::env::var_os("SHC_BLESS").is_some() {
        let blessed = format!("{}{}{found}", case.text, case.verdict.divider());
        std::fs::write(&path, blessed).map_err(|error| error.to_string())?;
    } else if found != case.expected {
        return Err(StrComparison::new(case.expected, &found).to_string());
    }
    if case.launch.expects_anything() {
        execute(&case, &found)?;
    } else if name.ends_with(".s") && found.contains("after_pass:") {
        // The checker of waits and hazards sees only finished code.
        let finished = Compiler::new().compile(input(&found), &case.options);
        finished.map_err(|error| Diagnostic::from(error).render("output", &found))?;
    }
    Ok(())
}

/// Runs what the pass gave, and then the input as the whole pipeline compiles it.
fn execute(case: &Case, output: &str) -> Result<(), String> {
    let run = |what: &str, text: &str, config: Config| {
        let mut options: Options = case.options.clone();
        options.config = config;
        let compiled = Compiler::new().compile(input(text), &options);
        compiled
            .map_err(|error| Diagnostic::from(error).render(what, text))
            .and_then(|binary| case.launch.check(&binary))
            .map_err(|cause| format!("the {what}, on {config}: {cause}"))
    };
    // The launch here is Vulkan's.
    if case.options.hsa {
        return Err("a file with the option `hsa` cannot be launched here".into());
    }
    // The finished code is no input, and is what the whole pipeline gives anyway.
    if output.contains("after_pass:") {
        run("output", output, case.options.config)?;
    }
    case.configs
        .iter()
        .try_for_each(|&config| run("input", case.text, config))
}

#[test]
fn every_pass_has_at_least_three_files() {
    let names = names();
    let files = |pass: &str| {
        let folders = names.iter().filter_map(|name| name.split('/').next());
        folders.filter(|&folder| folder == pass).count()
    };
    // A group is tested through its members.
    let passes = shc::all_passes().filter(|pass| pass.members.is_empty());
    let lacking: Vec<&str> = passes
        .map(|pass| pass.name)
        .filter(|pass| files(pass) < 3)
        .collect();
    assert!(lacking.is_empty(), "too few files: {lacking:?}");
}

#[test]
fn passes_do_what_their_files_say() {
    let only = std::env::var("SHC_ONLY").unwrap_or_default();
    let mut names = names();
    names.retain(|name| only.split(',').any(|part| name.contains(part)));
    assert!(!names.is_empty(), "no file's name contains `{only}`");

    let mut failed = Vec::new();
    for name in &names {
        let outcome = catch_unwind(|| check(name)).unwrap_or(Err("it panicked".into()));
        if let Err(cause) = outcome {
            eprintln!("{name}: {cause}\n");
            failed.push(name);
        }
    }
    assert!(failed.is_empty(), "of {}: {failed:#?}", names.len());
}
