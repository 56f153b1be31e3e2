//! What a table looks for, by opcode. It is all that the automaton works out in advance.

use super::automaton::operands::Content;
use super::labels::{CARRIERS, CASTS, Definer, Label, Labelling, WINDOW};
use super::{Machine, RewriteHooks};
use crate::interpreter::{Op, Pc, REJECT};
use crate::link::Program;
use alloc::{vec, vec::Vec};
use core::slice;
use gisel_bytecode::{Action, Block, Check, Commit, Key, Place, RuleId, Slot, Table, Tail};
use gisel_ir::analysis::Analysis;
use gisel_ir::{Features, Opcode, Properties};

/// What is known of an opcode.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpcodeInfo {
    pub(super) properties: Properties,
    pub(super) labelling: Labelling,
    pub(super) definer: Definer,
    /// Whether a rule that is on starts from it.
    pub(super) has_rules: bool,
    /// Whether they all need the first two operands to be virtual registers. Most copies are not so.
    pub(super) needs_registers: bool,
}

impl OpcodeInfo {
    const UNKNOWN: OpcodeInfo = OpcodeInfo {
        properties: Properties::UNKNOWN,
        labelling: Labelling::ByOpcode,
        definer: Definer::UNKNOWN,
        has_rules: false,
        needs_registers: false,
    };
}

/// The rules for one opcode.
#[derive(Debug)]
pub(super) struct Root {
    opcode: Opcode,
    pub(super) entry: Pc,
    /// For each of the first operands, a bit for each named definer that they look for there.
    wanted: [u128; WINDOW],
}

#[derive(Debug)]
pub(super) struct Survey {
    /// By opcode.
    infos: Vec<OpcodeInfo>,
    /// In the order of their opcodes.
    roots: Vec<Root>,
    /// Where a table starts that does not begin with the opcode, as one that was not optimized.
    pub(super) plain_entry: Option<Pc>,
    /// The opcode of each named definer.
    named: Vec<Opcode>,
    /// By the low byte of a label.
    contents: [Content; 256],
}

/// A walk over the tree.
struct Walk<'a> {
    survey: &'a mut Survey,
    is_on: &'a dyn Fn(&Commit) -> bool,
    /// The operand that each slot after the root's was recorded from.
    recorded: Vec<Place>,
    wanted: [u128; WINDOW],
}

impl Survey {
    /// Links `tree`, which is that of `table` or one for some of its rules.
    pub(super) fn link(
        table: &Table,
        tree: &Block,
        features: &Features,
        machine: &Machine,
        hooks: &dyn RewriteHooks,
        enabled: &dyn Fn(RuleId) -> bool,
    ) -> (Program, Survey) {
        let cases = tree.by_opcode();
        let blocks = cases.into_iter().flatten().map(|case| &case.1);
        let parts = blocks.chain(cases.is_none().then_some(tree)).map(slice::from_ref);
        let bind = |decl: &_| hooks.bind(decl);
        let (program, entries) = Program::link_parts(table, features, &bind, enabled, parts);

        let mut survey = Survey::new(table, machine);
        let is_on =
            |commit: &Commit| enabled(commit.rule) && !is_idle(commit, &program, machine, hooks);
        let mut walk =
            Walk { survey: &mut survey, is_on: &is_on, recorded: Vec::new(), wanted: [0; WINDOW] };
        for (&(opcode, ref block), &entry) in cases.into_iter().flatten().zip(&entries) {
            let opcode = Opcode(opcode as u16);
            walk.block(block, Some(opcode));
            walk.survey.roots.push(Root {
                opcode,
                entry,
                wanted: core::mem::take(&mut walk.wanted),
            });
        }
        if cases.is_none() {
            walk.block(tree, None);
            survey.plain_entry = Some(entries[0]);
        }
        survey.infos[Opcode::COPY.index()].needs_registers =
            survey.entry(Opcode::COPY).is_some_and(|entry| {
                let (old, new) = (Slot::ROOT.operand(0), Slot::ROOT.operand(1));
                matches!(program.ops[entry as usize], Op::Check { check, fail: REJECT, .. }
                if program.checks[check as usize] == Check::CanReplace { old, new })
            });
        (program, survey)
    }

    fn new(table: &Table, machine: &Machine) -> Survey {
        let own = [&machine.target, table.target()].map(|it| it.description().instrs.len());
        let opcodes =
            (0..=u16::MAX).map(Opcode).take(Opcode::FIRST_TARGET.index() + own[0].max(own[1]));
        let info = |opcode: Opcode| {
            let properties = machine.target.properties(opcode);
            let labelling = match opcode {
                Opcode::COPY => Labelling::Copy,
                Opcode::G_CONSTANT => Labelling::Constant,
                _ if opcode.is_assertion() => Labelling::Assertion,
                _ if CASTS.contains(&opcode) => Labelling::Cast,
                _ => Labelling::ByOpcode,
            };
            OpcodeInfo {
                properties,
                labelling,
                definer: Definer::OTHER,
                has_rules: false,
                needs_registers: false,
            }
        };
        let (infos, named) = (opcodes.map(info).collect(), Vec::new());
        let mut survey = Survey {
            infos,
            roots: vec![],
            plain_entry: None,
            named,
            contents: [Content::Anything; 256],
        };
        CASTS.into_iter().chain(CARRIERS).for_each(|it| _ = survey.name(it));
        survey.named.extend(CASTS);
        // That is `Definer::PHYSICAL`.
        [Opcode::COPY].into_iter().chain(Analysis::OPAQUE).for_each(|it| _ = survey.name(it));
        survey.contents =
            core::array::from_fn(|label| Content::of(Label::of_source(label as u8), &survey));
        survey
    }

