//! Independent jobs on several threads.

use std::panic::resume_unwind;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use shc_sim::Fault;

/// Does `job` for each item, on up to so many threads, or with 0 on one for each core. The results
/// have the items' order, and the fault is that of the first item that has one.
pub fn map_on_threads<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    job: impl Fn(&T) -> Result<R, Fault> + Sync,
) -> Result<Vec<R>, Fault> {
    if threads == 1 || items.len() <= 1 {
        return items.iter().map(job).collect();
    }
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let threads = if threads == 0 { cores() } else { threads };
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        while let number = next.fetch_add(1, Relaxed)
            && let Some(item) = items.get(number)
        {
            let result = job(item);
            if result.is_err() {
                // Every earlier item has been taken, and no later one need be.
                next.store(items.len(), Relaxed);
            }
            done.push((number, result));
        }
        done
    };
    let mut done = thread::scope(|scope| {
        // The caller's thread is one. If another cannot be had, the rest take its share.
        let others: Vec<_> = (1..threads.min(items.len()))
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        let mut done = work();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|&(number, _)| number);
    done.into_iter().map(|(_, result)| result).collect()
}
