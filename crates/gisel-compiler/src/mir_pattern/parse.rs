//! Reads the dags of `match` and `apply`, and expands fragments and instructions written in place.

use super::opcodes::{commuted, instruction};
use super::syntax::{Blame, Code, Item, Modifier, Name, Operand, Result, Term, Trait};
use super::variables::Choices;
use crate::cxx::Token;
use crate::model::Model;
use gisel_tablegen::{Dag, DagArg, DagPart, Record, Value};

/// The deepest nesting of fragments, instructions in place and wrapped operands.
const MAX_DEPTH: usize = 64;
/// The most instructions in one rule, counting those of every alternative.
const MAX_INSTRUCTIONS: usize = 10_000;

const OPTIONS: &[&str] = &[
    "MIFlags",
    "GIKeepFlags",
    "GICommutable",
    "GIThroughCopies",
    "GIMemSize",
    "GIMemFills",
    "GIMemNarrower",
    "GIMemAlign",
    "GIMemSpace",
    "GIMemOrdering",
    "GIMemSimple",
    "GIMemOf",
    "GIImplicitUse",
    "GIImplicitDef",
];

/// What names mean inside one use of a fragment.
#[derive(Default)]
struct Scope<'a> {
    prefix: String,
    params: Vec<(&'a str, Operand<'a>)>,
}

