//! Many inputs: finding them in folders, and working through them on all cores with the results in
//! order.

use crate::io::{Failure, Outcome};
use indicatif::{ProgressBar, ProgressFinish};
use rayon::iter::{ParallelBridge, ParallelIterator};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[derive(clap::Args)]
#[group(skip)]
pub struct Batch {
    /// Work on this many inputs at once [default: one for each core]
    #[arg(short, long, value_name = "N", help_heading = "Many inputs")]
    jobs: Option<NonZeroUsize>,
    /// Take only the Ith of every N inputs, counting from 1
    #[arg(long, value_name = "I/N", help_heading = "Many inputs")]
    shard: Option<Shard>,
}

#[derive(Clone, Copy)]
struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text
            .split_once('/')
            .and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let valid = parts.filter(|&(number, count)| (1..=count).contains(&number));
        valid
            .map(|(number, count)| Self { number, count })
            .ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// Whether it was found in a folder, rather than named.
    pub found: bool,
}

/// The files among these paths. A folder stands for its files with these extensions, in order of
/// name.
pub fn find(paths: &[PathBuf], extensions: &[&str]) -> Outcome<Vec<Input>> {
    find_also(paths, extensions, |_| false)
}

/// As [`find`], but a folder also stands for the files that `is_wanted` picks.
pub fn find_also(
    paths: &[PathBuf],
    extensions: &[&str],
    is_wanted: impl Fn(&Path) -> bool,
) -> Outcome<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        if !path.is_dir() {
            inputs.push(Input {
                path: path.clone(),
                found: false,
            });
            continue;
        }
        let before = inputs.len();
        for entry in walkdir::WalkDir::new(path)
            .follow_links(true)
            .sort_by_file_name()
        {
            let entry = entry.map_err(|error| Failure::of_file(path, error))?;
            let own = entry.path().extension().unwrap_or_default();
            let is_listed = extensions.iter().any(|it| own.eq_ignore_ascii_case(it));
            if entry.file_type().is_file() && (is_listed || is_wanted(entry.path())) {
                inputs.push(Input {
                    path: entry.into_path(),
                    found: true,
                });
            }
        }
        if inputs.len() == before {
            return Err(Failure::of_file(
                path,
                format!("this folder holds no .{} file", extensions.join(" or .")),
            ));
        }
    }
    Ok(inputs)
}

impl Batch {
    /// What [`find`] gives for this shard.
    pub fn find(&self, paths: &[PathBuf], extensions: &[&str]) -> Outcome<Vec<Input>> {
        Ok(self.of_this_shard(find(paths, extensions)?))
    }

    pub fn of_this_shard<T>(&self, all: Vec<T>) -> Vec<T> {
        let Shard { number, count } = self.shard.unwrap_or(Shard {
            number: 1,
            count: 1,
        });
        all.into_iter().skip(number - 1).step_by(count).collect()
    }

    /// Calls `work` with each input and its index, on threads that each keep a state, and `report`
    /// with the results in order. It stops at the first error of `report`.
    pub fn run<Input: Sync, State: Default, Done: Send>(
        &self,
        inputs: &[Input],
        work: impl Fn(&mut State, usize, &Input) -> Done + Sync,
        mut report: impl FnMut(&Input, Done) -> Outcome,
    ) -> Outcome {
        // Starting threads would cost more than compiling a small shader does.
        if let [only] = inputs {
            return report(only, work(&mut State::default(), 0, only));
        }
        let threads = self.jobs.map_or(0, |jobs| inputs.len().min(jobs.into()));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            pool.map_err(|error| Failure::Input(format!("error: cannot start threads: {error}")))?;
        let progress = ProgressBar::new(inputs.len() as u64).with_finish(ProgressFinish::AndClear);
        // The workers wait for a slow reader, so that results do not pile up.
        let (sender, receiver) = std::sync::mpsc::sync_channel(pool.current_num_threads());
        pool.in_place_scope(|scope| {
            // Sending fails once the receiver has given up, which stops the workers too.
            scope.spawn(|_| {
                let sender = sender;
                let numbered = inputs.iter().enumerate().par_bridge();
                numbered.try_for_each_init(State::default, |state, (index, input)| {
                    sender.send((index, work(state, index, input))).ok()
                });
            });
            let mut finished = BTreeMap::new();
            let mut next = 0;
            for (index, done) in receiver {
                finished.insert(index, done);
                progress.inc(1);
                while let Some(done) = finished.remove(&next) {
                    progress.suspend(|| report(&inputs[next], done))?;
                    next += 1;
                }
            }
            Ok(())
        })
    }
}

thread_local! {
    /// Set while guarded work runs.
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// From now on a panic inside [`guarded`] is not printed.
pub fn record_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        LAST_PANIC.with_borrow_mut(|last| {
            last.as_mut()
                .map_or_else(|| print(panic), |last| *last = panic.to_string())
        })
    }));
}

/// Turns a panic into a failure of one input, so that the others go on.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, shc::Diagnostic> {
    let outer = LAST_PANIC.replace(Some(String::new()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let message = LAST_PANIC.replace(outer).unwrap_or_default();
    outcome.map_err(|_| {
        shc::Diagnostic::new(format!("a bug in shc: {}", message.replacen('\n', " ", 1)))
    })
}
