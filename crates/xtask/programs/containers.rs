//! Instantiates a good part of the standard library, to have Rust code to measure passes on.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::fmt::{Debug, Write};

pub fn digest<T: Ord + Clone + Debug>(mut items: Vec<T>, gone: &T) -> String {
    let mut counts = BTreeMap::<T, Vec<usize>>::new();
    for (at, item) in items.iter().enumerate() {
        counts.entry(item.clone()).or_default().push(at);
    }
    counts.remove(gone);
    let (mut queue, mut heap) = (VecDeque::new(), BinaryHeap::from(items.clone()));
    while let Some(item) = heap.pop() {
        if queue.len() % 3 == 0 { queue.push_front(item) } else { queue.push_back(item) }
    }
    queue.retain(|item| item != gone);
    queue.make_contiguous().sort_unstable();
    items.sort();
    items.dedup();
    let distinct: BTreeSet<T> = items.into_iter().collect();
    let mut text = String::new();
    for (item, places) in counts.range(gone..).filter(|(item, _)| distinct.contains(item)) {
        let _ = writeln!(text, "{item:?} {places:?} {:?}", queue.binary_search(item));
    }
    text
}

#[no_mangle]
pub fn of_words(text: &str) -> String {
    digest(text.split_whitespace().map(str::to_lowercase).collect(), &text.replace("a", "b"))
}

#[no_mangle]
pub fn of_numbers(text: &str) -> String {
    digest(text.split(',').filter_map(|number| number.trim().parse::<i64>().ok()).collect(), &7)
}

#[no_mangle]
pub fn of_pairs(text: &str) -> String {
    digest(text.char_indices().map(|(at, letter)| (letter, at as u16)).collect(), &('x', 1))
}

#[no_mangle]
pub fn of_lines(text: &str) -> String {
    digest(text.lines().map(|line| line.split_once('=').map(|it| it.1.as_bytes())).collect(), &None)
}
