//! Collections, formatting, threads and caught panics, for compiling with the standard library.

use std::cell::Cell;
use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};
use std::fmt::Write;
use std::sync::{Arc, Mutex, mpsc};
use std::{cmp::Reverse, panic, thread};

thread_local!(static DROPPED: Cell<u32> = const { Cell::new(0) });

struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        DROPPED.set(DROPPED.get() * 3 + self.0);
    }
}

fn numbers(seed: u64) -> impl Iterator<Item = u64> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1));
    std::iter::successors(Some(seed), next).map(|state| state >> 33)
}

#[inline(never)]
fn descend(depth: u32, list: &[u32]) -> u32 {
    let (_guard, text) = (Guard(depth), format!("{depth:>4}"));
    if depth == 0 { list[text.len()] } else { descend(depth - 1, list) + text.len() as u32 }
}

fn words(seed: u64) -> String {
    let mut counts = HashMap::<String, usize>::new();
    for number in numbers(seed).take(200_000) {
        *counts.entry(format!("{:x}", number % 20_000)).or_default() += 1;
    }
    let sorted: BTreeMap<_, _> = counts.into_iter().collect();
    let mut text = String::new();
    for (word, count) in &sorted {
        write!(text, "{word:?}={:.3e} ", *count as f64 / 7.0).unwrap();
    }
    let parsed = text.split(['=', ' ']).filter_map(|it| it.parse::<f64>().ok());
    format!("{} words, {:.2}, {}", sorted.len(), parsed.sum::<f64>(), &text[..40])
}

fn distances(seed: u64) -> u128 {
    const NODES: usize = 100_000;
    let mut random = numbers(seed);
    let mut edge = |_| random.next().map(|it| (it as usize % NODES, it >> 20)).unwrap();
    let graph: Vec<[(usize, u64); 4]> = (0..NODES).map(|_| std::array::from_fn(&mut edge)).collect();
    let (mut best, mut heap) = (vec![u64::MAX; NODES], BinaryHeap::from([Reverse((0, 0))]));
    while let Some(Reverse((distance, node))) = heap.pop() {
        if distance < best[node] {
            best[node] = distance;
            heap.extend(graph[node].iter().map(|&(to, step)| Reverse((distance + step, to))));
        }
    }
    best.into_iter().map(u128::from).sum::<u128>() / 1_000_003
}

fn sorted(seed: u64) -> Vec<u64> {
    let mut all: Vec<_> = numbers(seed).take(600_000).collect();
    all.sort_by_key(|it| it % 1000);
    let mut window: VecDeque<_> = all.iter().copied().step_by(1000).collect();
    window.rotate_left(77);
    all.sort_unstable();
    window.into_iter().take(2).chain([all[300_000]]).collect()
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    let error = panic::catch_unwind(|| descend(5, &[1, 2, 3])).unwrap_err();
    println!("{:?}, {}", error.downcast_ref::<String>(), DROPPED.get());
    let failed = thread::spawn(|| descend(2, &[])).join();
    println!("{} {} {}", failed.is_err(), descend(3, &[9; 5]), DROPPED.get());

    let (total, (sender, receiver)) = (Arc::new(Mutex::new(0)), mpsc::channel());
    for seed in 1..=3 {
        let (total, sender) = (Arc::clone(&total), sender.clone());
        let work = move || {
            *total.lock().unwrap() += distances(seed);
            sender.send((words(seed), sorted(seed))).unwrap();
        };
        thread::spawn(work).join().unwrap();
    }
    drop(sender);
    receiver.iter().for_each(|result| println!("{result:?}"));
    println!("{total:#?}");
}