impl<'a> Scope<'a> {
    fn operand(&self, name: &str) -> Operand<'a> {
        match self.params.iter().find(|(param, _)| *param == name) {
            Some((_, given)) => given.clone(),
            None => Operand::named(self.local(name)),
        }
    }

    fn local(&self, name: &str) -> Name {
        format!("{}{name}", self.prefix).into()
    }

    fn code(&self, text: &'a str) -> Code<'a> {
        let mut names: Vec<(&str, Operand<'_>)> = Vec::new();
        for (name, _) in super::code::mentions(text) {
            if names.iter().all(|(seen, _)| *seen != name) {
                names.push((name, self.operand(name)));
            }
        }
        Code { text, names }
    }
}

/// Reads one rule.
pub(super) struct Parser<'m, 'a> {
    model: &'m Model<'a>,
    depth: usize,
    instructions: usize,
    fresh: usize,
    /// The product of the numbers of alternatives of the fragments that the rule uses.
    pub(super) permutations: usize,
    pub(super) choices: Choices<'a>,
    blamed: Vec<DagPart>,
}

impl Blame for Parser<'_, '_> {
    fn blamed(&mut self) -> &mut Vec<DagPart> {
        &mut self.blamed
    }
}

impl<'m, 'a> Parser<'m, 'a> {
    pub(super) fn new(model: &'m Model<'a>, choices: Choices<'a>) -> Self {
        Parser {
            model,
            depth: 0,
            instructions: 0,
            fresh: 0,
            permutations: 1,
            choices,
            blamed: Vec::new(),
        }
    }

    /// The elements of a dag whose operator must be `keyword`.
    pub(super) fn list(&mut self, dag: Dag<'a>, keyword: &str) -> Result<Vec<Item<'a>>> {
        self.on(Some(dag.operator_part()), |this| this.items(dag, keyword, &Scope::default()))
    }

    fn items(&mut self, dag: Dag<'a>, keyword: &str, scope: &Scope<'a>) -> Result<Vec<Item<'a>>> {
        if dag.operator_def().is_none_or(|def| def.name() != keyword) {
            return Err(format!("expected `({keyword} ...)`, found `({} ...)`", dag.operator()));
        }
        if dag.is_empty() {
            return Err(format!("`({keyword})` is empty"));
        }
        let mut out = Vec::new();
        for (index, DagArg { value, name }) in dag.args().enumerate() {
            match self.choices.resolve(value)? {
                Value::String(text) => out.push(Item::Code(scope.code(text), dag.arg_part(index))),
                Value::Dag(inner) => {
                    let name = name.or(inner.operator_name()).map(|name| scope.local(name));
                    self.on(Some(inner.operator_part()), |this| {
                        this.item(inner, name, None, scope, &mut out)
                    })?;
                }
                _ => {
                    self.blamed.push(dag.arg_part(index));
                    return Err(format!(
                        "`{value}` in `{keyword}` is no instruction, condition or code"
                    ));
                }
            }
        }
        Ok(out)
    }

    fn operator(&mut self, dag: Dag<'a>) -> Result<Record<'a>> {
        let head = self.choices.resolve(dag.operator())?;
        head.as_def().ok_or_else(|| format!("`{head}` cannot start a pattern"))
    }

    /// Chooses values for the variables that a formula names.
    fn note_variables(&mut self, value: Value<'a>) -> Result<()> {
        let words = crate::cxx::tokenize(value.as_str().unwrap_or_default());
        let named = words.windows(2).filter(|pair| pair[0] != Token::Punct("$")).map(|it| it[1]);
        for word in words.first().copied().into_iter().chain(named) {
            if let Token::Word(word) = word
                && let Some(def) = self.model.records.def(word)
            {
                self.choices.resolve(Value::Def(def))?;
            }
        }
        Ok(())
    }

    fn fresh(&mut self) -> Name {
        self.fresh += 1;
        format!(".{}", self.fresh).into()
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(format!("the pattern is nested deeper than the limit of {MAX_DEPTH}"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// `result` is the first result of an instruction that is written in place.
    fn item(
        &mut self,
        dag: Dag<'a>,
        name: Option<Name>,
        result: Option<Operand<'a>>,
        scope: &Scope<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<()> {
        let head = self.operator(dag)?;
        let mut operands: Vec<_> = result.into_iter().collect();
        let mut options = Vec::new();
        for (index, arg) in dag.args().enumerate() {
            let part = dag.arg_part(index);
            match self.option(arg, part, scope, out)? {
                Some(option) => options.push(option),
                None if options.is_empty() => operands.push(self.operand(arg, part, scope, out)?),
                None => {
                    self.blamed.push(part);
                    return Err(format!("an operand of `{head}` comes after an option"));
                }
            }
        }
        if is_instruction(head) {
            self.instructions += 1;
            if self.instructions > MAX_INSTRUCTIONS {
                return Err(format!(
                    "the rule is over the limit of {MAX_INSTRUCTIONS} instructions"
                ));
            }
            let mut inst = instruction(self.model, head, Some(operands))?;
            inst.names.extend(name);
            (inst.options, inst.written) = (options, Some(dag.operator_part()));
            out.push(if inst.has_option("GICommutable") {
                let other = commuted(&inst, head.records())?;
                Item::Choice(vec![vec![Item::Inst(inst)], vec![Item::Inst(other)]])
            } else {
                Item::Inst(inst)
            });
        } else if let Some(option) = options.first() {
            self.blamed.push(option.written);
            return Err(format!("`{}` goes with an instruction, not with `{head}`", option.name));
        } else if head.name() == "wip_match_opcode" {
            out.push(self.any_opcode(&operands, name)?);
        } else if head.is_a("GICombinePatFrag") {
            if scope.prefix.is_empty() {
                let count = head.list("Alternatives").map_or(1, |list| list.len());
                self.permutations = self.permutations.saturating_mul(count);
            }
            self.nested(|this| this.fragment(head, operands, name, out))
                .map_err(|fault| within(head, fault))?;
        } else {
            out.push(Item::Call(head, operands, dag.operator_part()));
        }
        Ok(())
    }

    fn any_opcode(&self, opcodes: &[Operand<'a>], name: Option<Name>) -> Result<Item<'a>> {
        if opcodes.is_empty() {
            return Err("`wip_match_opcode` needs an opcode".into());
        }
        let alternative = |operand: &Operand<'a>| match operand.term {
            Term::Def(record) if record.is_a("Instruction") => {
                let mut inst = instruction(self.model, record, None)?;
                inst.names.extend(name.clone());
                Ok(vec![Item::Inst(inst)])
            }
            _ => Err("`wip_match_opcode` takes opcodes only".to_owned()),
        };
        opcodes.iter().map(alternative).collect::<Result<_>>().map(Item::Choice)
    }

    fn fragment(
        &mut self,
        fragment: Record<'a>,
        mut given: Vec<Operand<'a>>,
        name: Option<Name>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<()> {
        let field = |field| fragment.dag(field).map_err(|error| error.message().to_owned());
        let (outs, ins) = (field("OutOperands")?, field("InOperands")?);
        if given.len() != outs.len() + ins.len() {
            let wanted = outs.len() + ins.len();
            return Err(format!("it takes {wanted} operands, but is given {}", given.len()));
        }
        let mut scope = Scope { prefix: format!("{fragment}{}.", self.fresh()), params: vec![] };
        let mut root = None;
        for (param, operand) in outs.args().chain(ins.args()).zip(&mut given) {
            let param_name = param.name.ok_or("a parameter has no name")?;
            if scope.params.iter().any(|(seen, _)| *seen == param_name) {
                return Err(format!("two parameters are named `${param_name}`"));
            }
            let literal = matches!(operand.term, Term::Int(_));
            match param.value.as_def().map(Record::name) {
                Some("gi_imm") if !literal => {
                    return Err(format!("`${param_name}` takes a literal"));
                }
                None | Some("gi_imm" | "gi_mo" | "root") => {}
                Some(other) => return Err(format!("`{other}` is not `root`, `gi_mo` or `gi_imm`")),
            }
            if operand.name.is_none() && !literal {
                operand.name = Some(self.fresh());
            }
            if param.value.as_def().is_some_and(|kind| kind.name() == "root") {
                root = root.or(operand.name.clone());
            }
            scope.params.push((param_name, operand.clone()));
        }
        let list = fragment.list("Alternatives").map_err(|error| error.message().to_owned())?;
        let mut alternatives = Vec::new();
        for alternative in list.iter() {
            let dag = alternative.as_dag().ok_or("an alternative is not a dag")?;
            alternatives.push(self.items(dag, "pattern", &scope)?);
        }
        if alternatives.is_empty() {
            return Err("it has no alternatives".into());
        }
        out.push(Item::Choice(alternatives));
        out.extend(name.zip(root).map(|(name, def)| Item::Label { name, def }));
        Ok(())
    }

    fn option(
        &mut self,
        arg: DagArg<'a>,
        written: DagPart,
        scope: &Scope<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<Option<Modifier<'a>>> {
        let dag = arg.value.as_dag();
        let head = dag.map_or(arg.value.as_def(), Dag::operator_def);
        let Some(name) = head.map(Record::name).filter(|name| OPTIONS.contains(name)) else {
            return Ok(None);
        };
        let args = dag.map_or(Ok(Vec::new()), |dag| self.operands(dag, scope, out))?;
        Ok(Some(Modifier { name, args, written }))
    }

    fn operands(
        &mut self,
        dag: Dag<'a>,
        scope: &Scope<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<Vec<Operand<'a>>> {
        dag.args()
            .enumerate()
            .map(|(at, arg)| self.operand(arg, dag.arg_part(at), scope, out))
            .collect()
    }

    fn operand(
        &mut self,
        arg: DagArg<'a>,
        written: DagPart,
        scope: &Scope<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<Operand<'a>> {
        let mut operand = arg.name.map(|name| scope.operand(name)).unwrap_or_default();
        // A parameter of a fragment keeps the place of what the rule gave for it.
        operand.written.get_or_insert(written);
        self.on(Some(written), |this| {
            this.nested(|this| this.describe(&mut operand, arg.value, scope, out))
        })?;
        Ok(operand)
    }

    /// Adds to `operand` what `value` says of it.
    fn describe(
        &mut self,
        operand: &mut Operand<'a>,
        value: Value<'a>,
        scope: &Scope<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<()> {
        let value = self.choices.resolve(value)?;
        self.note_variables(value)?;
        match value {
            Value::Unset => {}
            Value::String(text) => operand.term = Term::Text(scope.code(text)),
            Value::Def(record) => match as_trait(record, scope)? {
                Some(it) => operand.traits.push(it),
                None if is_complex(record) => operand.term = Term::Call(record, Vec::new()),
                None => operand.term = Term::Def(record),
            },
            Value::Dag(dag) => self.describe_dag(operand, dag, scope, out)?,
            _ => match value.as_int() {
                Some(number) => operand.term = Term::Int(number),
                None => return Err(format!("`{value}` cannot be an operand")),
            },
        }
        Ok(())
    }

    fn describe_dag(
        &mut self,
        operand: &mut Operand<'a>,
        dag: Dag<'a>,
        scope: &Scope<'a>,
        out: &mut Vec<Item<'a>>,
    ) -> Result<()> {
        let head = self.operator(dag)?;
        if is_instruction(head) || head.is_a("GICombinePatFrag") {
            let name = operand.name.get_or_insert_with(|| self.fresh()).clone();
            // A class or type around an instruction in place is that of its result.
            let traits = operand.traits.clone();
            let result = Operand { traits, ..Operand::named(name) };
            let label = dag.operator_name().map(|name| scope.local(name));
            let written = Some(dag.operator_part());
            return self.on(written, |this| this.item(dag, label, Some(result), scope, out));
        }
        let wrapper = as_trait(head, scope)?;
        if wrapper.is_none() && !["GIExpr", "GIValue"].contains(&head.name()) {
            operand.term = Term::Call(head, self.operands(dag, scope, out)?);
            return Ok(());
        }
        let inner = dag.arg(0).filter(|_| dag.len() == 1);
        let inner = inner.ok_or_else(|| format!("`({head} ...)` takes one operand"))?;
        self.note_variables(inner.value)?;
        match self.choices.resolve(inner.value)?.as_str() {
            _ if wrapper.is_some() => {}
            Some(text) if head.name() == "GIValue" => {
                operand.term = Term::Value(scope.code(text));
                return Ok(());
            }
            Some(_) => {}
            None => return Err(format!("`{head}` takes an expression in quotes")),
        }
        operand.traits.extend(wrapper);
        if let Some(name) = inner.name {
            if let Some(outer) = &operand.name {
                return Err(format!("one operand is named both `${name}` and `${outer}`"));
            }
            let given = scope.operand(name);
            operand.traits.extend(given.traits);
            (operand.name, operand.term) = (given.name, given.term);
        }
        self.nested(|this| this.describe(operand, inner.value, scope, out))
    }
}

/// Names the innermost fragment only, as one that uses itself would be named many times.
fn within(fragment: Record<'_>, fault: String) -> String {
    if fault.starts_with("in fragment") {
        fault
    } else {
        format!("in fragment `{fragment}`: {fault}")
    }
}

fn is_instruction(record: Record<'_>) -> bool {
    record.is_a("Instruction") || record.is_a("Intrinsic") || record.name() == "GIInstruction"
}

pub(super) fn is_complex(record: Record<'_>) -> bool {
    record.is_a("ComplexPattern") || record.is_a("GIComplexOperandMatcher")
}

fn as_trait<'a>(record: Record<'a>, scope: &Scope<'a>) -> Result<Option<Trait<'a>>> {
    let is = |classes: &[&str]| classes.iter().any(|class| record.is_a(class));
    let subject = || {
        let text = record.string("OpName").unwrap_or_default();
        let name = text.strip_prefix('$').and_then(|name| scope.operand(name).name);
        name.ok_or_else(|| format!("`{text}` should name an operand, as in GITypeOf<\"$x\">"))
    };
    let formula = || scope.code(record.string("Formula").unwrap_or_default());
    Ok(Some(match record.name() {
        "GIConst" => Trait::Const,
        "GIInts" => Trait::Lanes { float: false },
        "GIFloats" => Trait::Lanes { float: true },
        "GIImm" => Trait::Imm,
        "GIUndef" => Trait::Undef,
        _ if is_complex(record) => return Ok(None),
        _ if is(&["ValueType", "GIScalar", "GIPointer"]) => Trait::Type(record),
        _ if is(&["GITypeOf"]) => Trait::TypeOf(subject()?),
        _ if is(&["GIElementOf"]) => Trait::ElementOf(subject()?),
        _ if is(&["GIType"]) => Trait::Computed(formula()),
        _ if is(&["GIList"]) => Trait::List(formula()),
        _ if is(&["RegisterClass", "RegisterOperand"]) => Trait::Class(record),
        _ if is(&["RegisterBank"]) => Trait::Bank(record),
        _ if is(&["ImmLeaf"]) => Trait::ImmLeaf(record),
        _ if is(&["Operand"]) => Trait::Imm,
        _ if is(&["GIVariadic"]) => {
            let bound = |field| record.int(field).ok().and_then(|n| u8::try_from(n).ok());
            match (bound("MinArgs"), bound("MaxArgs")) {
                (Some(least @ 1..), Some(most)) if most == 0 || most >= least => {
                    Trait::Variadic(least.into(), most.into())
                }
                _ => {
                    return Err(
                        "`GIVariadic` needs 1 <= least <= most <= 255, or 0 for most".into()
                    );
                }
            }
        }
        _ => return Ok(None),
    }))
}
