//! Runs the buffer-only compute cases of `deqp-vk` on shc's driver, and prints a table of the
//! outcomes.

mod cases;
mod journal;
mod suite;

use cases::GROUPS;
use clap::Parser;
use journal::{Journal, Outcome};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use suite::Suite;

const CONFIGS: &str = "gfx900-64,gfx942-64,gfx1010-32,gfx1010-64,gfx1030-32,gfx1030-64,gfx1100-32,gfx1100-64,gfx1200-32,gfx1200-64";

/// Runs the buffer-only compute cases of Khronos's deqp-vk on shc's driver, and prints a table of
/// the outcomes
#[derive(Parser)]
struct Arguments {
    /// The suite's program, with its `vulkan` data folder beside it
    deqp_vk: PathBuf,
    #[arg(
        long,
        value_name = "LIBRARY",
        default_value = "target/release/libvulkan_shc.so"
    )]
    driver: PathBuf,
    /// Keeps the results. A later run repeats only the cases that failed, and adds those that have
    /// not run
    #[arg(long, value_name = "FOLDER", default_value = "target/deqp")]
    out: PathBuf,
    #[arg(long, value_delimiter = ',', default_values = GROUPS, value_parser = GROUPS, hide_default_value = true)]
    groups: Vec<String>,
    /// The share of each group to run. A larger sample holds a smaller one; 0 only prints the table
    #[arg(long, default_value_t = 100.0)]
    percent: f64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The cases are dealt out among these
    #[arg(long, value_delimiter = ',', default_value = CONFIGS)]
    configs: Vec<String>,
    /// Instead of a sample, runs this case in every configuration
    #[arg(long, value_name = "NAME")]
    case: Vec<String>,
    #[arg(short, long, default_value = "1")]
    jobs: std::num::NonZeroUsize,
    /// The seconds after which a silent case fails
    #[arg(long, default_value_t = 600)]
    timeout: u64,
    /// More arguments for the suite
    #[arg(last = true)]
    suite_arguments: Vec<String>,
}

fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("{}: {error}", path.display()))
}

fn prepare(arguments: &Arguments) -> io::Result<Suite> {
    let whole = |path: &Path| path.canonicalize().map_err(at(path));
    let program = whole(&arguments.deqp_vk)?;
    let library = whole(&arguments.driver)?;
    std::fs::create_dir_all(&arguments.out).map_err(at(&arguments.out))?;
    let folder = whole(&arguments.out)?;
    let manifest = folder.join("icd.json");
    let icd = serde_json::json!({"library_path": library.to_str(), "api_version": "1.3.0"});
    std::fs::write(
        &manifest,
        serde_json::json!({"file_format_version": "1.0.0", "ICD": icd}).to_string(),
    )?;
    let timeout = std::time::Duration::from_secs(arguments.timeout);
    Ok(Suite {
        program,
        manifest,
        folder,
        arguments: arguments.suite_arguments.clone(),
        timeout,
    })
}

/// What is still to run of a group's cases, by configuration.
fn deal<'a>(
    arguments: &'a Arguments,
    cases: &[&'a str],
    journal: &Journal,
) -> BTreeMap<&'a str, Vec<&'a str>> {
    let configs = arguments.configs.iter().map(String::as_str);
    let mut hands = BTreeMap::<_, Vec<_>>::new();
    let sample = (cases.len() as f64 * arguments.percent / 100.0).ceil() as usize;
    for (&case, dealt) in cases.iter().take(sample).zip(configs.clone().cycle()) {
        let failed = journal
            .runs(case)
            .filter(|&(_, outcome, _)| outcome == Outcome::Fail);
        let wanted: Vec<_> = match arguments.case.is_empty() {
            true if journal.runs(case).next().is_none() => vec![dealt],
            true => failed
                .filter_map(|(config, ..)| configs.clone().find(|&known| known == config))
                .collect(),
            false => configs
                .clone()
                .filter(|_| arguments.case.iter().any(|named| named == case))
                .collect(),
        };
        wanted
            .into_iter()
            .for_each(|config| hands.entry(config).or_default().push(case));
    }
    hands
}

