//! Defines operands in the ways that hooks tend to look for, and turns numbers into constants.

use super::Attempt;
use super::sketch::{Inst, Kind, MAX_OPERANDS, Memory, Value, ValueId};
use gisel_ir::{Flags, Opcode, Type};

/// How many instructions deep a made-up definition goes.
const MAX_DEPTH: usize = 3;

impl Attempt<'_> {
    fn define(&mut self, result: ValueId, opcode: Opcode, inputs: &[ValueId]) {
        self.sketch.values[result].def = Some(self.sketch.insts.len());
        self.sketch.insts.push(Inst {
            opcode,
            defs: 1,
            operands: [&[result], inputs].concat(),
            counted: true,
            flags: Flags::NONE,
            memory: Memory::default(),
        });
    }

    fn literal(&mut self, kind: Kind, number: i64) -> ValueId {
        self.sketch.add(Value { kind, number: Some(number), ..Value::default() })
    }

    fn constant(&mut self, ty: Type, number: i64) -> ValueId {
        let id = self.register(ty);
        self.sketch.values[id].number = Some(number);
        id
    }

    /// A hook's code cannot be read, so guess what it wants. The selector says whether that was it.
    pub(super) fn guess_for_hooks(&mut self) {
        for id in 0..self.sketch.values.len() {
            let Value { hooked, kind, def, number, .. } = self.sketch.values[id];
            if hooked && kind == Kind::Reg && def.is_none() && number.is_none() {
                self.guess(id, 1);
            }
        }
    }

    fn guessed(&mut self, ty: Type, depth: usize) -> ValueId {
        let id = self.register(ty);
        if depth < MAX_DEPTH && self.dice.below(2) == 1 {
            self.guess(id, depth + 1);
        }
        id
    }

    fn guess(&mut self, id: ValueId, depth: usize) {
        use Opcode as G;
        let Some(ty) = self.sketch.values[id].ty else { return };
        let bits = ty.element_bits();
        if ty.is_vector() && !ty.is_scalable() && self.dice.below(2) == 1 {
            return self.upper_half(id, ty);
        }
        let choices: &[Opcode] = if ty.is_pointer() {
            &[G::COPY, G::G_PTR_ADD, G::G_PTR_ADD, G::G_PTR_ADD, G::G_PTR_ADD, G::G_FRAME_INDEX]
        } else {
            &[
                G::COPY,
                G::G_CONSTANT,
                G::G_CONSTANT,
                G::G_CONSTANT,
                G::G_CONSTANT,
                G::G_SHL,
                G::G_SHL,
                G::G_SHL,
                G::G_LSHR,
                G::G_ASHR,
                G::G_ROTR,
                G::G_AND,
                G::G_AND,
                G::G_ADD,
                G::G_SUB,
                G::G_MUL,
                G::G_ZEXT,
                G::G_SEXT,
                G::G_SEXT_INREG,
                G::G_ASSERT_SEXT,
                G::G_ASSERT_ZEXT,
            ]
        };
        let opcode = self.dice.pick(choices).unwrap_or(G::COPY);
        let narrow = self.dice.pick(&[32, 32, 16, 8]).filter(|&narrow| narrow < bits);
        let inputs = match (opcode, narrow) {
            (G::G_CONSTANT, _) => {
                self.sketch.values[id].number = Some(self.sketch.draw(id, None, &mut self.dice));
                return;
            }
            (G::G_FRAME_INDEX, _) => vec![self.literal(Kind::Symbol, 0)],
            (G::G_PTR_ADD, _) => {
                vec![self.register(ty), self.guessed(Type::scalar(bits), depth - 1)]
            }
            (G::G_SHL | G::G_LSHR | G::G_ASHR | G::G_ROTR, _) => {
                let limit = self.dice.pick(&[5, 5, bits]).unwrap_or(bits).min(bits);
                let amount = self.dice.pick(&[32, 0, 0, 0]).filter(|&half| half < bits && half > 0);
                let amount =
                    amount.map_or_else(|| self.dice.below(limit as usize) as i64, i64::from);
                let amount_ty = if ty.is_vector() { ty } else { Type::scalar(self.pointer_bits) };
                vec![self.guessed(ty, depth), self.constant(amount_ty, amount)]
            }
            (G::G_AND | G::G_ADD | G::G_SUB | G::G_MUL, _) => {
                let mask = narrow.filter(|_| opcode == G::G_AND && self.dice.below(2) == 0);
                let number = mask
                    .map_or_else(|| self.sketch.draw(id, None, &mut self.dice), |n| (1 << n) - 1);
                let mut inputs = vec![self.guessed(ty, depth), self.constant(ty, number)];
                inputs.rotate_left(usize::from(opcode == G::G_SUB));
                inputs
            }
            (G::G_ZEXT | G::G_SEXT, Some(narrow)) => {
                vec![self.register(ty.with_element(Type::scalar(narrow)))]
            }
            (G::G_SEXT_INREG | G::G_ASSERT_SEXT | G::G_ASSERT_ZEXT, Some(narrow)) => {
                vec![self.register(ty), self.literal(Kind::Imm, narrow.into())]
            }
            _ => return,
        };
        self.define(id, opcode, &inputs);
    }

    fn upper_half(&mut self, id: ValueId, ty: Type) {
        let (lower, whole) = (self.register(ty), self.register(Type::vector(2 * ty.lanes(), ty)));
        self.define(lower, Opcode::G_UNMERGE_VALUES, &[id, whole]);
        self.sketch.values[id].def = self.sketch.values[lower].def;
        self.sketch.insts.last_mut().into_iter().for_each(|inst| inst.defs = 2);
    }

    /// Defines each register that has a number as that constant, or as a splat of it.
    pub(super) fn define_constants(&mut self) {
        let mut id = 0;
        while let Some(&Value { kind, def, number, ty, .. }) = self.sketch.values.get(id) {
            if let (Kind::Reg, None, Some(number), Some(ty)) = (kind, def, number, ty) {
                let (opcode, inputs) = if ty.is_scalable() {
                    (Opcode::G_SPLAT_VECTOR, vec![self.constant(ty.element(), number)])
                } else if ty.is_vector() {
                    let lanes = (ty.lanes() as usize).min(MAX_OPERANDS);
                    (Opcode::G_BUILD_VECTOR, vec![self.constant(ty.element(), number); lanes])
                } else {
                    (Opcode::G_CONSTANT, vec![self.literal(Kind::Int, number)])
                };
                self.define(id, opcode, &inputs);
            }
            id += 1;
        }
    }
}
