//! Terms as SMT-LIB text, and the values that a solver gives back.
//!
//! Names count up in the order of first use, so two questions that differ only in their variables
//! have one text, and the second is answered from the first.

use super::term::{Node, Op, Sort, Term};
use crate::eval::Number;
use rustc_hash::FxHashMap;
use std::fmt::{self, Write};

/// Whether some assertions can all hold.
pub(super) struct Query {
    /// All that comes before `(check-sat)`.
    pub(super) text: String,
    /// The terms whose values make up a model. Each is named `v` and its index.
    pub(super) observed: Vec<Term>,
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Sort::Bool => f.write_str("Bool"),
            Sort::Bits(bits) => write!(f, "(_ BitVec {bits})"),
            Sort::Float(exponent, significand) => {
                write!(f, "(_ FloatingPoint {exponent} {significand})")
            }
        }
    }
}

#[derive(Default)]
struct Writer {
    names: FxHashMap<Term, String>,
    observed: Vec<Term>,
    arrays: Vec<u32>,
    declarations: String,
    bindings: String,
    depth: usize,
    /// The assertions, and the equations that define some of the declared names.
    facts: String,
    has_floats: bool,
}

impl Query {
    /// Its model has the variables, the bytes of memory with their addresses, and `wanted`.
    pub(super) fn new(assertions: &[Term], wanted: &[Term]) -> Query {
        let mut writer = Writer::default();
        writer.write(assertions, wanted).expect("a string takes any text");
        let Writer { observed, arrays, declarations, bindings, depth, facts, has_floats, .. } =
            writer;
        let logic = match (arrays.is_empty(), has_floats) {
            (true, false) => "QF_BV",
            (true, true) => "QF_BVFP",
            (false, false) => "QF_ABV",
            (false, true) => "ALL",
        };
        let close = ")".repeat(depth);
        let text = format!(
            "(set-logic {logic})\n{declarations}(assert\n{bindings}(and true{facts}){close})\n"
        );
        Query { text, observed }
    }
}

impl Writer {
    fn write(&mut self, assertions: &[Term], wanted: &[Term]) -> fmt::Result {
        for term in Term::walk(assertions.iter().chain(wanted).copied()) {
            self.define(term)?;
            if let Node { op: Op::Byte(_), args: [Some(address), ..], .. } = term.node() {
                self.observe(address)?;
                self.observe(term)?;
            }
        }
        wanted.iter().try_for_each(|&term| self.observe(term))?;
        assertions.iter().try_for_each(|term| write!(self.facts, " {}", self.names[term]))
    }

    fn declare(&mut self, term: Term) -> Result<String, fmt::Error> {
        let name = format!("v{}", self.observed.len());
        self.observed.push(term);
        writeln!(self.declarations, "(declare-const {name} {})", term.sort())?;
        Ok(name)
    }

    fn observe(&mut self, term: Term) -> fmt::Result {
        if term.constant().is_some() || self.observed.contains(&term) {
            return Ok(());
        }
        let name = self.declare(term)?;
        write!(self.facts, " (= {name} {})", self.names[&term])
    }

    fn define(&mut self, term: Term) -> fmt::Result {
        let name = match (term.constant(), term.sort()) {
            (Some(value), Sort::Bool) => (!value.is_zero()).to_string(),
            (Some(value), sort) => format!("(_ bv{value} {})", sort.bits()),
            _ if term.is_variable() => self.declare(term)?,
            (None, sort) => {
                self.has_floats |= matches!(sort, Sort::Float(..));
                let (value, name) = (self.application(term)?, format!("t{}", self.depth));
                self.depth += 1;
                writeln!(self.bindings, "(let (({name} {value}))")?;
                name
            }
        };
        self.names.insert(term, name);
        Ok(())
    }

    fn application(&mut self, term: Term) -> Result<String, fmt::Error> {
        let Node { op, sort, args } = term.node();
        let names = Vec::from_iter(term.args().map(|arg| self.names[&arg].as_str()));
        let from = args[0].map_or(sort, Term::sort);
        let by_sort = |bool: &str, bits: &str| if sort == Sort::Bool { bool } else { bits }.into();
        let indexed = |function: &str, sort| match sort {
            Sort::Float(exponent, significand) => {
                format!("(_ {function} {exponent} {significand})")
            }
            _ => format!("(_ {function} {})", sort.bits()),
        };
        let function = match op {
            Op::Byte(array) => {
                let known = self.arrays.iter().position(|&known| known == array);
                let at = known.unwrap_or(self.arrays.len());
                if known.is_none() {
                    self.arrays.push(array);
                    writeln!(self.declarations, "(declare-const m{at} (Array {from} {sort}))")?;
                }
                format!("select m{at}")
            }
            // SMT-LIB has no function for it, so it is whichever bits decode to the float.
            Op::Encode => {
                let (bits, float, nan) = (format!("e{}", self.depth), names[0], names[1]);
                writeln!(self.declarations, "(declare-const {bits} {sort})")?;
                write!(self.facts, " (= {float} ({} {bits}))", indexed("to_fp", from))?;
                return Ok(format!("(ite (fp.isNaN {float}) {nan} {bits})"));
            }
            Op::Not => by_sort("not", "bvnot"),
            Op::And => by_sort("and", "bvand"),
            Op::Or => by_sort("or", "bvor"),
            Op::Xor => by_sort("xor", "bvxor"),
            Op::Ite => "ite".into(),
            Op::Equal => "=".into(),
            Op::Concat => "concat".into(),
            Op::Extract(low) => format!("(_ extract {} {low})", low + sort.bits() - 1),
            Op::ZeroExtend => format!("(_ zero_extend {})", sort.bits() - from.bits()),
            Op::SignExtend => format!("(_ sign_extend {})", sort.bits() - from.bits()),
            Op::Decode => indexed("to_fp", sort),
            Op::Float(function) => function.into(),
            Op::Convert(function, rounding) => format!("{} {rounding}", indexed(function, sort)),
            // The others are named as in SMT-LIB.
            _ => format!("bv{op:?}").to_lowercase(),
        };
        Ok(format!("({function} {})", names.join(" ")))
    }
}

/// The command that asks for the values of `count` observed terms.
pub(super) fn request_values(count: usize) -> String {
    format!("(get-value ({}))\n", Vec::from_iter((0..count).map(|at| format!("v{at}"))).join(" "))
}

/// The values in the answer to that, such as `((v0 #b01) (v1 true) (v2 (_ bv7 8)))`.
pub(super) fn parse_values(answer: &str) -> Vec<Number> {
    let value = |word: &str| match word.split_at_checked(2)? {
        ("#x", digits) => Number::parse(&format!("0x{digits}")),
        ("#b", digits) => {
            Some(digits.bytes().fold(Number::ZERO, |high, bit| high.shl(1) | &(bit == b'1').into()))
        }
        ("bv", digits) => Number::parse(digits),
        _ => word.parse::<bool>().ok().map(Number::from),
    };
    answer.split(['(', ')', ' ', '\n']).filter_map(value).collect()
}
