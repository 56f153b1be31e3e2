//! Reads a `GIExpansion`.

use super::expression;
use crate::model::{Mode, Model};
use gisel_bytecode::Expr;
use gisel_bytecode::emission::{
    Emission, Expansion, Mnemonic, Purpose, Request, Source, Step, Test,
};
use gisel_ir::{Opcode, PhysReg, TargetFlags};
use gisel_tablegen::{Dag, DagArg, Error, Record, Value};

/// `flags` is the register of the condition flags.
pub(super) fn import<'a>(
    model: &Model<'a>,
    def: Record<'a>,
    flags: Option<PhysReg>,
) -> Result<Expansion, Error> {
    let purpose = Purpose::ALL.iter().find(|it| def.is_a(it.1)).map(|it| it.0);
    let purpose = purpose.ok_or_else(|| def.error("say when it applies, as `GIEmitAs` does"))?;
    let mut reader = Reader { model, def, names: vec![], labels: vec![], tests: vec![] };
    let inst = def.dag("Inst")?;
    let of = reader.mnemonic(inst)?;
    inst.args().try_for_each(|arg| reader.operand(arg))?;

    let dag = |it: Value<'a>| it.as_dag().ok_or_else(|| def.error(format!("`{it}` is no step")));
    let dags: Vec<_> = def.list("Steps")?.iter().map(dag).collect::<Result<_, _>>()?;
    dags.iter().filter(|it| operator(**it) == "GILabel").try_for_each(|&it| reader.label(it))?;
    let steps = dags.into_iter().filter_map(|step| reader.step(step).transpose());
    let steps: Vec<_> = steps.collect::<Result<_, _>>()?;

    let writes_flags = |mnemonic| match mnemonic {
        Mnemonic::Inst { opcode } => (model.instrs.get(opcode).zip(flags))
            .is_some_and(|(instr, flags)| instr.implicit_defs.contains(&flags)),
        Mnemonic::Request { .. } => false,
    };
    let writes = |it: &Step| matches!(*it, Step::Emit { mnemonic, .. } if writes_flags(mnemonic));
    Ok(Expansion {
        of,
        purpose,
        features: model.required_features(def)?.into(),
        changes_flags: def.bit("ChangesFlags")? || writes_flags(of) != steps.iter().any(writes),
        tests: reader.tests,
        steps,
    })
}

fn operator(dag: Dag<'_>) -> &str {
    dag.operator_def().map_or("", Record::name)
}

struct Reader<'m, 'a> {
    model: &'m Model<'a>,
    def: Record<'a>,
    /// The name of each operand of what is expanded.
    names: Vec<Option<&'a str>>,
    labels: Vec<&'a str>,
    tests: Vec<Test>,
}

