//! Ordered sets written as dags: `(add A, (sequence "R%u", 0, 7))` and kin.

use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::limits::{MAX_LIST_LENGTH, MAX_SET_DEPTH, exceeded};
use crate::print::brief;
use crate::{Dag, Error, Record, Value};

/// The widest number that a `sequence` format may ask for.
const MAX_FORMAT_WIDTH: usize = 64;

/// Says what each def in a set expression stands for.
///
/// Elements are of the caller's own type, because some (the members of `RegisterTuples`) are not
/// records.
pub trait SetDomain<'a> {
    /// A member of a set.
    type Element: Clone + Eq + Hash;

    /// The elements that `record` stands for: one for a register, its members for a class of them.
    ///
    /// It is asked once for each record, and may call `sets.evaluate(self, …)`.
    fn expand(
        &mut self,
        record: Record<'a>,
        sets: &mut SetTheory<'a, Self::Element>,
    ) -> Result<Vec<Self::Element>, Error>;
}

/// Evaluates set expressions, and remembers what each def expands to.
///
/// The operators are `add`, `sub`, `and`, `shl`, `trunc`, `rotl`, `rotr`, `decimate`, `interleave`
/// and `sequence`. A list is the union of its elements.
#[derive(Debug)]
pub struct SetTheory<'a, E> {
    /// `None` while the record is being expanded.
    expansions: FxHashMap<Record<'a>, Option<Rc<[E]>>>,
    depth: usize,
}

impl<E> Default for SetTheory<'_, E> {
    fn default() -> Self {
        Self { expansions: FxHashMap::default(), depth: 0 }
    }
}

impl<'a, E: Clone + Eq + Hash> SetTheory<'a, E> {
    /// One that has expanded nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The elements that a def stands for.
    pub fn expand<D>(&mut self, domain: &mut D, record: Record<'a>) -> Result<Rc<[E]>, Error>
    where
        D: SetDomain<'a, Element = E> + ?Sized,
    {
        if let Some(known) = self.expansions.get(&record) {
            return known
                .clone()
                .ok_or_else(|| record.error(format!("set `{record}` contains itself")));
        }
        self.expansions.insert(record, None);
        let elements = domain.expand(record, self).map(Rc::<[E]>::from);
        match &elements {
            Ok(elements) => self.expansions.insert(record, Some(elements.clone())),
            Err(_) => self.expansions.remove(&record),
        };
        elements
    }

    /// The elements of `expression`, in order and once each. Errors are placed at `owner`.
    pub fn evaluate<D>(
        &mut self,
        domain: &mut D,
        expression: Value<'a>,
        owner: Record<'a>,
    ) -> Result<Vec<E>, Error>
    where
        D: SetDomain<'a, Element = E> + ?Sized,
    {
        if self.depth >= MAX_SET_DEPTH {
            let error = exceeded("set nested too deeply", "MAX_SET_DEPTH", MAX_SET_DEPTH);
            return Err(owner.error(error.message()));
        }
        self.depth += 1;
        let elements = match expression {
            Value::Def(record) => self.expand(domain, record).map(|elements| elements.to_vec()),
            Value::List(list) => self.union(domain, &mut list.iter(), owner),
            Value::Dag(dag) => self.apply(domain, dag, owner),
            other => Err(owner.error(format!("`{other}` cannot be an element of a set"))),
        };
        self.depth -= 1;
        let mut elements = elements?;
        if elements.len() > 1 {
            let mut seen = FxHashSet::default();
            elements.retain(|element| seen.insert(element.clone()));
        }
        Ok(elements)
    }

    fn union<D>(
        &mut self,
        domain: &mut D,
        parts: &mut dyn Iterator<Item = Value<'a>>,
        owner: Record<'a>,
    ) -> Result<Vec<E>, Error>
    where
        D: SetDomain<'a, Element = E> + ?Sized,
    {
        let mut elements = Vec::new();
        for part in parts {
            elements.extend(self.evaluate(domain, part, owner)?);
            if elements.len() > MAX_LIST_LENGTH {
                let error = exceeded("set too large", "MAX_LIST_LENGTH", MAX_LIST_LENGTH);
                return Err(owner.error(error.message()));
            }
        }
        Ok(elements)
    }

    fn apply<D>(&mut self, domain: &mut D, dag: Dag<'a>, owner: Record<'a>) -> Result<Vec<E>, Error>
    where
        D: SetDomain<'a, Element = E> + ?Sized,
    {
        let refuse = |why: &str| owner.error(format!("{why}, in the set `{}`", brief(dag)));
        let args: Vec<Value<'a>> = dag.args().map(|arg| arg.value).collect();
        match (dag.operator_def().map_or("", Record::name), &args[..]) {
            ("add", _) => self.union(domain, &mut args.iter().copied(), owner),
            (name @ "sub", &[first, _, ..]) | (name @ "and", &[first, _]) => {
                let mut elements = self.evaluate(domain, first, owner)?;
                let others = self.union(domain, &mut args[1..].iter().copied(), owner)?;
                let others: FxHashSet<E> = others.into_iter().collect();
                elements.retain(|element| others.contains(element) == (name == "and"));
                Ok(elements)
            }
            ("sub", _) => Err(refuse("`sub` takes two or more sets")),
            ("and", _) => Err(refuse("`and` takes two sets")),
            (name @ ("shl" | "trunc" | "rotl" | "rotr" | "decimate"), _) => {
                let &[set, Value::Int(amount)] = &args[..] else {
                    return Err(refuse(&format!("`{name}` takes a set and an integer")));
                };
                rearrange(name, self.evaluate(domain, set, owner)?, amount).map_err(refuse)
            }
            ("interleave", _) => {
                let sets = args.iter().map(|&set| self.evaluate(domain, set, owner));
                let sets = sets.collect::<Result<Vec<_>, _>>()?;
                let longest = sets.iter().map(Vec::len).max().unwrap_or(0);
                let row = |index| sets.iter().filter_map(move |set: &Vec<E>| set.get(index));
                Ok((0..longest).flat_map(row).cloned().collect())
            }
            ("sequence", _) => {
                let defs = sequence(&args, owner).map_err(|why| refuse(&why))?;
                self.union(domain, &mut defs.into_iter(), owner)
            }
            _ => Err(refuse(&format!("`{}` is not a set operator", dag.operator()))),
        }
    }
}

fn rearrange<E>(operator: &str, mut set: Vec<E>, amount: i64) -> Result<Vec<E>, &'static str> {
    let turn = amount.rem_euclid(set.len().max(1) as i64) as usize;
    match (operator, usize::try_from(amount)) {
        ("rotl", _) => set.rotate_left(turn),
        ("rotr", _) => set.rotate_right(turn),
        (_, Err(_)) => return Err("the amount is negative"),
        ("shl", Ok(count)) => drop(set.drain(..count.min(set.len()))),
        ("trunc", Ok(count)) => set.truncate(count),
        (_, Ok(0)) => return Err("the stride is zero"),
        (_, Ok(stride)) => return Ok(set.into_iter().step_by(stride).collect()),
    }
    Ok(set)
}

