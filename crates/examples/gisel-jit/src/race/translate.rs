//! Builds a generated function of Cranelift's anew, through gisel's builder, as a front end would.

use crate::Failure;
use crate::select::{opcode_of, predicate};
use crate::x64::opcode::*;
use cranelift_codegen::ir::{self, InstructionData as Data, TrapCode};
use cranelift_codegen::traversals::Dfs;
use gisel::builder::{BlockLabel, FunctionBuilder, Instruction, Phi, SsaValue, SymbolRef};
use gisel::ir::calls::Signature;
use gisel::ir::{Function, MemAccess, Opcode, Predicate, Type};

type Result<T> = std::result::Result<T, Failure>;

const BYTE: Type = Type::scalar(8);
const WORD: Type = Type::scalar(64);

struct Translator<'a> {
    dfg: &'a ir::DataFlowGraph,
    b: FunctionBuilder,
    /// These go by Cranelift's numbers. A block has a phi for each parameter.
    values: Vec<Option<SsaValue>>,
    blocks: Vec<Option<(BlockLabel, Vec<Phi>)>>,
    slots: Vec<SymbolRef>,
}

/// `func` takes an address and returns a byte, and has only what the generator makes without traps.
pub(super) fn build(func: &ir::Function, mut b: FunctionBuilder) -> Result<Function> {
    let mut order: Vec<_> = Dfs::new().post_order_iter(func).collect();
    order.reverse();
    let slots = func.sized_stack_slots.values();
    let slots = slots.map(|it| Ok(b.stack_slot(it.size.into(), it.align_shift)?));
    let (dfg, slots) = (&func.dfg, slots.collect::<Result<_>>()?);
    let (values, blocks) = (vec![None; dfg.num_values()], vec![None; dfg.num_blocks()]);
    let mut it = Translator { dfg, b, values, blocks, slots };

    let array = it.b.parameters(&Signature::new([WORD.into()], [BYTE.into()]))?[0];
    it.define(dfg.block_params(order[0])[0], array);
    it.blocks[order[0].as_u32() as usize] = Some((it.b.entry_block(), Vec::new()));
    for &block in &order[1..] {
        let (label, mut phis) = (it.b.block(), Vec::new());
        it.b.switch_to(label)?;
        for &parameter in dfg.block_params(block) {
            let phi = it.b.phi(it.type_of(parameter))?;
            it.define(parameter, phi.value());
            phis.push(phi);
        }
        it.blocks[block.as_u32() as usize] = Some((label, phis));
    }
    for &block in &order {
        it.b.switch_to(it.label(block)?)?;
        func.layout.block_insts(block).try_for_each(|inst| it.inst(inst))?;
    }
    Ok(it.b.finish()?)
}

