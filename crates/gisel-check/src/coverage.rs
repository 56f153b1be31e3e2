//! How often each rule fires.

use crate::catalog::sources_of;
use gisel_bytecode::{LoadError, Location, RuleSource};
use gisel_legalize::{LegalizeObserver, RuleSet, Step};
use gisel_vm::{Inst, RuleId, Table};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// Counts firings. It is an observer for both the selector and the combiner.
///
/// ```
/// use gisel::{BundledTarget, Coverage, mir::Function, targets::TargetHooks};
/// use gisel::vm::{Features, Scratch, Selector};
///
/// let table = BundledTarget::Riscv64.table()?;
/// let selector = Selector::new(&table, &Features::new(), TargetHooks::new(table.target()))?;
/// let text = "name: f\nbody: |\n  bb.0:\n    %0:gprb(s64) = G_CONSTANT i64 7\n    $x10 = COPY %0\n";
/// let mut function = Function::parse(text, table.target().clone())?;
///
/// let mut coverage = Coverage::new(&table)?;
/// selector.select_observed(&mut function, &mut Scratch::new(), &mut coverage)?;
/// assert_eq!(coverage.patterns().iter().filter(|(_, firings)| *firings != 0).count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Coverage {
    sources: Vec<RuleSource>,
    firings: Vec<u64>,
}

impl Coverage {
    /// No firings yet of the rules of `table`.
    pub fn new(table: &Table) -> Result<Coverage, LoadError> {
        Ok(Coverage { sources: sources_of(table)?.rules, firings: vec![0; table.rule_count()] })
    }

    /// How often one rule has fired.
    pub fn firings(&self, rule: RuleId) -> u64 {
        self.firings.get(rule.index()).copied().unwrap_or(0)
    }

    /// Each pattern in the order of the source, with the firings of all its variants.
    pub fn patterns(&self) -> Vec<(&RuleSource, u64)> {
        let mut patterns = BTreeMap::new();
        for (source, firings) in self.sources.iter().zip(&self.firings) {
            patterns.entry((&source.location, &source.name)).or_insert((source, 0)).1 += firings;
        }
        patterns.into_values().collect()
    }

    /// Writes an lcov trace file. Each pattern is a function. Its firings count for its line, and
    /// for the line of each `defm` through which it came.
    pub fn write_lcov(&self, out: &mut dyn Write) -> io::Result<()> {
        #[derive(Default)]
        struct File {
            functions: BTreeMap<String, (u32, u64)>,
            lines: BTreeMap<u32, u64>,
        }
        let mut files = BTreeMap::<&str, File>::new();
        for (source, firings) in self.patterns() {
            let Location { file, line, .. } = &source.location;
            let name = source.name.replace(|c: char| c == ',' || c.is_control(), "_");
            files.entry(file).or_default().functions.entry(name).or_insert((*line, 0)).1 += firings;
            let mut places: Vec<_> = [&source.location]
                .into_iter()
                .chain(&source.instantiations)
                .map(|at| (&*at.file, at.line))
                .collect();
            places.dedup();
            places.into_iter().for_each(|(file, line)| {
                *files.entry(file).or_default().lines.entry(line).or_default() += firings
            });
        }
        for (path, File { functions, lines }) in files {
            writeln!(out, "TN:\nSF:{}", path.replace(char::is_control, "_"))?;
            functions.iter().try_for_each(|(name, (line, _))| writeln!(out, "FN:{line},{name}"))?;
            functions
                .iter()
                .try_for_each(|(name, (_, firings))| writeln!(out, "FNDA:{firings},{name}"))?;
            writeln!(
                out,
                "FNF:{}\nFNH:{}",
                functions.len(),
                functions.values().filter(|it| it.1 != 0).count()
            )?;
            lines.iter().try_for_each(|(line, firings)| writeln!(out, "DA:{line},{firings}"))?;
            writeln!(
                out,
                "LF:{}\nLH:{}\nend_of_record",
                lines.len(),
                lines.values().filter(|&&it| it != 0).count()
            )?;
        }
        Ok(())
    }

    /// An observer of the legalizer, for which this table is the rules of `set`.
    pub fn of_legalizer<H>(&mut self, set: RuleSet) -> impl LegalizeObserver<H> {
        OfLegalizer(self, set)
    }

    fn count(&mut self, rule: RuleId) {
        self.firings.get_mut(rule.index()).into_iter().for_each(|firings| *firings += 1);
    }
}

impl<H> gisel_vm::Observer<H> for Coverage {
    fn fired(&mut self, _: &H, rule: RuleId) {
        self.count(rule);
    }
}

impl<H> gisel_combine::Observer<H> for Coverage {
    fn fired(&mut self, _: &H, rule: RuleId, _: &[Inst]) {
        self.count(rule);
    }
}

struct OfLegalizer<'a>(&'a mut Coverage, RuleSet);

impl<H> LegalizeObserver<H> for OfLegalizer<'_> {
    fn stepped(&mut self, _: &H, step: Step, _: &[Inst]) {
        if let Step::Rule { set, rule } = step
            && set == self.1
        {
            self.0.count(rule);
        }
    }
}