impl<'a> Reader<'_, 'a> {
    fn mnemonic(&self, dag: Dag<'a>) -> Result<Mnemonic, Error> {
        let instr = dag.operator_def().and_then(|def| self.model.instrs.of(def));
        let request = Request::ALL.iter().find(|it| it.name() == operator(dag));
        let (mnemonic, count) = match (
            instr.filter(|it| it.opcode >= Opcode::FIRST_TARGET),
            request,
        ) {
            (Some(it), _) => (Mnemonic::Inst { opcode: it.opcode }, it.operands.flat.len()),
            (_, Some(&request)) => (Mnemonic::Request { request }, request.operands()),
            _ => return Err(self.fault(dag, "is no instruction of the target's, and no request")),
        };
        if count > Emission::MAX_OPERANDS {
            let most = Emission::MAX_OPERANDS;
            return Err(self.fault(dag, &format!("is over the limit of {most} operands")));
        }
        if dag.len() != count {
            return Err(self.fault(dag, &format!("must have {count} operands")));
        }
        Ok(mnemonic)
    }

    fn fault(&self, what: impl std::fmt::Display, why: &str) -> Error {
        self.def.error(format!("`{what}` {why}"))
    }

    /// The register of a def, which may be `zero_reg`.
    fn register(&self, def: Record<'a>) -> Option<PhysReg> {
        self.model.registers.reg(def).or((def.name() == "zero_reg").then_some(PhysReg::NONE))
    }

    /// The flags and the argument of `(Flags $symbol)`.
    fn flagged(&self, dag: Dag<'a>) -> Option<(TargetFlags, DagArg<'a>)> {
        self.model.target_flags(dag.operator_def()?).zip(dag.arg(0).filter(|_| dag.len() == 1))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|it| *it == Some(name))
    }

    /// Reads the next operand of what is expanded.
    fn operand(&mut self, arg: DagArg<'a>) -> Result<(), Error> {
        let (operand, mut name) = (self.names.len() as u8, arg.name);
        let test = match arg.value {
            Value::Unset => Some(None),
            Value::Def(def) => match self.register(def) {
                Some(reg) => Some(Some(Test::IsRegister { operand, reg })),
                None => (self.model.classes.of(def, Mode::DEFAULT))
                    .map(|class| Some(Test::InClass { operand, class })),
            },
            Value::Dag(dag) => self.flagged(dag).map(|(flags, symbol)| {
                name = symbol.name;
                Some(Test::HasFlags { operand, flags })
            }),
            other => other.as_int().map(|value| Some(Test::IsNumber { operand, value })),
        };
        self.tests.extend(test.ok_or_else(|| self.fault(arg.value, "matches no operand"))?);
        if let Some(other) = name.and_then(|name| self.position(name)) {
            self.tests.push(Test::IsSameAs { operand, other: other as u8 });
        }
        self.names.push(name);
        Ok(())
    }

    fn label(&mut self, dag: Dag<'a>) -> Result<(), Error> {
        let is_new = |name: &&str| !self.labels.contains(name) && self.position(name).is_none();
        let name = dag.arg(0).and_then(|arg| arg.name).filter(is_new);
        self.labels.push(name.ok_or_else(|| self.fault(dag, "needs a name that is new"))?);
        if self.labels.len() > Emission::MAX_LABELS {
            let most = Emission::MAX_LABELS;
            return Err(self.fault(dag, &format!("is over the limit of {most} labels")));
        }
        Ok(())
    }

    /// A check is no step, and joins the tests.
    fn step(&mut self, dag: Dag<'a>) -> Result<Option<Step>, Error> {
        if operator(dag) == "GICheck" {
            self.tests.push(Test::Holds { condition: self.expression(dag)? });
            return Ok(None);
        }
        let sources: Vec<_> = dag.args().map(|arg| self.source(arg)).collect::<Result<_, _>>()?;
        let byte = |source: &Source| match *source {
            Source::Number { value } => u8::try_from(value).ok(),
            _ => None,
        };
        let step = match (operator(dag), &sources[..]) {
            ("GILabel", &[Source::Label { label }]) => Some(Step::Label { label }),
            ("GIBytes", all) => {
                all.iter().map(byte).collect::<Option<_>>().map(|bytes| Step::Bytes { bytes })
            }
            ("GITrapSite", [code]) => Some(Step::TrapSite { code: code.clone() }),
            ("GIRelocate", [Source::Number { value }, symbol]) => u32::try_from(*value)
                .ok()
                .map(|elf_type| Step::Relocate { elf_type, symbol: symbol.clone() }),
            ("GILabel" | "GITrapSite" | "GIRelocate", _) => None,
            _ => Some(Step::Emit { mnemonic: self.mnemonic(dag)?, operands: sources }),
        };
        step.map(Some).ok_or_else(|| self.fault(dag, "has operands that do not suit it"))
    }

    fn text(&self, dag: Dag<'a>) -> Result<&'a str, Error> {
        let text = dag.arg(0).filter(|_| dag.len() == 1).and_then(|arg| arg.value.as_str());
        text.ok_or_else(|| self.fault(dag, "must have one string"))
    }

    fn expression(&self, dag: Dag<'a>) -> Result<Expr, Error> {
        expression(self.model, self.def, self.text(dag)?, |name| self.position(name))
    }

    fn source(&self, arg: DagArg<'a>) -> Result<Source, Error> {
        let source = match arg.value {
            Value::Unset => {
                let name = arg.name.unwrap_or("?");
                let label = self.labels.iter().position(|&it| it == name);
                let label = label.map(|at| Source::Label { label: at as u8 });
                let operand = self.position(name).map(|at| Source::Operand { operand: at as u8 });
                return operand
                    .or(label)
                    .ok_or_else(|| self.fault(format!("${name}"), "is not defined"));
            }
            Value::Def(def) => self.register(def).map(|reg| Source::Register { reg }),
            Value::Dag(dag) => self.converted(dag)?,
            other => other.as_int().map(|value| Source::Number { value }),
        };
        source.ok_or_else(|| self.fault(arg.value, "cannot be an operand of a step"))
    }

    fn converted(&self, dag: Dag<'a>) -> Result<Option<Source>, Error> {
        match operator(dag) {
            "GIExpr" => return Ok(Some(Source::Computed { value: self.expression(dag)? })),
            "GISymbolNamed" => {
                let (name, flags) = (self.text(dag)?.into(), TargetFlags::NONE);
                return Ok(Some(Source::Named { name, flags }));
            }
            _ => {}
        }
        let Some(inner) = dag.arg(0).filter(|_| dag.len() == 1) else { return Ok(None) };
        let class = dag.operator_def().and_then(|def| self.model.classes.of(def, Mode::DEFAULT));
        Ok(match (self.source(inner)?, class, self.flagged(dag).map(|it| it.0)) {
            (Source::Operand { operand }, Some(class), _) => {
                Some(Source::InClass { operand, class })
            }
            (Source::Operand { operand }, _, Some(flags)) => {
                Some(Source::WithFlags { operand, flags })
            }
            (Source::Named { name, .. }, _, Some(flags)) => Some(Source::Named { name, flags }),
            _ => None,
        })
    }
}
