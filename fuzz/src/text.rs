//! Changes to source text that mostly leave its tokens and brackets whole, and so get past a lexer.

use fastrand::Rng;
use std::ops::Range;

const NUMBERS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "7",
    "8",
    "16",
    "31",
    "32",
    "33",
    "63",
    "64",
    "65",
    "127",
    "128",
    "255",
    "256",
    "257",
    "4095",
    "4096",
    "65535",
    "65536",
    "1048575",
    "2147483647",
    "2147483648",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
    "-1",
    "-2",
    "-2048",
    "-2147483648",
    "-9223372036854775808",
];

/// The places of names, each with its sigil.
fn words(text: &str) -> Vec<Range<usize>> {
    runs(text, |byte| byte.is_ascii_alphanumeric() || b"_%$!@".contains(&byte))
}

fn runs(text: &str, is_part: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.bytes().enumerate().filter(|&(_, byte)| is_part(byte)) {
        match found.last_mut() {
            Some(last) if last.end == at => last.end += 1,
            _ => found.push(at..at + 1),
        }
    }
    found
}

/// The places of bracketed groups, and of the items that commas separate in them or on a line.
fn groups(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut open, mut item) = (Vec::new(), Vec::new(), 0);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'<' | b'{' => open.push((at, std::mem::replace(&mut item, at + 1))),
            b')' | b']' | b'>' | b'}' => {
                if let Some((start, outer)) = open.pop() {
                    found.extend([start..at + 1, item..at]);
                    item = outer;
                }
            }
            b',' | b';' | b'\n' | b'=' => found.push(std::mem::replace(&mut item, at + 1)..at),
            _ => {}
        }
    }
    found.retain(|group| !group.is_empty());
    found
}

/// Digits, capitals, small letters and each sigil are kinds of their own.
fn kind(word: &str) -> u8 {
    match word.as_bytes() {
        [b'G', b'_', ..] => b'G',
        [b'0'..=b'9', ..] => b'0',
        [b'A'..=b'Z', ..] => b'A',
        [b'a'..=b'z', ..] => b'a',
        other => other.first().copied().unwrap_or(0),
    }
}

/// The distinct names in some texts.
pub(crate) fn vocabulary(texts: impl IntoIterator<Item = &'static str>) -> Vec<&'static str> {
    let names = |text: &'static str| words(text).into_iter().map(move |word| &text[word]);
    let code = texts.into_iter().flat_map(str::lines).filter(|line| !line.trim().starts_with("//"));
    let mut all: Vec<_> = code.flat_map(names).collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// One change. `names` may replace a name, and `phrases` an item in a list.
pub(crate) fn mutate(
    input: &[u8],
    names: &[&str],
    phrases: &[&str],
    rng: &mut Rng,
) -> Option<String> {
    let text = str::from_utf8(input).ok()?;
    let like = |old: &str, rng: &mut Rng, all: &[&str]| {
        let alike = |word: &&str| kind(word) == kind(old) && *word != old;
        rng.choice(all.iter().copied().filter(alike).collect::<Vec<_>>()).map(String::from)
    };
    let (place, new) = match rng.u32(..16) {
        draw @ 0..6 => {
            let words = words(text);
            let place = rng.choice(&words)?.clone();
            let own: Vec<_> = words.into_iter().map(|word| &text[word]).collect();
            (place.clone(), like(&text[place], rng, if draw < 3 { &own } else { names })?)
        }
        6..8 => {
            let place = rng.choice(runs(text, |byte| byte.is_ascii_digit()))?;
            (place, (*rng.choice(NUMBERS)?).into())
        }
        draw @ 8..13 => {
            let groups = groups(text);
            let (place, other) =
                (rng.choice(&groups)?.clone(), &text[rng.choice(&groups)?.clone()]);
            let (old, phrase) = (&text[place.clone()], *rng.choice(phrases)?);
            let new = match draw {
                8 => other.into(),
                9 => format!("{old}, {}", if rng.bool() { old } else { other }),
                10 => return Some(without_item(text, place)),
                // An underscore alone stands for what was there.
                _ => format!(" {}", phrase.replace(" _ ", old)),
            };
            (place, new)
        }
        13 => {
            let mut lines: Vec<_> = text.split_inclusive('\n').collect();
            let from = rng.choice(0..lines.len())?;
            let line = if rng.bool() { lines.remove(from) } else { lines[from] };
            if rng.bool() {
                lines.insert(rng.usize(..=lines.len()), line);
            }
            return Some(lines.concat());
        }
        _ => return None,
    };
    Some([&text[..place.start], &new, &text[place.end..]].concat())
}

fn without_item(text: &str, item: Range<usize>) -> String {
    let (before, after) = (&text[..item.start], &text[item.end..]);
    match before.strip_suffix(',') {
        Some(before) => [before, after].concat(),
        None => [before, after.strip_prefix(',').unwrap_or(after)].concat(),
    }
}

/// `first` with a few lines of `second` put in.
pub fn cross(first: &[u8], second: &[u8], rng: &mut Rng) -> Vec<u8> {
    let [mut lines, others] =
        [first, second].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let (to, from) = (rng.usize(..=lines.len()), rng.usize(..=others.len()));
    lines.splice(to..to, others[from..].iter().copied().take(rng.usize(1..4)));
    lines.concat()
}
