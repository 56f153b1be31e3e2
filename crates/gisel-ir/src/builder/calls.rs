//! Parameters, calls and returns, by the target's calling convention.

use super::{ENTRY, FunctionBuilder, Input, Misuse, Result, SsaValue};
use crate::calls::{CallError, Entry, Parameter, Sequence, Signature};
use crate::{Inst, MemAccess, Operand, Reg, Register, SymbolKind, Type};
use alloc::{format, string::ToString, sync::Arc, vec::Vec};

impl FunctionBuilder {
    /// Uses the target's convention of this name, such as `lp64`, and not its usual one. This is the
    /// module flag `target-abi`.
    pub fn set_abi(&mut self, name: &str) -> Result<()> {
        let conventions = &self.target().description().conventions;
        if !conventions.iter().any(|convention| convention.name == name) {
            return Err(self.refuse_call(CallError::UnknownAbi(name.into())));
        }
        self.function.set_module_flag("target-abi", name);
        Ok(())
    }

    /// Gives the function its signature, once, and gives the value of each parameter. They are read
    /// as the entry block opens, whichever block is current.
    pub fn parameters(&mut self, signature: &Signature) -> Result<Vec<SsaValue>> {
        if self.entry.is_some() {
            return Err(
                self.misuse(Misuse::Signature, "the function has a signature already".into())
            );
        }
        if signature.named.is_some_and(|named| named < signature.parameters.len()) {
            let message = "a definition lists no unnamed parameters; read them by `va_arg`";
            return Err(self.misuse(Misuse::Signature, message.into()));
        }
        let (insts, (values, entry)) = self.sequence(|sequence| sequence.entry(signature))?;
        insts.into_iter().for_each(|inst| self.place_among_inputs(inst));
        self.entry = Some(Arc::new(entry));
        Ok(values
            .into_iter()
            .map(|reg| SsaValue { reg, block: ENTRY, owner: self.owner })
            .collect())
    }

