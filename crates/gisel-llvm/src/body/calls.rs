//! Parameters, calls, returns, and assembly that is empty.

use super::Reader;
use super::intrinsics::{Argument, Intrinsic};
use super::values::{Local, LocalId, Source, for_each_part};
use crate::cursor::Cursor;
use crate::error::{Fault, Result};
use crate::module::attributes::{Passing, read_attribute, read_convention};
use crate::module::header::{self, FunctionHeader, Linkage};
use crate::module::{GlobalId, Module};
use crate::translator::settings::CallFacts;
use crate::translator::{Body, Role};
use crate::types::{Aggregate, IrType, Members};
use gisel_ir::builder::{BlockLabel, Input, SsaValue};
use gisel_ir::calls::{ArgFlags, Parameter, Signature, Structure};
use gisel_ir::{Global, MemAccess};

/// Adds the parameters that a value of type `ty` is passed as.
#[inline]
fn describe(
    module: &Module,
    ty: &IrType,
    passing: Passing,
    out: &mut Vec<Parameter>,
) -> Result<()> {
    // A slot on the stack is aligned as its type is, and at least as an address. No other is known.
    let unusual = passing.stack_align.filter(|&(stated, _)| {
        let least = module.pointer.natural_align_log2();
        !module.extent(ty).is_ok_and(|it| it.align_log2.max(least) == stated.max(least))
    });
    if let Some(at) = passing.unsupported.or(unusual.map(|it| it.1)).map(|at| at as usize) {
        return Err(Fault::unsupported(format_args!(
            "the attribute `{}`",
            module.cursor(at).token()
        ))
        .at(at));
    }
    let (start, Passing { flags, object: (size, align_log2), .. }) = (out.len(), passing);
    match ty {
        IrType::Scalar(ty) if flags.contains(ArgFlags::BY_VALUE) => {
            out.push(Parameter::by_value(*ty, size, align_log2).with_flags(flags));
        }
        IrType::Scalar(ty) => out.push(Parameter::new(*ty).with_flags(flags)),
        // A convention would take it for its element, and look for that in another register.
        IrType::Vector(ty) if !ty.is_vector() && !ty.kind().is_float() => {
            return Err(Fault::unsupported("passing a vector of one integer"));
        }
        _ => for_each_part(ty, |ty, _| {
            out.push(Parameter::new(ty).with_flags(flags));
            Ok(())
        })?,
    }
    if let IrType::Aggregate(aggregate) = ty
        && let Aggregate { members: Members::Array(..), .. } = **aggregate
        && let [first, rest @ ..] = &out[start..]
        && rest.iter().all(|part| part == first)
    {
        let members = Parameter::aggregate(first.ty(), 1 + rest.len() as u32);
        out.splice(start.., members.map(|member| member.with_flags(flags)));
    }
    Ok(())
}

