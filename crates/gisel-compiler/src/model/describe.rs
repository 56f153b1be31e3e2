//! The part of the model that a table carries.

use super::{Instr, Model};
use gisel_ir::analysis::Booleans;
use gisel_ir::{
    Class, ClassDesc, Description, InstrDesc, Name, Opcode, OperandDesc, OperandKind, PhysReg,
    PhysRegDesc, Signature,
};
use gisel_tablegen::{Error, Record};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

impl<'a> Model<'a> {
    /// The description that the table carries.
    pub fn describe(&self) -> Result<Description, Error> {
        let lower = |name: &str| Name::from(name.to_ascii_lowercase());
        let texts = |defs: &[Record<'a>], field| {
            defs.iter().map(|def| def.string(field).map(lower)).collect::<Result<Vec<_>, _>>()
        };
        let class = |class: Class| ClassDesc {
            name: lower(&self.classes[class].name),
            bank: self.classes[class].bank,
            bits: self.classes[class].size.first().bits,
            allocatable: self.classes[class].allocatable,
            sub_classes: self.classes.sub_classes(class).collect(),
        };
        let reg = |reg: PhysReg| {
            let containing = self.classes.containing(reg);
            let banked = containing.clone().filter(|&class| self.classes[class].bank.is_some());
            let class =
                self.classes.innermost(banked).or_else(|| self.classes.innermost(containing));
            PhysRegDesc { name: lower(&self.registers[reg].name), class }
        };
        let (legal, legal_limits) = self.legal()?;
        Ok(Description {
            name: self.target.map_or("", Record::name).to_owned(),
            instrs: self.describe_instrs()?,
            regs: (1..self.registers.regs.len() as u16).map(PhysReg).map(reg).collect(),
            classes: self.classes.all().map(class).collect(),
            banks: texts(&self.banks, "Name")?,
            sub_regs: self.registers.indices[1..].iter().map(|index| lower(&index.name)).collect(),
            target_flags: texts(&self.target_flags, "Text")?,
            features: self.features.list.clone(),
            intrinsics: Vec::new(),
            processors: self.features.processors(self.records)?,
            default_classes: self.default_classes()?,
            legal,
            legal_limits,
            form_actions: self.form_actions()?,
            operand_kinds: self.operand_kinds(),
            conventions: self.conventions()?,
            tail_calls: self.tail_calls()?,
            emission: Default::default(),
            booleans: self.booleans(),
            pointer_bits: None,
        })
    }

    fn booleans(&self) -> Booleans {
        match self.target.and_then(|def| def.get("GITrueValue")?.as_int()) {
            Some(1) => Booleans::ZeroOrOne,
            Some(-1) => Booleans::ZeroOrAllOnes,
            _ => Booleans::Undefined,
        }
    }

    fn describe_instrs(&self) -> Result<Vec<InstrDesc>, Error> {
        let mut signatures = FxHashMap::default();
        let own = self.instrs.iter().filter(|instr| instr.opcode >= Opcode::FIRST_TARGET);
        own.map(|instr| {
            let key = (Arc::as_ptr(&instr.operands), &instr.implicit_defs, &instr.implicit_uses);
            let signature = match signatures.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(Arc::new(self.signature(instr)?)),
            };
            Ok(InstrDesc {
                name: instr.record.name().into(),
                properties: instr.properties,
                signature: Arc::clone(signature),
            })
        })
        .collect()
    }

    fn operand_kinds(&self) -> Vec<Arc<[OperandKind]>> {
        let mut lists = FxHashMap::<_, Arc<[OperandKind]>>::default();
        let own = self.instrs.iter().filter(|instr| instr.opcode >= Opcode::FIRST_TARGET);
        own.map(|Instr { operands, .. }| {
            let kinds = || operands.flat.iter().map(|operand| operand.kind).collect();
            Arc::clone(lists.entry(Arc::as_ptr(operands)).or_insert_with(kinds))
        })
        .collect()
    }

    fn signature(&self, instr: &Instr<'a>) -> Result<Signature, Error> {
        // A class that depends on the mode is left to the rules, which know their mode.
        let class = |def| {
            let mut choices = self.classes.by_mode(def)?.iter().map(|(_, class)| class);
            choices.next().filter(|&first| choices.all(|class| class == first))
        };
        let operands = instr.operands.flat.iter().enumerate().map(|(at, operand)| {
            let class = class(operand.record);
            Ok(OperandDesc {
                class,
                early_clobber: operand.early_clobber,
                tied_to: operand.tied_to.filter(|&to| to < at).map(|to| to as u8),
                fixed: self.fixed_register(operand.record, class)?,
            })
        });
        Ok(Signature {
            defs: instr.operands.flat_defs as u8,
            variadic: instr.operands.variadic,
            operands: operands.collect::<Result<_, Error>>()?,
            implicit_defs: instr.implicit_defs.clone(),
            implicit_uses: instr.implicit_uses.clone(),
        })
    }

    /// The register of a `GIFixedOperand` of `class`.
    fn fixed_register(
        &self,
        operand: Record<'a>,
        class: Option<Class>,
    ) -> Result<Option<PhysReg>, Error> {
        let Some(def) = operand.get("GIFixedRegister").and_then(|value| value.as_def()) else {
            return Ok(None);
        };
        let fits = |&reg: &PhysReg| {
            class.is_none_or(|class| self.classes.containing(reg).any(|other| other == class))
        };
        self.registers.reg(def).filter(fits).map(Some).ok_or_else(|| {
            operand.error(format!("`{operand}` is fixed to `{def}`, which is not in its class"))
        })
    }
}
