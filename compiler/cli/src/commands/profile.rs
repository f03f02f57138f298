//! `shc profile`: where the modelled cycles of a captured application went.

use crate::colour::{TITLE, paint};
use crate::io::{self, Failure, Outcome};
use crate::stored::{Captured, printable};
use serde_json::{Value, json};
use shc::Config;
use shc_corpus::Id;
use shc_corpus::capture::{Capture, Made, StageWork};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The digits of a hash that the table shows, which `--pipeline` takes.
const SHOWN_DIGITS: usize = 8;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A folder that the driver wrote for SHC_CAPTURE, or one file of its `runs`
    capture: PathBuf,
    /// Take only the runs on this chip
    #[arg(long, value_name = "TARGET")]
    target: Option<shc::Target>,
    /// Take only the runs with this default wave size
    #[arg(long, value_name = "LANES")]
    wave: Option<u32>,
    /// List at most this many pipelines [default: 20, and all with --json]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Print one JSON object for each stage, as `shc compare` takes them
    #[arg(long)]
    json: bool,
}

/// One pipeline in one configuration.
struct Row<'a> {
    id: Id,
    made: &'a Made,
}

impl Row<'_> {
    fn sum(&self, figure: fn(&StageWork) -> u64) -> u128 {
        let stages = self.made.stages.iter();
        stages.map(|(_, work)| u128::from(figure(work))).sum()
    }

    fn cycles(&self) -> u128 {
        self.sum(|work| work.cycles)
    }

    fn name(&self, from: &Captured) -> Option<String> {
        let recipe = from.capture.recipe(self.id).ok();
        from.history.name(self.id, recipe.as_ref()).map(printable)
    }

    fn objects(&self, from: &Captured) -> Vec<Value> {
        let name = self.name(from);
        let numbered = self.made.stages.iter().zip(1..);
        Vec::from_iter(numbered.map(|((code, work), number): (_, usize)| {
            let mut object = json!({
                "path": io::name(&from.capture.path_of(self.id)),
                "shader": number,
                "pipeline": self.id,
                "name": name,
                "stage": code.stage,
                "target": self.made.config.target.name(),
                "wave_size": code.wave_size,
                "calls": self.made.calls,
                "invocations": work.invocations,
                "executed": work.executed,
                "cycles": work.cycles,
            });
            for (key, &figure) in &code.statistics {
                object[key] = figure.into();
            }
            object
        }))
    }
}

/// The pipelines of each configuration, from the one with the most cycles.
fn rankings(from: &Captured) -> Vec<(Config, Vec<Row<'_>>)> {
    let mut rankings = Vec::<(Config, Vec<Row>)>::new();
    for id in from.history.pipelines() {
        for made in from.history.made(id) {
            let row = Row { id, made };
            match rankings.iter_mut().find(|it| it.0 == made.config) {
                Some((_, rows)) => rows.push(row),
                None => rankings.push((made.config, vec![row])),
            }
        }
    }
    for (_, rows) in &mut rankings {
        rows.sort_by_key(|row| Reverse(row.cycles()));
    }
    rankings.sort_by_key(|(config, _)| config.to_string());
    rankings
}

fn table(from: &Captured, config: Config, rows: &[Row], top: usize) -> String {
    let used = Vec::from_iter(rows.iter().filter(|row| row.made.calls > 0));
    let total: u128 = used.iter().map(|row| row.cycles()).sum();
    let calls: u64 = used.iter().map(|row| row.made.calls).sum();
    let share = |cycles: u128| format!("{:.1}%", 100.0 * cycles as f64 / total.max(1) as f64);
    let mut text = format!(
        "{config}: {total} cycles in the timing model, from {calls} draws and dispatches with {} of {} pipelines\n",
        used.len(),
        rows.len()
    );
    if used.is_empty() {
        return text;
    }
    let heads = format!(
        "{:>6} {:>12} {:>12} {:>7}  {:SHOWN_DIGITS$}  {:9} {:>6} {:>5}  name",
        "share", "cycles", "executed", "calls", "pipeline", "most in", "vgprs", "waves"
    );
    text += &format!("\n{}\n", paint(TITLE, heads));
    let (shown, others) = used.split_at(top.min(used.len()));
    for row in shown {
        let Some((code, _)) = row.made.stages.iter().max_by_key(|(_, work)| work.cycles) else {
            continue;
        };
        let figure = |key| code.statistics.get(key).copied().unwrap_or_default();
        let line = format!(
            "{:>6} {:12} {:12} {:7}  {}  {:9} {:6} {:5}  {}",
            share(row.cycles()),
            row.cycles(),
            row.sum(|work| work.executed),
            row.made.calls,
            &row.id.to_string()[..SHOWN_DIGITS],
            printable(code.stage.clone()),
            figure("vgprs"),
            figure("waves"),
            row.name(from).unwrap_or_default()
        );
        text += &format!("{}\n", line.trim_end());
    }
    if !others.is_empty() {
        let cycles = others.iter().map(|row| row.cycles()).sum();
        text += &format!(
            "{:>6} {cycles:12} in {} more\n",
            share(cycles),
            others.len()
        );
    }
    text
}

fn open(path: &Path) -> Outcome<Captured> {
    if Capture::is_at(path) {
        return Captured::open(path, None);
    }
    path.metadata().map_err(|it| Failure::of_file(path, it))?;
    let is_run = path.extension().is_some_and(|it| it == "jsonl");
    let folder = Capture::around(path).filter(|_| is_run).ok_or_else(|| {
        Failure::of_file(
            path,
            "this is not a capture; the driver writes one with SHC_CAPTURE=DIR",
        )
    })?;
    Captured::open(&folder, Some(path))
}

/// What `--json` prints of a capture.
pub fn objects(path: &Path) -> Outcome<Vec<Value>> {
    let from = open(path)?;
    let rows = rankings(&from).into_iter().flat_map(|(_, rows)| rows);
    Ok(rows.flat_map(|row| row.objects(&from)).collect())
}

pub fn run(args: Args) -> Outcome {
    let from = open(&args.capture)?;
    let mut rankings = rankings(&from);
    rankings.retain(|(config, _)| {
        args.target.is_none_or(|target| target == config.target)
            && args.wave.is_none_or(|wave| wave == config.wave_size)
    });
    if rankings.is_empty() {
        let cause = match (args.target, args.wave) {
            (None, None) => "no run of this capture created a pipeline",
            _ => "this capture has no run in that configuration",
        };
        return Err(Failure::of_file(&args.capture, cause));
    }
    if args.json {
        let rows = rankings.iter().map(|(_, rows)| rows.iter());
        let rows = rows.flat_map(|rows| rows.take(args.top.unwrap_or(usize::MAX)));
        let mut objects = rows.flat_map(|row| row.objects(&from));
        return objects.try_for_each(|object| io::print(format!("{object}\n")));
    }
    let top = args.top.unwrap_or(20);
    let tables = (rankings.iter()).map(|(config, rows)| table(&from, *config, rows, top));
    io::print(Vec::from_iter(tables).join("\n"))
}
