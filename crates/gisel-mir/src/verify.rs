//! The verifier's findings as places in the text, and the checks that only a file needs.

use crate::error::{Error, ErrorKind, Place};
use crate::names::{ClassOrBank, UNNAMED};
use crate::text::Span;
use crate::{Document, Function, read};
use gisel_ir::{Inst, Ir, Naming, Opcode, Operand, Register, VerifyError};

impl Naming for Function {
    fn name_opcode(&self, opcode: Opcode) -> &str {
        self.opcode_name(opcode)
    }

    fn name_operand(&self, operand: Operand) -> String {
        self.operand_text(operand)
    }

    fn name_place(&self, inst: Inst) -> String {
        if self.header.is_built {
            return format!("`{}`", self.inst_text(inst));
        }
        format!("line {}", self.line(inst))
    }
}

impl Function {
    /// Checks that the function is well-formed SSA: the operands and types of each
    /// target-independent instruction, definitions and their dominance, phis and terminators.
    pub fn verify(&self) -> Result<(), Error> {
        self.ir.verify_with(self).map_err(|VerifyError { inst, operand, message, .. }| {
            self.refusal(ErrorKind::Malformed, inst, operand, message)
        })?;
        self.verify_foreign_results(|given| matches!(given, ClassOrBank::Bank(_)))
    }

    /// Refuses an instruction with an unknown opcode whose result `is_generic`. Only a generic
    /// instruction defines such a register, so this is a typo, and no pass would touch it.
    fn verify_foreign_results(
        &self,
        is_generic: impl Fn(ClassOrBank) -> bool,
    ) -> Result<(), Error> {
        if !self.names.has_foreign_opcode() {
            return Ok(());
        }
        for inst in self.insts() {
            let opcode = self.opcode(inst);
            if !self.names.is_foreign(opcode) || self.names.is_generic(opcode) {
                continue;
            }
            for (index, operand) in self.operands(inst).enumerate() {
                if operand.is_def()
                    && operand.reg().is_some_and(|reg| {
                        is_generic(ClassOrBank::of(&self.registers()[reg.index()]))
                    })
                {
                    let (name, reg) = (self.opcode_name(opcode), self.operand_text(operand));
                    let message = format!(
                        "`{name}` is an unknown opcode, and its result {reg} has no register class"
                    );
                    return Err(self.refusal(ErrorKind::Malformed, inst, Some(index), message).with_help(
                        "a generic opcode starts with `G_`, and a target's instruction defines a register of a class",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Verifies the function's text, read anew. This also finds operands that name nothing.
    pub fn verify_as_written(&self) -> Result<(), Error> {
        let (mut again, text) = (self.clone(), self.to_string());
        if let Some(at) = text.rfind(UNNAMED).filter(|_| !self.text.contains(UNNAMED)) {
            let place = Place::of(&text, 1, Span::new(at, at + UNNAMED.len()));
            return Err(Error::new(ErrorKind::Malformed, "a number names nothing", Some(place)));
        }
        again.read(Document::of_text(text, self.module.clone(), self.dialect()))?;
        again.verify()
    }

    /// Checks that every register of a generic instruction or a copy has a bank or a class of the
    /// target's, as selection needs. The function has passed [`verify`](Self::verify).
    pub fn verify_banks(&self) -> Result<(), Error> {
        // Which registers have a type cannot be foreseen, so this has no branch.
        let lacks_bank = |data: &Register| !data.ty.is_none() & data.bank().is_none();
        if !self.registers().iter().fold(false, |any, data| any | lacks_bank(data)) {
            return Ok(());
        }
        for inst in self.insts() {
            let opcode = self.opcode(inst);
            let generic = self.names.is_generic(opcode);
            if !generic && opcode != Opcode::COPY {
                continue;
            }
            for (index, operand) in self.operands(inst).enumerate() {
                let Operand::Reg(reg, _) = operand else { continue };
                let data = &self.registers()[reg.index()];
                let known = |class| !generic || self.target().class_name(class).is_some();
                if data.bank().is_none() && !data.class().is_some_and(known) {
                    return Err(self.lacks_bank(inst, index, operand, ClassOrBank::of(data)));
                }
            }
        }
        self.verify_foreign_results(|given| given == ClassOrBank::None)
    }

    #[cold]
    fn lacks_bank(&self, inst: Inst, index: usize, operand: Operand, given: ClassOrBank) -> Error {
        let refuse = |kind, message| self.refusal(kind, inst, Some(index), message);
        let (reg, name) = (self.operand_text(operand), self.name());
        if given != ClassOrBank::None {
            let (given, target) = (self.names.class_or_bank_name(given), self.target());
            let banks = target.description().banks.join(", ");
            let message = format!(
                "`{given}` is neither a bank nor a class of {}, whose banks are {banks}",
                target.name()
            );
            return refuse(ErrorKind::Malformed, message)
                .with_help("is this MIR for another target?");
        }
        let pass = match (self.is_legalized(), self.has_banks()) {
            (_, true) => {
                return refuse(ErrorKind::Malformed, format!("{reg} has no register bank"));
            }
            (true, false) => "register bank selection",
            (false, false) => "the legalizer",
        };
        let message =
            format!("{reg} has no register bank, as `{name}` has not been through {pass}");
        refuse(ErrorKind::NotReady, message).with_help(
            "selection takes what `llc -global-isel -stop-before=instruction-select` writes",
        )
    }

    #[cold]
    fn refusal(
        &self,
        kind: ErrorKind,
        inst: Inst,
        operand: Option<usize>,
        message: String,
    ) -> Error {
        let start = self.source(inst).start as usize;
        let operand = operand.filter(|_| self.is_as_read(inst));
        // The text may lack the immediate that the instruction has in memory.
        let is_short = self.opcode(inst) == Opcode::SUBREG_TO_REG && self.writes_short_subreg();
        let operand = operand.map(|index| index - usize::from(is_short && index > 1));
        let place = match operand.and_then(|index| read::operand_span(&self.text, start, index)) {
            Some(span) => Place::on_line(&self.text, self.line(inst), span),
            None => self.place(inst),
        };
        Error::new(kind, message, Some(place))
    }
}