    /// Gives `opcode` a definer of its own, if it has none and there is room.
    fn name(&mut self, opcode: Opcode) -> Definer {
        let Some(OpcodeInfo { definer, .. }) = self.infos.get_mut(opcode.index()) else {
            return Definer::UNKNOWN;
        };
        if *definer == Definer::OTHER {
            let next = Definer(Definer::FIRST_NAMED.0 + self.named.len() as u8);
            *definer = if next < Definer::OTHER { next } else { Definer::UNKNOWN };
            self.named.extend((next < Definer::OTHER).then_some(opcode));
        }
        *definer
    }

    #[inline(always)]
    pub(super) fn info(&self, opcode: Opcode) -> &OpcodeInfo {
        #[cold]
        fn unknown() -> &'static OpcodeInfo {
            &OpcodeInfo::UNKNOWN
        }
        self.infos.get(opcode.index()).unwrap_or_else(|| unknown())
    }

    #[inline(always)]
    pub(super) fn content(&self, label: Label) -> Content {
        self.contents[usize::from(label.source())]
    }

    pub(super) fn root(&self, opcode: Opcode) -> Option<&Root> {
        let at = self.roots.binary_search_by_key(&opcode, |root| root.opcode).ok()?;
        Some(&self.roots[at]).filter(|_| self.info(opcode).has_rules)
    }

    /// Where the linked program starts for `opcode`, if it has rules.
    pub(super) fn entry(&self, opcode: Opcode) -> Option<Pc> {
        let own = || Some(self.root(opcode)?.entry);
        self.plain_entry.or_else(own).filter(|_| self.info(opcode).has_rules)
    }

    /// The opcode that `definer` stands for, if that is one.
    pub(super) fn opcode(&self, definer: Definer) -> Option<Opcode> {
        match definer {
            _ if definer.is_constant() => Some(Opcode::G_CONSTANT),
            _ => {
                self.named.get(usize::from(definer.0.checked_sub(Definer::FIRST_NAMED.0)?)).copied()
            }
        }
    }

    /// Whether no bit of such a register is ever known.
    pub(super) fn is_opaque(&self, definer: Definer) -> bool {
        definer == Definer::PHYSICAL
            || self.opcode(definer).is_some_and(|it| Analysis::OPAQUE.contains(&it))
    }

    /// One definer for all that the rules of `root` cannot tell apart at an operand.
    pub(super) fn as_seen(&self, root: &Root, operand: usize, definer: Definer) -> Definer {
        let is_wanted = |opcode| root.wanted[operand] >> self.info(opcode).definer.0 & 1 != 0;
        if definer < Definer::FIRST_VARIABLE || self.opcode(definer).is_some_and(is_wanted) {
            definer
        } else {
            Definer::OTHER
        }
    }
}

/// Whether the rule calls a helper that can never agree on this machine.
pub(super) fn is_idle(
    commit: &Commit,
    program: &Program,
    machine: &Machine,
    hooks: &dyn RewriteHooks,
) -> bool {
    commit.template.iter().any(|action| match *action {
        Action::Custom { hook, .. } => {
            program.bound(hook).is_some_and(|helper| !hooks.can_agree(helper, machine))
        }
        _ => false,
    })
}

impl Walk<'_> {
    fn block(&mut self, block: &Block, mut root: Option<Opcode>) {
        let depth = self.recorded.len();
        for check in &*block.checks {
            match *check {
                Check::Opcode { inst, opcode } => root = self.expect(inst, opcode).or(root),
                _ => self.recorded.extend(check.records()),
            }
        }
        match &block.tail {
            Tail::Commit(commit) => {
                let infos = &mut self.survey.infos;
                let all = root.map_or(0..infos.len(), |it| it.index()..it.index() + 1);
                for info in infos.get_mut(all).into_iter().flatten() {
                    info.has_rules = info.has_rules
                        || !info.properties.contains(Properties::DEBUG) && (self.is_on)(commit);
                }
            }
            Tail::Unread(_) => {}
            Tail::Try(blocks) => blocks.iter().for_each(|block| self.block(block, root)),
            Tail::Switch(key, cases) => {
                for &(value, ref block) in cases {
                    let own = match *key {
                        Key::Opcode { inst } => self.expect(inst, Opcode(value as u16)),
                        _ => None,
                    };
                    self.block(block, own.or(root));
                }
            }
        }
        self.recorded.truncate(depth);
    }

    /// Notes that a rule wants `opcode` in a slot, and gives it back if that is the root's.
    fn expect(&mut self, slot: Slot, opcode: Opcode) -> Option<Opcode> {
        let Some(nested) = slot.0.checked_sub(1) else { return Some(opcode) };
        let at = self.recorded.get(usize::from(nested)).filter(|at| at.inst == Slot::ROOT)?;
        *self.wanted.get_mut(usize::from(at.operand))? |= 1 << self.survey.name(opcode).0;
        None
    }
}