/// Any convention will do for a function that only this module can call, so C's does.
fn check_convention(
    module: &Module,
    name: &str,
    callee: Option<GlobalId>,
    at: usize,
) -> Result<()> {
    let linkage = callee.map(|callee| module.header(callee)).transpose()?.map(|it| it.linkage);
    match (name, linkage) {
        ("fastcc" | "coldcc", Some(Linkage::Private | Linkage::Internal)) => Ok(()),
        ("fastcc" | "coldcc", _) => {
            Err(Fault::unsupported(format_args!("`{name}` for a function that is not internal")))
        }
        _ => Err(Fault::unsupported(format_args!("the calling convention `{name}`"))),
    }
    .map_err(|fault| fault.at(at))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CallKind {
    Plain,
    /// It may become a tail call.
    Tail,
    MustTail,
    Invoke,
}

/// How a function goes on after a call.
pub(super) enum Called {
    /// With the next instruction, and this result.
    Returns(Local),
    /// In this block.
    Jumps(Local, BlockLabel),
    /// It does not. The return after the tail call has been read.
    Leaves,
}

/// Where assembly leaves an output: in a part of its result, or at an address.
enum Output {
    Result(usize),
    Memory(Argument),
}

impl<'t> Reader<'_, 't> {
    /// A signature whose `results` are the parts of a value of type `ty`. Unless it has a convention of its
    /// own, the other side may be another compiler's.
    #[inline]
    fn signature(
        &mut self,
        [mut parameters, mut unnamed, mut results]: [Vec<Parameter>; 3],
        ty: &IrType,
        is_variadic: bool,
        is_foreign: bool,
    ) -> Result<Signature> {
        let all = parameters.iter_mut().chain(&mut unnamed).chain(&mut results);
        for it in all.filter(|it| is_foreign && (it.ty().is_vector() || it.ty().bits() > 128)) {
            *it = it.with_flags(ArgFlags::FOREIGN);
            self.widest_vector = self.widest_vector.max(it.ty().bits());
        }
        let is_small = results.len() < 2 && results.iter().all(|it| it.ty().bits() <= 64);
        let signature = Signature::new(parameters, results);
        let signature = if is_variadic { signature.variadic(unnamed) } else { signature };
        if is_small {
            return Ok(signature);
        }
        let (extent, mut offsets) = (self.module.extent(ty)?, Vec::new());
        for_each_part(ty, |_, offset| {
            offsets.push(offset);
            Ok(())
        })?;
        Ok(signature.with_structure(Structure {
            offsets,
            size: extent.bytes,
            align_log2: extent.align_log2,
        }))
    }

    pub(super) fn parameters(&mut self, body: Body) -> Result<()> {
        let (module, FunctionHeader { convention, result, parameters, is_variadic, .. }) =
            (self.module, self.header);
        if let Some((name, at)) = convention {
            check_convention(module, name, Some(body.global), *at)?;
        }
        let described = |list: &[header::Parameter]| {
            let mut out = Vec::new();
            for header::Parameter { ty, passing, at, .. } in list {
                let checked = for_each_part(ty, |_, _| Ok(()));
                checked
                    .and_then(|()| describe(module, ty, *passing, &mut out))
                    .map_err(|it| it.at(*at))?;
            }
            Ok::<_, Fault>(out)
        };
        let lists = [described(parameters)?, Vec::new(), described(std::slice::from_ref(result))?];
        let signature = self.signature(lists, &result.ty, *is_variadic, convention.is_none())?;
        let mut values = self.b.parameters(&signature)?.into_iter();
        for parameter in parameters {
            let start = self.values.parts.len();
            self.values.parts.extend(values.by_ref().take(parameter.ty.parts() as usize));
            let id = match parameter.name_at {
                Some(at) => self.values.read_local(&mut module.cursor(at))?,
                None => self.values.next_unnamed(),
            };
            let value = self.values.result(&parameter.ty, start);
            self.values.define(&mut self.b, id, value).map_err(|fault| fault.at(parameter.at))?;
        }
        Ok(())
    }

    pub(super) fn ret(&mut self) -> Result<()> {
        let (ty, wanted) = (self.ty()?, &self.header.result.ty);
        if ty.simple() != wanted.simple() || ty.parts() != wanted.parts() {
            return Err(Fault::malformed("the function returns another type"));
        }
        let parts = if let IrType::Void = ty { 0..0 } else { self.parts(&ty)? };
        Ok(self.b.ret(&self.values.parts[parts])?)
    }

    /// Calls a function of a run-time library that takes addresses and gives nothing.
    pub(super) fn call_library(&mut self, name: &str, arguments: &[SsaValue]) -> Result<()> {
        let unit = &self.translator.unit;
        let callee =
            self.b.global(name, unit.find(name).map_or(Global::function(), |it| unit[it].facts))?;
        let signature = Signature::new(arguments.iter().map(|_| self.module.pointer.into()), []);
        Ok(self.b.call(callee, &signature, arguments).map(drop)?)
    }

    /// Reads where an `invoke` goes on: if its callee returns, and if that throws.
    fn destinations(&mut self) -> Result<(BlockLabel, BlockLabel)> {
        let normal = self.c.expect_word("to").and_then(|()| self.label())?;
        Ok((normal, self.c.expect_word("unwind").and_then(|()| self.label())?))
    }

    /// If all that follows a call is the return of `result` or of nothing, gives the cursor after that.
    fn after_return(&mut self, result: Option<LocalId>) -> Option<Cursor<'t>> {
        let mut c = self.c;
        while c.eat(b',') {
            c.name(1).and_then(|_| c.skip_metadata()).ok()?;
        }
        while c.peek() == b'#' {
            c.name(1).and_then(|_| c.skip_arguments()).ok()?;
        }
        c.eat_word("ret").then_some(())?;
        let gives_result = match self.module.ty(&mut c).ok()? {
            IrType::Void => matches!(self.header.result.ty, IrType::Void),
            ty => {
                ty.parts() == self.header.result.ty.parts()
                    && c.peek() == b'%'
                    && self.values.read_local(&mut c).ok() == result
            }
        };
        gives_result.then_some(c)
    }

    /// Translates a call whose result is to have the name `name`.
    pub(super) fn call(&mut self, kind: CallKind, name: Option<LocalId>) -> Result<Called> {
        let called = self.bare_call(kind, name)?;
        match (kind, called) {
            // What is no real call does not throw.
            (CallKind::Invoke, Called::Returns(result)) => {
                Ok(Called::Jumps(result, self.destinations()?.0))
            }
            (_, called) => Ok(called),
        }
    }

    fn bare_call(&mut self, kind: CallKind, name: Option<LocalId>) -> Result<Called> {
        let (module, flags) = (self.module, self.flags());
        let (convention_at, convention) = (self.c.at, read_convention(&mut self.c)?);
        let mut returned = module.passing(&mut self.c)?;
        let (at, ty) = (self.c.at, module.ty(&mut self.c)?);
        let (ty, named) = if let IrType::Function(ty) = &ty { (&ty.0, ty.1) } else { (&ty, None) };
        for_each_part(ty, |_, _| Ok(())).map_err(|fault| fault.at(at))?;
        if self.c.peek() == b'a' && self.c.eat_word("asm") {
            return self.assembly(ty).map(Called::Returns);
        }

        let before = self.c;
        let callee = match self.source(&IrType::Scalar(module.pointer)) {
            // An intrinsic need not be declared.
            Err(_) if before.token().starts_with("@llvm.") => None,
            callee => Some(callee?),
        };
        let global = if let Some(Source::Global(global)) = callee { Some(global) } else { None };
        let (callee, mut facts) =
            match (callee, global.map(|it| &self.translator.roles[it.index()])) {
                (Some(callee), Some(Role::Item(_, facts))) => (callee, facts.clone()?),
                (Some(callee), None | Some(Role::Special)) => (callee, CallFacts::default()),
                (_, Some(Role::TargetIntrinsic(name))) => {
                    let declared = global
                        .and_then(|it| module.partial_header(it).function())
                        .unwrap_or(self.header);
                    return self.target_intrinsic(name, declared, ty).map(Called::Returns);
                }
                (_, role) => {
                    let name = before.token();
                    let intrinsic = match role {
                        Some(Role::Intrinsic(intrinsic)) => *intrinsic,
                        _ => name.strip_prefix('@').and_then(Intrinsic::named),
                    };
                    let refusal =
                        || Fault::unsupported(format_args!("the intrinsic `{name}`")).at(before.at);
                    return self
                        .intrinsic(intrinsic.ok_or_else(refusal)?, flags, ty)
                        .map(Called::Returns);
                }
            };
        if let Some(name) = &convention {
            check_convention(module, name, global, convention_at)?;
        }

        // As in LLVM, a call has the attributes of its callee's declaration too.
        let declared = global.map(|it| module.header(it)).transpose()?.and_then(|it| it.function());
        let inherit = |passing: &mut Passing, ty: &IrType, from: Option<&header::Parameter>| {
            if let Some(from) =
                from.filter(|it| passing.flags.is_empty() && it.ty.simple() == ty.simple())
            {
                *passing = Passing {
                    unsupported: passing.unsupported.or(from.passing.unsupported),
                    stack_align: passing.stack_align.or(from.passing.stack_align),
                    ..from.passing
                };
            }
        };
        let (start, mut parameters, mut count, mut named_parts) =
            (self.values.parts.len(), Vec::new(), 0, 0);
        self.c.expect(b'(')?;
        while self.c.next_in_list(count == 0, b')')? {
            if self.c.peek() == b'.' {
                return Err(Fault::unsupported("passing on a function's own `...`").at(self.c.at));
            }
            let (at, ty) = (self.c.at, self.ty()?);
            let mut passing = module.passing(&mut self.c)?;
            inherit(&mut passing, &ty, declared.and_then(|it| it.parameters.get(count)));
            describe(module, &ty, passing, &mut parameters).map_err(|fault| fault.at(at))?;
            self.parts(&ty)?;
            count += 1;
            named_parts = if named.is_none_or(|named| count <= named) {
                parameters.len()
            } else {
                named_parts
            };
        }
        let is_known_twice = facts.returns_twice;
        facts.add(self.call_attributes()?);
        if facts.returns_twice && !is_known_twice {
            return Err(Fault::unsupported(
                "`returns_twice` on a call whose callee is not declared so",
            ));
        }
        if facts.is_cold {
            self.b.mark_cold();
        }

        let (mut results, unnamed) = (Vec::new(), parameters.split_off(named_parts));
        inherit(&mut returned, ty, declared.map(|it| &it.result));
        describe(module, ty, returned, &mut results)?;
        let signature = self.signature(
            [parameters, unnamed, results],
            ty,
            named.is_some(),
            convention.is_none(),
        )?;
        let callee: Input<'_> = match global.filter(|&it| module.facts(it).tls.is_none()) {
            Some(global) => self.values.global(&mut self.b, global)?.0.into(),
            None => self
                .values
                .term(&mut self.b, module.pointer, &callee)
                .and_then(|it| self.ssa(it))?
                .into(),
        };
        // A linker may turn a jump to a weak symbol that is absent into nothing.
        let may_be_absent = global.is_some_and(|it| module.facts(it).extern_weak);
        if may_be_absent && kind == CallKind::MustTail {
            return Err(Fault::unsupported("`musttail` to an `extern_weak` function"));
        }
        let is_wanted = kind == CallKind::MustTail
            || kind == CallKind::Tail && self.makes_tail_calls && !may_be_absent;
        match is_wanted.then(|| self.after_return(name)).flatten() {
            Some(after) => {
                match self.b.tail_call(callee, &signature, &self.values.parts[start..]) {
                    Ok(()) => {
                        self.attachments()?;
                        self.c = after;
                        return Ok(Called::Leaves);
                    }
                    Err(error) if kind == CallKind::MustTail => return Err(error.into()),
                    Err(_) => {}
                }
            }
            None if kind == CallKind::MustTail => {
                return Err(Fault::malformed("a return of its result must follow this"));
            }
            None => {}
        }
        let destinations = (kind == CallKind::Invoke).then(|| self.destinations()).transpose()?;
        let results = match destinations {
            Some((_, pad)) => {
                self.b.invoke(callee, &signature, &self.values.parts[start..], pad)?
            }
            None => self.b.call(callee, &signature, &self.values.parts[start..])?,
        };
        self.values.parts.truncate(start);
        self.values.parts.extend(results);
        let result = self.values.result(ty, start);
        Ok(destinations
            .map_or(Called::Returns(result), |(normal, _)| Called::Jumps(result, normal)))
    }

    /// Reads what follows the arguments of a call, but for operand bundles.
    pub(super) fn call_attributes_alone(&mut self) -> Result<CallFacts> {
        let mut facts = CallFacts::default();
        while !self.c.starts_line() {
            match self.c.peek() {
                b'#' => {
                    let group = self
                        .c
                        .short_digits(1)
                        .ok_or_else(|| self.c.expected("a group's number"))?;
                    facts.add(
                        self.translator
                            .groups
                            .get(&group)
                            .cloned()
                            .transpose()?
                            .unwrap_or_default(),
                    );
                }
                b'"' => facts.add(CallFacts::of([&read_attribute(&mut self.c)?])?),
                b'a'..=b'z' if crate::translator::settings::is_keyword(self.c.peek_word()) => {
                    facts.add(CallFacts::of([&read_attribute(&mut self.c)?])?);
                }
                _ => break,
            }
        }
        Ok(facts)
    }

    #[inline]
    pub(super) fn call_attributes(&mut self) -> Result<CallFacts> {
        let facts = self.call_attributes_alone()?;
        if self.c.eat(b'[') {
            return Err(Fault::unsupported(format_args!("the operand bundle {}", self.c.token()))
                .at(self.c.at));
        }
        Ok(facts)
    }

    /// Assembly with no instructions does nothing, but a program uses it to hide a value or to order memory.
    fn assembly(&mut self, ty: &IrType) -> Result<Local> {
        while ["sideeffect", "inteldialect", "unwind", "alignstack"]
            .iter()
            .any(|it| self.c.eat_word(it))
        {}
        let (at, text) = (self.c.at, self.c.bytes(0)?);
        // Rust's crates name their operands in a comment, since each must be used.
        let comment = text.trim_ascii().strip_prefix(b"/*").and_then(|it| it.strip_suffix(b"*/"));
        // Any star may end it early, once the `$` escapes are expanded.
        let is_comment = comment.is_some_and(|it| !it.contains(&b'*'));
        if !text.trim_ascii().is_empty() && !is_comment {
            return Err(Fault::unsupported("assembly that is not empty").at(at));
        }
        let (at, constraints) = (self.c.expect(b',').map(|()| self.c.at)?, self.c.string()?);
        let arguments = self.arguments()?;
        self.call_attributes()?;

        let (mut outputs, mut arguments) = (Vec::new(), arguments.into_iter());
        let (start, mut results) = (self.values.parts.len(), 0);
        for_each_part(ty, |ty, _| {
            Ok(self.b.undef(ty.plain()).map(|any| self.values.parts.push(any))?)
        })?;
        for constraint in constraints.split_terminator(',').filter(|it| !it.starts_with('~')) {
            let is_result = constraint.starts_with('=') && !constraint.contains('*');
            if constraint.contains('{') || constraint.contains('@') {
                return Err(
                    Fault::unsupported("assembly with an operand in a named register").at(at)
                );
            }
            let argument = if is_result { None } else { arguments.next() };
            if constraint.starts_with('=') {
                outputs.push(argument.map_or(Output::Result(start + results), Output::Memory));
                results += usize::from(is_result);
                continue;
            }
            let tie = constraint.split('|').find_map(|choice| choice.parse::<usize>().ok());
            let Some((tie, argument)) = tie.zip(argument) else { continue };
            let value = self.value(&argument)?;
            let value_type = self.b.type_of(value)?;
            match outputs.get(tie) {
                Some(Output::Memory(address)) => {
                    let address = self.value(address)?;
                    self.b.store(value, address, MemAccess::new(value_type))?;
                }
                Some(&Output::Result(at))
                    if self
                        .values
                        .parts
                        .get(at)
                        .is_some_and(|&it| self.b.type_of(it).is_ok_and(|ty| ty == value_type)) =>
                {
                    self.values.parts[at] = value;
                }
                _ => return Err(Fault::unsupported("assembly that ties unlike operands").at(at)),
            }
        }
        if constraints.contains("~{memory}") || constraints.contains('*') {
            self.compiler_barrier()?;
        }
        Ok(self.values.result(ty, start))
    }
}