    /// Calls a [`global`](Self::global), or the address that a value holds, and gives the results.
    pub fn call<'a>(
        &mut self,
        callee: impl Into<Input<'a>>,
        signature: &Signature,
        arguments: &[SsaValue],
    ) -> Result<Vec<SsaValue>> {
        self.check_open()?;
        let (callee, address) = self.callee(callee.into())?;
        let values = arguments;
        let arguments = self.passed(values, &signature.parameters, "argument")?;
        let start = self.function.checkpoint();
        let results = signature.results.iter();
        let function = &mut self.function;
        let results =
            results.map(|it| function.add_reg(Register::new(function.passed_type(it.ty()))));
        let results: Vec<Reg> = results.collect();
        let made = self.sequence(|it| it.call(callee, signature, &arguments, &results));
        let (insts, ()) = made.inspect_err(|_| self.function.roll_back(start))?;
        self.append_sequence(&insts, values);
        address.into_iter().for_each(|address| self.note_use(address, insts.first().copied()));
        Ok(results.into_iter().map(|reg| self.value(reg)).collect())
    }

    /// The operand for a callee, and its value if it is an address.
    fn callee(&self, callee: Input<'_>) -> Result<(Operand, Option<SsaValue>)> {
        match callee {
            Input::Symbol(it) if it.symbol.kind == SymbolKind::Global => {
                self.owns(it.owner, "symbol").map(|()| (it.symbol.into(), None))
            }
            Input::Value(address) if self.type_of(address)? == self.pointer_type() => {
                Ok((address.reg.into(), Some(address)))
            }
            _ => Err(self.misuse(Misuse::Operands, "a callee is a global or an address".into())),
        }
    }

    /// Ends the block with a call that returns straight to this function's caller, after the frame is gone.
    ///
    /// It is refused if the target has no such instruction, if anything would be passed in memory, or if the
    /// callee's results are not this function's. Then [`call`](Self::call) and [`ret`](Self::ret) may follow.
    pub fn tail_call<'a>(
        &mut self,
        callee: impl Into<Input<'a>>,
        signature: &Signature,
        arguments: &[SsaValue],
    ) -> Result<()> {
        let (entry, (callee, address)) = (self.signed_entry()?, self.callee(callee.into())?);
        let regs = self.passed(arguments, &signature.parameters, "argument")?;
        let (insts, ()) = self.sequence(|it| it.tail_call(&entry, callee, signature, &regs))?;
        self.check_guard()?;
        self.append_sequence(&insts, arguments);
        address.into_iter().for_each(|address| self.note_use(address, insts.first().copied()));
        self.close()
    }

    /// Ends the block with a return of the results that the signature lists.
    pub fn ret(&mut self, results: &[SsaValue]) -> Result<()> {
        let entry = self.signed_entry()?;
        let values = self.passed(results, &entry.signature.results, "result")?;
        self.check_guard()?;
        let (insts, ()) = self.sequence(|sequence| sequence.ret(&entry, &values))?;
        self.append_sequence(&insts, results);
        self.close()
    }

    /// The address of a new `va_list` that is set to the function's unnamed arguments.
    pub fn va_list(&mut self) -> Result<SsaValue> {
        let pointer = self.pointer_type();
        let convention = self.function.convention(None).map_err(|error| self.refuse_call(error))?;
        let slot =
            self.stack_slot(convention.va_list_bytes(pointer), pointer.natural_align_log2())?;
        let list = self.address(slot)?;
        self.va_start(list).map(|()| list)
    }

    /// Sets the `va_list` at an address to the function's unnamed arguments.
    pub fn va_start(&mut self, list: SsaValue) -> Result<()> {
        let entry = self.signed_entry()?;
        if entry.signature.named.is_none() {
            return Err(self.misuse(Misuse::Signature, "the function is not variadic".into()));
        }
        self.passed(&[list], &[self.pointer_type().into()], "argument")?;
        let (insts, ()) = self.sequence(|sequence| {
            sequence.va_start(&entry, list.reg);
            Ok(())
        })?;
        self.append_sequence(&insts, &[list]);
        Ok(())
    }

    /// Copies the `va_list` at the address `from` to the address `to`.
    pub fn va_copy(&mut self, to: SsaValue, from: SsaValue) -> Result<()> {
        let pointer = self.pointer_type();
        let convention = self.function.convention(None).map_err(|error| self.refuse_call(error))?;
        let (word, access) = (Type::scalar(pointer.element_bits()), MemAccess::aligned(pointer));
        for at in (0..convention.va_list_bytes(pointer)).step_by(1 << access.align_log2) {
            let at = self.int(word, at as i64)?;
            let (to, from) = (self.ptr_add(to, at)?, self.ptr_add(from, at)?);
            let part = self.load(from, access)?;
            self.store(part, to, access)?;
        }
        Ok(())
    }

    /// Reads the next argument of the `va_list` at an address. The kind of `ty` says if it is a float.
    pub fn va_arg(&mut self, list: SsaValue, ty: Type) -> Result<SsaValue> {
        self.check_open()?;
        self.passed(&[list], &[self.pointer_type().into()], "argument")?;
        let (insts, value) = self.sequence(|sequence| sequence.va_arg(list.reg, ty))?;
        self.append_sequence(&insts, &[list]);
        Ok(self.value(value))
    }

    fn signed_entry(&self) -> Result<Arc<Entry>> {
        self.check_open()?;
        let message = "the function has no signature; give it one by `parameters`";
        self.entry.clone().ok_or_else(|| self.misuse(Misuse::Signature, message.into()))
    }

    /// The registers of `values`, if they are what is `wanted`.
    fn passed(&self, values: &[SsaValue], wanted: &[Parameter], what: &str) -> Result<Vec<Reg>> {
        let refuse = |message| Err(self.misuse(Misuse::Signature, message));
        if values.len() != wanted.len() {
            return refuse(format!("it takes {} {what}s, not {}", wanted.len(), values.len()));
        }
        for (at, (&value, wanted)) in values.iter().zip(wanted).enumerate() {
            let ty = self.type_of(value)?;
            if !ty.matches(wanted.ty()) {
                return refuse(format!("{what} {at} must be {}, not {ty}", wanted.ty()));
            }
        }
        Ok(values.iter().map(|value| value.reg).collect())
    }

    pub(super) fn sequence<T>(
        &mut self,
        fill: impl FnOnce(&mut Sequence<'_>) -> core::result::Result<T, CallError>,
    ) -> Result<(Vec<Inst>, T)> {
        Sequence::make(&mut self.function, None, fill).map_err(|error| self.refuse_call(error))
    }

    pub(super) fn append_sequence(&mut self, insts: &[Inst], used: &[SsaValue]) {
        insts.iter().for_each(|&inst| self.function.place_in(inst, self.current, None));
        used.iter().for_each(|&value| self.note_use(value, insts.first().copied()));
    }

    fn refuse_call(&self, error: CallError) -> super::BuildError {
        self.misuse(Misuse::Signature, error.to_string())
    }
}