/// The defs that `(sequence format, from, to, stride)` names.
fn sequence<'a>(args: &[Value<'a>], owner: Record<'a>) -> Result<Vec<Value<'a>>, String> {
    use Value::{Int, String};
    let (format, from, to, stride) = match *args {
        [String(format), Int(from), Int(to)] => (format, from, to, 1),
        [String(format), Int(from), Int(to), Int(stride)] => (format, from, to, stride),
        _ => return Err("`sequence` takes a format, two bounds and perhaps a stride".into()),
    };
    if from < 0 || to < 0 || stride <= 0 {
        return Err("bounds must not be negative, and the stride must be positive".into());
    }
    let steps = (to - from).abs() / stride;
    if steps >= MAX_LIST_LENGTH as i64 {
        return Err(exceeded("sequence too long", "MAX_LIST_LENGTH", MAX_LIST_LENGTH).to_string());
    }
    (0..=steps)
        .map(|step| {
            let name = format_number(format, from + step * stride * (to - from).signum())
                .ok_or("the format should hold one conversion such as `%u`")?;
            let def = owner.records().def(&name).ok_or(format!("there is no def `{name}`"))?;
            Ok(Value::Def(def))
        })
        .collect()
}

/// C's `printf` for one integer.
fn format_number(format: &str, number: i64) -> Option<String> {
    let Some((before, rest)) = format.split_once('%') else { return Some(format.to_owned()) };
    let (width, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let (conversion, after) = rest.split_at_checked(1)?;
    let digits = match conversion {
        "u" | "d" | "i" => number.to_string(),
        "x" => format!("{number:x}"),
        "X" => format!("{number:X}"),
        "o" => format!("{number:o}"),
        _ => return None,
    };
    let fill = if width.starts_with('0') { "0" } else { " " };
    let width = width.parse().unwrap_or(0).min(MAX_FORMAT_WIDTH);
    Some(format!("{before}{}{digits}{after}", fill.repeat(width.saturating_sub(digits.len()))))
}
