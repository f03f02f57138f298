//! Runs cases of `deqp-vk` on shc's driver, and prints a table of the outcomes.

mod cases;
mod journal;
mod suite;

use cases::Stages;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use journal::{Journal, Outcome};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use suite::Suite;

const CONFIGS: &str = "gfx900-64,gfx942-64,gfx1010-32,gfx1010-64,gfx1030-32,gfx1030-64,gfx1100-32,gfx1100-64,gfx1200-32,gfx1200-64";

/// A case that is not supported or is refused here goes on to another configuration. Graphics cases
/// are not dealt to it at all.
const WITHOUT_IMAGES: &str = "gfx942-64";

/// Runs cases of Khronos's deqp-vk on shc's driver, and prints a table of the outcomes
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
    /// The shaders whose cases are run
    #[arg(long, default_value = "compute")]
    stages: Stages,
    /// Rows of the table, all by default. A name such as `image` stands for the rows below it
    #[arg(long, value_delimiter = ',')]
    groups: Vec<String>,
    /// Takes only the cases that have one of these words in their names
    #[arg(long, value_delimiter = ',')]
    words: Vec<String>,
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

/// The cases to run in each configuration.
type Hands<'a> = BTreeMap<&'a str, Vec<&'a str>>;

fn sample<'a>(arguments: &Arguments, cases: &'a [&'a str]) -> &'a [&'a str] {
    let count = (cases.len() as f64 * arguments.percent / 100.0).ceil() as usize;
    &cases[..count.min(cases.len())]
}

/// Adds what is still to run of a group's cases.
fn deal<'a>(arguments: &'a Arguments, cases: &[&'a str], journal: &Journal, hands: &mut Hands<'a>) {
    let configs = arguments.configs.iter().map(String::as_str);
    for (&case, dealt) in cases.iter().zip(configs.clone().cycle()) {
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
}

/// Adds the cases that have run only on the chip without images, and got no verdict there.
fn deal_again<'a>(
    arguments: &'a Arguments,
    cases: &[&'a str],
    journal: &Journal,
    hands: &mut Hands<'a>,
) {
    let is_open = |case: &str| {
        let mut runs = journal.runs(case).peekable();
        runs.peek().is_some()
            && runs.all(|(config, outcome, _)| config == WITHOUT_IMAGES && outcome < Outcome::Pass)
    };
    let others = arguments.configs.iter().filter(|it| *it != WITHOUT_IMAGES);
    for (&case, config) in cases
        .iter()
        .filter(|case| is_open(case))
        .zip(others.cycle())
    {
        hands.entry(config).or_default().push(case);
    }
}

/// Each job takes one configuration's cases at a time.
fn play(suite: &Suite, jobs: usize, hands: Hands, journal: &mut Journal) -> io::Result<()> {
    let hands = Mutex::new(hands.into_iter());
    let journal = Mutex::new(journal);
    let next = || hands.lock().unwrap().next();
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
        let jobs: Vec<_> = (0..jobs)
            .map(|job| scope.spawn(move || work(job)))
            .collect();
        jobs.into_iter().try_for_each(|job| job.join().unwrap())
    })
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
        "| Group | Pass | Not supported | Fail | Refused | Not run |\n|---|--:|--:|--:|--:|--:|"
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
            Outcome::Refused,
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

/// Exits as for any bad usage if a group is not known.
fn rows(arguments: &Arguments) -> Vec<&'static str> {
    if arguments.groups.is_empty() {
        return arguments.stages.groups().to_vec();
    }
    let refuse = |cause| {
        Arguments::command()
            .error(ErrorKind::InvalidValue, cause)
            .exit()
    };
    let named = |name: &String| arguments.stages.groups_named(name).unwrap_or_else(refuse);
    arguments.groups.iter().flat_map(named).collect()
}

fn run(arguments: &Arguments) -> io::Result<bool> {
    let names = rows(arguments);
    let suite = prepare(arguments)?;
    let words = &arguments.words;
    let is_wanted =
        |case: &&str| words.is_empty() || words.iter().any(|word| cases::has_word(case, word));
    let lists = names.iter().map(|group| suite.list(group));
    let lists: Vec<_> = lists
        .collect::<io::Result<_>>()
        .map_err(at(&arguments.deqp_vk))?;
    let mut groups = Vec::new();
    for (&group, list) in names.iter().zip(&lists) {
        let mut cases: Vec<_> = list
            .lines()
            .filter(|case| arguments.stages.group_of(case) == Some(group))
            .filter(is_wanted)
            .collect();
        cases::shuffle(&mut cases, arguments.seed);
        groups.push((group, cases));
    }
    if let Some(case) = arguments.case.iter().find(|case| {
        !groups
            .iter()
            .any(|(_, cases)| cases.contains(&case.as_str()))
    }) {
        return Err(io::Error::other(format!(
            "{case} is not a case of these stages and groups"
        )));
    }

    let mut journal = Journal::open(&suite.folder.join("results.jsonl"))?;
    for dealer in [deal, deal_again] {
        let mut hands = Hands::new();
        for (_, cases) in &groups {
            dealer(arguments, sample(arguments, cases), &journal, &mut hands);
        }
        play(&suite, arguments.jobs.get(), hands, &mut journal).map_err(at(&arguments.deqp_vk))?;
    }
    print_table(&groups, &journal)
}

fn main() -> ExitCode {
    let mut arguments = Arguments::parse();
    if arguments.stages == Stages::Graphics {
        arguments.configs.retain(|config| config != WITHOUT_IMAGES);
    }
    match run(&arguments) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("shc-deqp: error: {error}");
            ExitCode::FAILURE
        }
    }
}
