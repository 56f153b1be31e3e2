//! Chooses the types and banks that a rule leaves open.

use super::Attempt;
use super::sketch::{Inst, Kind, MAX_OPERANDS, Value, ValueId, spell};
use gisel_ir::{Bank, Opcode, Type};

impl Attempt<'_> {
    pub(super) fn choose_types(&mut self) {
        for value in &mut self.sketch.values {
            if value.kind == Kind::Open {
                value.kind =
                    if value.hooked && self.dice.below(4) != 1 { Kind::Reg } else { Kind::Imm };
            }
        }
        self.spread();
        for inst in 0..self.sketch.insts.len() {
            self.take_legal_form(inst);
        }
        for inst in 0..self.sketch.insts.len() {
            // Results follow from inputs more often than the other way round.
            for index in (0..self.sketch.insts[inst].operands.len()).rev() {
                let id = self.sketch.insts[inst].operands[index];
                let value = &self.sketch.values[id];
                if value.kind == Kind::Reg && value.ty.is_none() {
                    let related =
                        self.related_type(inst, index).filter(|_| self.dice.below(8) != 1);
                    let ty = related.unwrap_or_else(|| self.any_type(inst, index));
                    self.set_type(id, ty, true);
                }
            }
        }
        for inst in 0..self.sketch.insts.len() {
            self.fill_parts(inst);
        }
    }

    fn set_type(&mut self, id: ValueId, ty: Type, loose: bool) {
        let value = &mut self.sketch.values[id];
        let ty = if value.pointer && loose && !ty.is_pointer() {
            Type::scalar(self.pointer_bits)
        } else {
            ty
        };
        (value.ty, value.loose) = (Some(ty), loose);
        self.spread();
    }

    /// Makes alike registers agree, and turns into pointers the scalars that must be.
    fn spread(&mut self) {
        let values = &mut self.sketch.values;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for value in values.iter_mut().filter(|value| value.pointer) {
                if let Some(ty) = value.ty.filter(|ty| value.loose && ty.address_space().is_none())
                {
                    let pointer = Type::pointer(value.address_space, ty.element_bits());
                    (value.ty, value.loose) = (Some(ty.with_element(pointer)), false);
                }
            }
            for (from, to) in self.sketch.alike.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
                let certainty =
                    |value: &Value| (value.ty.is_some(), value.ty.is_some() && !value.loose);
                if certainty(&values[from]) > certainty(&values[to]) {
                    (values[to].ty, values[to].loose) = (values[from].ty, values[from].loose);
                    changed = true;
                }
                changed |=
                    values[from].pointer && !std::mem::replace(&mut values[to].pointer, true);
            }
        }
    }

    /// Gives an instruction types at which the table calls it legal, if there are any that fit.
    fn take_legal_form(&mut self, inst: usize) {
        let Inst { opcode, ref operands, ref memory, .. } = self.sketch.insts[inst];
        let count = Some(operands.len());
        let letters = spell(self.target, opcode, count, 0, None).unwrap_or_default().1;
        let indexed = letters.into_iter().zip(operands.iter().copied());
        let indexed: Vec<_> = indexed.filter_map(|(l, id)| Some((l.type_index()?, id))).collect();
        let fits = |value: &Value, ty: Type| match value.ty {
            Some(own) => own == ty || (value.loose && own.shape_key() == ty.shape_key()),
            None => !value.pointer || ty.address_space().is_some(),
        };
        let forms: Vec<_> = (self.target.description().legal.iter())
            .filter(|form| {
                let agrees = |&(index, id): &(usize, ValueId)| {
                    form.types.get(index).is_none_or(|&ty| fits(&self.sketch.values[id], ty))
                };
                form.opcode == opcode
                    && indexed.iter().all(agrees)
                    && form.features.iter().all(|&feature| self.features.contains(feature))
                    && memory.bits.is_none_or(|bits| [0, bits].contains(&form.memory_bits.into()))
            })
            .collect();
        // Now and then go without, for a rule that takes more than the table calls legal.
        let Some(form) = self.dice.pick(&forms).filter(|_| self.dice.below(8) != 1) else { return };
        if form.memory_bits != 0 && memory.against.is_none() {
            self.sketch.insts[inst].memory.bits = Some(form.memory_bits.into());
        }
        for (index, id) in indexed {
            if let Some(&ty) = form.types.get(index) {
                self.set_type(id, ty, false);
            }
        }
    }

    /// The type that the instruction's other operands suggest for one.
    fn related_type(&self, inst: usize, index: usize) -> Option<Type> {
        use Opcode as G;
        let Inst { opcode, ref operands, defs, .. } = self.sketch.insts[inst];
        let of = |at: usize| self.sketch.values[*operands.get(at)?].ty;
        let count = operands.len() as u32 - 1;
        let scaled = |ty: Type, up: bool| {
            let bits = if up { ty.element_bits().max(8) * 2 } else { ty.element_bits() / 2 };
            Some(ty.with_element(Type::scalar(bits))).filter(|_| bits > 0)
        };
        let joined = |ty: Type| match ty.is_vector() {
            true => Type::vector(ty.lanes() * count, ty),
            false => Type::scalar(ty.element_bits() * count),
        };
        let split = |ty: Type| match ty.is_vector() {
            true => Type::vector((ty.lanes() / count.max(1)).max(1), ty),
            false => Type::scalar((ty.element_bits() / count.max(1)).max(1)),
        };
        let (result, other) = (index < defs, of(if index < defs { operands.len() - 1 } else { 0 }));
        match (opcode, index) {
            (G::G_ANYEXT | G::G_SEXT | G::G_ZEXT | G::G_FPEXT, _) => scaled(other?, result),
            (G::G_INSERT, 2) => scaled(other?, false),
            (G::G_TRUNC | G::G_FPTRUNC | G::G_EXTRACT, _) => scaled(other?, !result),
            (G::G_BITCAST, _) => other.map(|ty| match ty.is_vector() {
                true => Type::scalar(ty.bits() as u32),
                false => Type::vector(2, Type::scalar(ty.element_bits() / 2)),
            }),
            (G::G_BUILD_VECTOR, 0) => Some(Type::vector(count, other?)),
            (G::G_BUILD_VECTOR | G::G_SPLAT_VECTOR, 1..) | (G::G_INSERT_VECTOR_ELT, 2) => {
                Some(other?.element())
            }
            (G::G_EXTRACT_VECTOR_ELT, 0) => Some(of(1)?.element()),
            (G::G_EXTRACT_VECTOR_ELT, 1) => {
                other.map(|lane| Type::vector((128 / lane.element_bits().max(1)).max(2), lane))
            }
            (G::G_EXTRACT_VECTOR_ELT, 2)
            | (G::G_INSERT_VECTOR_ELT, 3)
            | (G::G_PTR_ADD | G::G_PTRMASK, 2) => Some(Type::scalar(self.pointer_bits)),
            (G::G_MERGE_VALUES | G::G_CONCAT_VECTORS | G::G_UNMERGE_VALUES, _) => {
                let whole = result != (opcode == G::G_UNMERGE_VALUES);
                other.map(|ty| if whole { joined(ty) } else { split(ty) })
            }
            (G::G_LOAD | G::G_SEXTLOAD | G::G_ZEXTLOAD | G::G_STORE, _) => None,
            _ => (0..operands.len()).filter_map(of).find(|ty| ty.address_space().is_none()),
        }
    }

    fn any_type(&mut self, inst: usize, index: usize) -> Type {
        let Inst { opcode, defs, .. } = self.sketch.insts[inst];
        let name = self.target.opcode_name(opcode).unwrap_or("");
        let takes_vectors = name.contains("VEC") && (index >= defs) != name.contains("BUILD");
        let lane = self.dice.pick(&[32, 64, 16, 8]).unwrap_or(32);
        if self.dice.below(32) == 1 {
            return Type::scalable_vector(128 / lane, Type::scalar(lane));
        } else if takes_vectors != (self.dice.below(8) == 1) {
            return Type::vector(
                self.dice.pick(&[128, 64]).unwrap_or(128) / lane,
                Type::scalar(lane),
            );
        }
        Type::scalar(self.dice.pick(&[self.pointer_bits, 32, lane, 64, 32, 128, 1]).unwrap_or(32))
    }

    /// Gives an instruction that joins any number of parts as many as fill its result.
    fn fill_parts(&mut self, inst: usize) {
        let Inst { opcode, ref operands, counted, .. } = self.sketch.insts[inst];
        let joins = [Opcode::G_BUILD_VECTOR, Opcode::G_CONCAT_VECTORS, Opcode::G_MERGE_VALUES];
        let of = |at: usize| self.sketch.values[*operands.get(at)?].ty;
        if let (false, true, Some(whole), Some(part)) =
            (counted, joins.contains(&opcode), of(0), of(1))
        {
            let parts = (whole.bits() / part.bits().max(1)).min(MAX_OPERANDS as u64) as usize;
            for _ in operands.len()..=parts {
                let id = self.register(part);
                self.sketch.insts[inst].operands.push(id);
            }
        }
    }

    /// A new register that comes from outside.
    pub(super) fn register(&mut self, ty: Type) -> ValueId {
        self.sketch.add(Value { kind: Kind::Reg, ty: Some(ty), ..Value::default() })
    }

    pub(super) fn choose_banks(&mut self) {
        let banks = self.target.description().banks.len();
        let mut uses = vec![Vec::new(); self.sketch.values.len()];
        for inst in &self.sketch.insts {
            for (index, &id) in (0..=u8::MAX).zip(&inst.operands) {
                uses[id].push((inst.opcode, index));
            }
        }
        for (value, uses) in self.sketch.values.iter_mut().zip(uses) {
            if let (None, Some(ty), 1..) = (value.bank, value.ty, banks) {
                let all = (0..banks as u8).map(Bank);
                let holds = |&bank: &Bank| self.habits.carriers(self.features, bank, ty).is_some();
                let roomy: Vec<Bank> = all.filter(holds).collect();
                let usual = self.habits.bank(ty, &uses).filter(|_| self.dice.below(16) != 1);
                let any = Bank(self.dice.below(banks) as u8);
                value.bank = usual.or_else(|| self.dice.pick(&roomy)).or(Some(any));
            }
        }
    }
}
