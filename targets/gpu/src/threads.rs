//! Independent jobs on several threads: workgroups, batches, tiles and fragment waves.

use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use shc_sim::Fault;

/// Waves run this many instructions before threads are started for the rest, which would cost a
/// small launch more than they save.
pub const INSTRUCTIONS_ALONE: u64 = 10_000;

/// The threads that an option asks for: 0 means one for each core.
pub fn thread_count(asked: usize) -> usize {
    // The answer comes from files, which take as long to read as a small draw does.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    if asked == 0 { *CORES } else { asked }
}

/// The numbers of the jobs that fall to one thread. Each is the lowest that no thread has taken.
pub struct Jobs<'a> {
    next: &'a AtomicU64,
    end: u64,
    latest: u64,
}

impl Iterator for Jobs<'_> {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        let take = |number| (number < self.end).then(|| number + 1);
        self.latest = self.next.try_update(Relaxed, Relaxed, take).ok()?;
        Some(self.latest)
    }
}

/// Runs `work` on up to so many threads, of which the caller's is one, and gives what each returns.
///
/// No job is taken after a fault. Every earlier one has been, so the fault of the lowest job is the
/// same on any number of threads.
pub fn share_out<R: Send>(
    numbers: Range<u64>,
    threads: usize,
    work: impl Fn(&mut Jobs) -> Result<R, Fault> + Sync,
) -> Result<Vec<R>, Fault> {
    if numbers.is_empty() {
        return Ok(Vec::new());
    }
    let next = AtomicU64::new(numbers.start);
    let take_part = || {
        let mut jobs = Jobs {
            next: &next,
            end: numbers.end,
            latest: numbers.start,
        };
        let outcome = work(&mut jobs);
        if outcome.is_err() {
            next.store(numbers.end, Relaxed);
        }
        (jobs.latest, outcome)
    };
    let threads = (numbers.end - numbers.start).min(thread_count(threads) as u64);
    let mut outcomes = thread::scope(|scope| {
        // If a thread cannot be had, the others take its share.
        let others: Vec<_> = (1..threads)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, take_part).ok())
            .collect();
        let mut outcomes = vec![take_part()];
        for other in others {
            outcomes.push(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        outcomes
    });
    outcomes.sort_by_key(|&(latest, _)| latest);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

/// Does `job` for each item. The results have the items' order.
pub fn map_on_threads<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    job: impl Fn(&T) -> Result<R, Fault> + Sync,
) -> Result<Vec<R>, Fault> {
    let shares = share_out(0..items.len() as u64, threads, |jobs| {
        jobs.map(|number| Ok((number, job(&items[number as usize])?)))
            .collect()
    })?;
    Ok(in_order(shares).collect())
}

/// Merges the numbered results of several threads.
pub fn in_order<R>(shares: Vec<Vec<(u64, R)>>) -> impl Iterator<Item = R> {
    let mut all: Vec<_> = shares.into_iter().flatten().collect();
    all.sort_by_key(|&(number, _)| number);
    all.into_iter().map(|(_, result)| result)
}
