//! `shc compare`: what changed between two runs, in total and for the shaders that changed most.

mod results;

use crate::colour::{BAD, GOOD, TITLE, paint};
use crate::io::{self, Failure, Outcome};
use results::{METRICS, Results, Subject};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// What `shc`, `shc run` or `shc profile` printed with `--json` before a change, or a capture;
    /// `-` is standard input
    before: PathBuf,
    /// The same after it
    after: PathBuf,
    /// Name at most this many shaders in each list
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
}

/// One figure of one subject, before and after.
#[derive(Clone, Copy)]
struct Change<'a> {
    subject: &'a Subject,
    name: Option<&'a str>,
    figures: [u64; 2],
}

impl Change<'_> {
    /// The larger figure over the smaller, and then their difference.
    fn size(&self) -> (f64, u64) {
        let [before, after] = self.figures;
        (
            before.max(after) as f64 / before.min(after) as f64,
            before.abs_diff(after),
        )
    }
}

/// One metric of all subjects that have it in both runs.
struct Row<'a> {
    metric: &'static str,
    totals: [u128; 2],
    /// Both start with the largest change.
    helped: Vec<Change<'a>>,
    hurt: Vec<Change<'a>>,
}

impl<'a> Row<'a> {
    fn new(index: usize, [before, after]: &'a [Results; 2]) -> Self {
        let changes = before.iter().filter_map(|(subject, old)| {
            let new = after.get(subject).filter(|new| old.passed && new.passed)?;
            Some(Change {
                subject,
                name: new.name.as_deref().or(old.name.as_deref()),
                figures: [old.metrics[index]?, new.metrics[index]?],
            })
        });
        let mut changes: Vec<_> = changes.collect();
        let metric = METRICS[index];
        let totals = totals(changes.iter());
        changes.retain(|change| change.figures[0] != change.figures[1]);
        changes.sort_by(|a, b| {
            b.size()
                .partial_cmp(&a.size())
                .expect("figures that differ are not both zero")
        });
        let more_is_better = metric == "waves";
        let (helped, hurt) = changes
            .iter()
            .partition(|change| (change.figures[1] > change.figures[0]) == more_is_better);
        Self {
            metric,
            totals,
            helped,
            hurt,
        }
    }

    fn title(&self) -> &str {
        if self.metric == "cycles" {
            "cycles (model)"
        } else {
            self.metric
        }
    }

    fn line(&self) -> String {
        let [before, after] = self.totals;
        let count = |changes: &[Change], style| match changes.len() {
            0 => format!("{:>8}", 0),
            count => paint(style, format!("{count:8}")),
        };
        let helped = count(&self.helped, GOOD);
        let hurt = count(&self.hurt, BAD);
        let [all, affected] =
            [self.totals, totals(self.helped.iter().chain(&self.hurt))].map(percentage);
        format!(
            "{:14} {before:12} {after:12} {all:>9}{helped}{hurt} {affected:>12}\n",
            self.title()
        )
    }
}

fn totals<'a>(changes: impl Iterator<Item = &'a Change<'a>> + Clone) -> [u128; 2] {
    [0, 1].map(|side| {
        changes
            .clone()
            .map(|change| u128::from(change.figures[side]))
            .sum()
    })
}

fn percentage([before, after]: [u128; 2]) -> String {
    match before {
        _ if before == after => "0%".into(),
        0 => "from 0".into(),
        _ => format!(
            "{:+.2}%",
            100.0 * (after as f64 - before as f64) / before as f64
        ),
    }
}

/// Nothing, if there are no entries.
fn list(title: String, entries: Vec<String>, top: usize) -> String {
    let shown: String = entries
        .iter()
        .take(top)
        .map(|entry| format!("  {entry}\n"))
        .collect();
    match entries.len() {
        0 => String::new(),
        count if count > top && top > 0 => {
            format!("\n{title} ({count}):\n{shown}  and {} more\n", count - top)
        }
        count => format!("\n{title} ({count}):\n{shown}"),
    }
}

