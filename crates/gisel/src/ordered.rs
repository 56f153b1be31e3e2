//! Work on several threads, with results in order and bounded memory.
//!
//! rayon's `par_bridge` loses the order, and collecting its results would hold a whole file in memory.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// How many results, for each thread, may wait for an earlier one.
const WAITING_PER_THREAD: usize = 32;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Queue<R, E> {
    waiting: BTreeMap<usize, R>,
    /// The number of the first result that is not yet consumed.
    next: usize,
    stopped: bool,
    error: Option<E>,
}

struct Shared<R, E> {
    queue: Mutex<Queue<R, E>>,
    progress: Condvar,
}

/// Stops the other threads if this one panics, as they would wait for its result for ever.
struct StopOnPanic<'a, R, E>(&'a Shared<R, E>);

impl<R, E> Drop for StopOnPanic<'_, R, E> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.queue).stopped = true;
            self.0.progress.notify_all();
        }
    }
}

/// Passes each of `items` through a worker, of which each thread has one, and then to `consume`, in
/// order, until that fails.
///
/// The threads take turns to read items and to consume results, so none is set aside for either.
pub(crate) fn map<T, R: Send, E: Send, W: FnMut(T) -> R>(
    threads: usize,
    items: impl Iterator<Item = T> + Send,
    make_worker: impl Fn() -> W + Sync,
    consume: impl FnMut(R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (items, consume) = (Mutex::new(items.fuse().enumerate()), Mutex::new(consume));
    let queue = Queue { waiting: BTreeMap::new(), next: 0, stopped: false, error: None };
    let shared = Shared { queue: Mutex::new(queue), progress: Condvar::new() };
    let work = || {
        let _guard = StopOnPanic(&shared);
        let mut worker = None;
        loop {
            let Some((number, item)) = lock(&items).next() else { return };
            let result = worker.get_or_insert_with(&make_worker)(item);
            let mut queue = lock(&shared.queue);
            queue.waiting.insert(number, result);
            // While one thread consumes a result, `next` names it and the others find nothing.
            while !queue.stopped
                && let next = queue.next
                && let Some(result) = queue.waiting.remove(&next)
            {
                drop(queue);
                let consumed = lock(&consume)(result);
                queue = lock(&shared.queue);
                queue.next += 1;
                queue.stopped |= consumed.is_err();
                queue.error = consumed.err();
                shared.progress.notify_all();
            }
            let full = |queue: &mut Queue<R, E>| {
                !queue.stopped && queue.waiting.len() > threads * WAITING_PER_THREAD
            };
            if shared.progress.wait_while(queue, full).map_or(true, |queue| queue.stopped) {
                return;
            }
        }
    };
    thread::scope(|scope| {
        // With fewer threads than were asked for, the work still gets done.
        (1..threads)
            .map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
            .for_each(drop);
        work();
    });
    lock(&shared.queue).error.take().map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_and_stop_at_the_first_error() {
        for threads in [1, 2, 7] {
            let mut seen = Vec::new();
            let uneven = |item: usize| {
                (0..item % 5).for_each(|_| thread::yield_now());
                item
            };
            let consume = |item| {
                seen.push(item);
                if item >= 900 { Err(item) } else { Ok(()) }
            };
            assert_eq!(map(threads, 0..2000, || uneven, consume), Err(900));
            assert!(seen.into_iter().eq(0..=900));
        }
    }

    #[test]
    fn a_panic_in_one_thread_ends_the_others() {
        let worker = |item: usize| assert_ne!(item, 3, "a hook went wrong");
        let run = || map(3, 0.., || worker, |()| Ok::<(), ()>(()));
        assert!(std::panic::catch_unwind(run).is_err());
    }
}