impl Translator<'_> {
    fn define(&mut self, value: ir::Value, built: SsaValue) {
        self.values[value.as_u32() as usize] = Some(built);
    }

    fn get(&self, value: ir::Value) -> Result<SsaValue> {
        Ok(self.values[self.dfg.resolve_aliases(value).as_u32() as usize]
            .ok_or("a value is late")?)
    }

    fn type_of(&self, value: ir::Value) -> Type {
        Type::scalar(self.dfg.value_type(value).bits())
    }

    fn label(&self, block: ir::Block) -> Result<BlockLabel> {
        Ok(self.blocks[block.as_u32() as usize].as_ref().ok_or("a block is not reached")?.0)
    }

    /// The low bits of `number`.
    fn int(&mut self, ty: Type, number: i64) -> Result<SsaValue> {
        let spare = 64 - ty.element_bits();
        Ok(self.b.int(ty, number << spare >> spare)?)
    }

    fn compare(&mut self, predicate: Predicate, value: SsaValue, number: i64) -> Result<SsaValue> {
        let number = self.int(self.b.type_of(value)?, number)?;
        Ok(self.b.compare(predicate, value, number)?)
    }

    /// One bit that says whether a value is not 0.
    fn truth(&mut self, value: ir::Value) -> Result<SsaValue> {
        self.compare(Predicate::Ne, self.get(value)?, 0)
    }

    fn not(&mut self, value: SsaValue) -> Result<SsaValue> {
        let ones = self.int(self.b.type_of(value)?, -1)?;
        Ok(self.b.xor(value, ones)?)
    }

    fn offset(&mut self, pointer: SsaValue, offset: i32) -> Result<SsaValue> {
        let offset = self.int(WORD, offset.into())?;
        Ok(self.b.ptr_add(pointer, offset)?)
    }

    fn address(&mut self, data: Data) -> Result<SsaValue> {
        let base = match data {
            Data::Load { arg, .. } | Data::Store { args: [_, arg], .. } => {
                self.b.int_to_ptr(self.b.pointer_type(), self.get(arg)?)?
            }
            _ => {
                self.b.address(self.slots[data.stack_slot().ok_or("no slot")?.as_u32() as usize])?
            }
        };
        self.offset(base, data.load_store_offset().ok_or("no offset")?)
    }

    /// Ends the current block with a jump.
    fn pass(&mut self, call: ir::BlockCall) -> Result<()> {
        let (to, from) = (call.block(&self.dfg.value_lists), self.b.current_block());
        for (at, argument) in call.args(&self.dfg.value_lists).enumerate() {
            let value = self.get(argument.as_value().ok_or("an argument is no value")?)?;
            let phi = self.blocks[to.as_u32() as usize].as_ref().ok_or("no block")?.1[at];
            self.b.add_incoming(phi, from, value)?;
        }
        Ok(self.b.jump(self.label(to)?)?)
    }

    /// The block to branch to: one of its own for an edge with arguments.
    fn edge(&mut self, call: ir::BlockCall) -> Result<BlockLabel> {
        if call.len(&self.dfg.value_lists) == 0 {
            return self.label(call.block(&self.dfg.value_lists));
        }
        let (from, edge) = (self.b.current_block(), self.b.block());
        self.b.switch_to(edge)?;
        self.pass(call)?;
        self.b.switch_to(from)?;
        Ok(edge)
    }

    fn inst(&mut self, inst: ir::Inst) -> Result<()> {
        let (dfg, data) = (self.dfg, self.dfg.insts[inst]);
        let opcode = opcode_of(data.opcode()).ok_or("the JIT lacks an opcode")?;
        match (data, dfg.inst_results(inst)) {
            (Data::Binary { args: [x, y], .. }, &[result, overflows]) => {
                let inputs = [self.get(x)?.into(), self.get(y)?.into()];
                let [value, bit] = self.b.emit(Instruction::new(opcode, &inputs))?;
                let byte = self.b.zext(BYTE, bit)?;
                self.define(result, value);
                self.define(overflows, byte);
            }
            (_, &[result]) => {
                let value = self.value(opcode, data, self.type_of(result))?;
                self.define(result, value);
            }
            (Data::Store { args: [value, _], .. } | Data::StackStore { arg: value, .. }, _) => {
                let (ty, address) = (self.type_of(value), self.address(data)?);
                self.b.store(self.get(value)?, address, access(data, ty))?;
            }
            (Data::Jump { destination, .. }, _) => self.pass(destination)?,
            (Data::Brif { arg, blocks: [yes, no], .. }, _) => {
                let (truth, yes, no) = (self.truth(arg)?, self.edge(yes)?, self.edge(no)?);
                self.b.branch(truth, yes, no)?;
            }
            (Data::BranchTable { arg, table, .. }, _) => {
                let (table, index) = (&dfg.jump_tables[table], self.get(arg)?);
                let cases = (0..).zip(table.as_slice()).map(|(n, &it)| Ok((n, self.edge(it)?)));
                let cases = cases.collect::<Result<Vec<_>>>()?;
                let default = self.edge(table.default_block())?;
                self.b.switch(index, &cases, Some(default))?;
            }
            _ if opcode == RETURN => self.b.ret(&[self.get(dfg.inst_args(inst)[0])?])?,
            _ if opcode == CL_NOP => {}
            _ => return Err(format!("`{}` is not translated", data.opcode()).into()),
        }
        Ok(())
    }

    fn value(&mut self, opcode: Opcode, data: Data, ty: Type) -> Result<SsaValue> {
        Ok(match data {
            Data::UnaryImm { imm, .. } => self.int(ty, imm.bits())?,
            Data::Unary { arg, .. } => match opcode {
                CL_NOT => self.not(self.get(arg)?)?,
                CL_NEG => {
                    self.int(ty, 0).and_then(|zero| Ok(self.b.sub(zero, self.get(arg)?)?))?
                }
                CL_BMASK => self.truth(arg).and_then(|bit| Ok(self.b.sext(ty, bit)?))?,
                _ => self.b.typed_op(opcode, ty, &[self.get(arg)?.into()])?,
            },
            Data::Binary { args: [x, y], .. } => {
                self.binary(opcode, ty, self.get(x)?, self.get(y)?)?
            }
            Data::BinaryImm64 { arg, imm, .. } => {
                let (x, y) = (self.get(arg)?, self.int(ty, imm.bits())?);
                let (x, y) = if opcode == Opcode::G_SUB { (y, x) } else { (x, y) };
                self.binary(opcode, ty, x, y)?
            }
            Data::IntCompare { cond, args: [x, y], .. } => {
                let bit = self.b.compare(predicate(cond), self.get(x)?, self.get(y)?)?;
                self.b.zext(ty, bit)?
            }
            Data::IntCompareImm { cond, arg, imm, .. } => {
                let bit = self.compare(predicate(cond), self.get(arg)?, imm.bits())?;
                self.b.zext(ty, bit)?
            }
            Data::Ternary { args: [mask, x, y], .. } if opcode == CL_BITSELECT => {
                let differences = self.b.xor(self.get(x)?, self.get(y)?)?;
                let taken = self.b.and(differences, self.get(mask)?)?;
                self.b.xor(taken, self.get(y)?)?
            }
            Data::Ternary { args: [test, x, y], .. } => {
                let truth = self.truth(test)?;
                self.b.select(truth, self.get(x)?, self.get(y)?)?
            }
            _ => {
                let address = self.address(data)?;
                match opcode {
                    Opcode::G_FRAME_INDEX => self.b.ptr_to_int(ty, address)?,
                    Opcode::G_ZEXTLOAD => self.b.load_unsigned(ty, address, access(data, ty))?,
                    Opcode::G_SEXTLOAD => self.b.load_signed(ty, address, access(data, ty))?,
                    _ => self.b.load(address, access(data, ty))?,
                }
            }
        })
    }

    fn binary(&mut self, opcode: Opcode, ty: Type, x: SsaValue, y: SsaValue) -> Result<SsaValue> {
        let (opcode, y) = match opcode {
            CL_AND_NOT => (Opcode::G_AND, self.not(y)?),
            CL_OR_NOT => (Opcode::G_OR, self.not(y)?),
            CL_XOR_NOT => (Opcode::G_XOR, self.not(y)?),
            CL_SHL => (Opcode::G_SHL, self.count(ty, y)?),
            CL_USHR => (Opcode::G_LSHR, self.count(ty, y)?),
            CL_SSHR => (Opcode::G_ASHR, self.count(ty, y)?),
            Opcode::G_ROTL | Opcode::G_ROTR => (opcode, self.count(ty, y)?),
            CL_UDIV => (Opcode::G_UDIV, self.divisor(y)?),
            CL_UREM => (Opcode::G_UREM, self.divisor(y)?),
            CL_SDIV => {
                let is_least = self.compare(Predicate::Eq, x, 1 << (ty.element_bits() - 1))?;
                let negates = self.compare(Predicate::Eq, y, -1)?;
                let overflows = self.b.and(is_least, negates)?;
                self.b.trap_if(overflows, TrapCode::INTEGER_OVERFLOW.as_raw().get())?;
                (Opcode::G_SDIV, self.divisor(y)?)
            }
            CL_SREM => {
                let (negates, one) = (self.compare(Predicate::Eq, y, -1)?, self.int(ty, 1)?);
                let y = self.divisor(y)?;
                (Opcode::G_SREM, self.b.select(negates, one, y)?)
            }
            _ => (opcode, y),
        };
        Ok(self.b.op(opcode, &[x.into(), y.into()])?)
    }

    /// Cranelift takes a count modulo the width.
    fn count(&mut self, ty: Type, count: SsaValue) -> Result<SsaValue> {
        let own = self.b.type_of(count)?;
        let mask = self.int(own, i64::from(ty.element_bits()) - 1)?;
        let count = self.b.and(count, mask)?;
        Ok(match own.element_bits().cmp(&ty.element_bits()) {
            std::cmp::Ordering::Less => self.b.zext(ty, count)?,
            std::cmp::Ordering::Equal => count,
            std::cmp::Ordering::Greater => self.b.trunc(ty, count)?,
        })
    }

    /// Traps if it is 0, as Cranelift's code does.
    fn divisor(&mut self, value: SsaValue) -> Result<SsaValue> {
        let is_zero = self.compare(Predicate::Eq, value, 0)?;
        self.b.trap_if(is_zero, TrapCode::INTEGER_DIVISION_BY_ZERO.as_raw().get())?;
        Ok(value)
    }
}

/// `ty` is that of the value.
fn access(data: Data, ty: Type) -> MemAccess {
    let mut access =
        MemAccess::new(crate::select::narrow_bits(data.opcode()).map_or(ty, Type::scalar));
    // An access that may fault must happen.
    access.volatile = data.memflags().is_some_and(|flags| !flags.notrap());
    access
}