/// Returns whether nothing has failed. A case that fails in any configuration counts as failed.
fn print_table(groups: &[(&str, Vec<&str>)], journal: &Journal) -> io::Result<bool> {
    let mut out = io::stdout().lock();
    let mut is_clean = true;
    for &case in groups.iter().flat_map(|(_, cases)| cases) {
        for (config, _, detail) in journal
            .runs(case)
            .filter(|&(_, outcome, _)| outcome == Outcome::Fail)
        {
            writeln!(out, "FAIL {case} on {config}: {detail}")?;
            is_clean = false;
        }
    }
    writeln!(
        out,
        "| Group | Pass | Not supported | Fail | Not buffer-only | Not run |\n|---|--:|--:|--:|--:|--:|"
    )?;
    let all = (
        "all",
        groups
            .iter()
            .flat_map(|(_, cases)| cases)
            .copied()
            .collect(),
    );
    for (group, cases) in groups.iter().chain([&all]) {
        let outcomes: Vec<_> = cases
            .iter()
            .map(|case| journal.runs(case).map(|(_, outcome, _)| outcome).max())
            .collect();
        let columns = [
            Outcome::Pass,
            Outcome::NotSupported,
            Outcome::Fail,
            Outcome::NotBufferOnly,
        ]
        .map(Some);
        let count = |column| {
            outcomes
                .iter()
                .filter(|&&outcome| outcome == column)
                .count()
                .to_string()
        };
        writeln!(
            out,
            "| {group} | {} | {} |",
            columns.map(count).join(" | "),
            count(None)
        )?;
    }
    Ok(is_clean)
}

fn run(arguments: &Arguments) -> io::Result<bool> {
    let suite = prepare(arguments)?;
    let lists = arguments.groups.iter().map(|group| suite.list(group));
    let lists: Vec<_> = lists
        .collect::<io::Result<_>>()
        .map_err(at(&arguments.deqp_vk))?;
    let mut groups = Vec::new();
    for (group, list) in arguments.groups.iter().zip(&lists) {
        let mut cases: Vec<_> = list
            .lines()
            .filter(|case| cases::group_of(case) == Some(group))
            .collect();
        cases::shuffle(&mut cases, arguments.seed);
        groups.push((group.as_str(), cases));
    }
    if let Some(case) = arguments.case.iter().find(|case| {
        !groups
            .iter()
            .any(|(_, cases)| cases.contains(&case.as_str()))
    }) {
        return Err(io::Error::other(format!(
            "{case} is not a buffer-only compute case of these groups"
        )));
    }

    let journal = Journal::open(&suite.folder.join("results.jsonl"))?;
    let batches: Vec<_> = groups
        .iter()
        .flat_map(|(_, cases)| deal(arguments, cases, &journal))
        .collect();
    let batches = Mutex::new(batches.into_iter());
    let journal = Mutex::new(journal);
    let next = || batches.lock().unwrap().next();
    let work = |job| {
        std::iter::from_fn(next).try_for_each(|(config, cases)| {
            suite.run(job, config, cases, |case, outcome, detail| {
                journal
                    .lock()
                    .unwrap()
                    .record(case, config, outcome, detail)
            })
        })
    };
    std::thread::scope(|scope| {
        let jobs: Vec<_> = (0..arguments.jobs.get())
            .map(|job| scope.spawn(move || work(job)))
            .collect();
        jobs.into_iter()
            .try_for_each(|job| job.join().unwrap())
            .map_err(at(&arguments.deqp_vk))
    })?;
    print_table(&groups, &journal.lock().unwrap())
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("shc-deqp: error: {error}");
            ExitCode::FAILURE
        }
    }
}