/// The subjects that are in no total, by the reason.
fn left_out([before, after]: &[Results; 2], top: usize) -> String {
    let reasons = [
        ([Some(true), Some(false)], paint(BAD, "No longer passing")),
        ([Some(false), Some(true)], paint(GOOD, "Now passing")),
        (
            [Some(false), Some(false)],
            "Failed or skipped in both".into(),
        ),
        ([Some(true), None], paint(BAD, "Only before")),
        ([None, Some(true)], "Only after".into()),
        ([Some(false), None], "Only before, and not passing".into()),
        (
            [None, Some(false)],
            paint(BAD, "Only after, and not passing"),
        ),
    ];
    let subjects = before
        .keys()
        .chain(after.keys().filter(|subject| !before.contains_key(subject)));
    let state = |subject| [before, after].map(|run| run.get(subject).map(|figures| figures.passed));
    let named = |wanted| {
        subjects
            .clone()
            .filter(|&it| state(it) == wanted)
            .map(Subject::to_string)
            .collect()
    };
    reasons
        .into_iter()
        .map(|(wanted, title)| list(title, named(wanted), top))
        .collect()
}

/// The pipelines whose executed figures are sums over different work.
fn called_unequally([before, after]: &[Results; 2], top: usize) -> String {
    let entries = before.iter().filter_map(|(subject, old)| {
        let (old, new) = old.calls.zip(after.get(subject)?.calls)?;
        (old != new).then(|| format!("{old:9} -> {new:<9} {subject}"))
    });
    let title = "Called another number of times, so that the cycles are of other work";
    list(paint(BAD, title), entries.collect(), top)
}

pub fn run(args: Args) -> Outcome {
    if args.before == *"-" && args.after == *"-" {
        return Err(Failure::Usage(
            "only one of the two can be standard input".into(),
        ));
    }
    let mut runs = [results::read(&args.before)?, results::read(&args.after)?];
    let examples = runs.each_ref().map(|run| {
        run.keys()
            .next()
            .map(Subject::to_string)
            .unwrap_or_default()
    });
    let notes = results::align(&mut runs);
    let pairs: Vec<_> = runs[0]
        .iter()
        .filter_map(|(subject, old)| Some((old, runs[1].get(subject)?)))
        .collect();
    if pairs.is_empty() {
        let [old, new] = examples;
        let other = io::name(&args.before);
        let cause = format!(
            "no shader or script here is also in {other}; this starts with {new}, and that with {old}"
        );
        return Err(Failure::of_file(&args.after, cause));
    }

    let compared = pairs
        .iter()
        .filter(|(old, new)| old.passed && new.passed)
        .count();
    let mut report = [format!("{compared} compared")]
        .into_iter()
        .chain(notes)
        .collect::<Vec<_>>()
        .join(", ")
        + "\n\n";
    let heads = format!(
        "{:>27}{:>13}{:>10}{:>8}{:>8}{:>13}",
        "before", "after", "change", "helped", "hurt", "in affected"
    );
    report += &(paint(TITLE, heads) + "\n");
    let rows: Vec<_> = (0..METRICS.len())
        .map(|index| Row::new(index, &runs))
        .collect();
    report.extend(
        rows.iter()
            .filter(|row| row.totals != [0, 0])
            .map(Row::line),
    );
    let entry = |&Change {
                     subject,
                     name,
                     figures: [before, after],
                 }: &Change| {
        let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
        format!(
            "{:>9} {before:9} -> {after:<9} {subject}{name}",
            percentage([before.into(), after.into()])
        )
    };
    for row in rows.iter().filter(|_| args.top > 0) {
        for (changes, verb, style) in [(&row.hurt, "hurt", BAD), (&row.helped, "helped", GOOD)] {
            let title = paint(style, format!("{} {verb}", row.title()));
            report += &list(title, changes.iter().map(entry).collect(), args.top);
        }
    }
    io::print(report + &called_unequally(&runs, args.top) + &left_out(&runs, args.top))
}
