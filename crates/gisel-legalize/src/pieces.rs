//! Merges and unmerges: how they cancel, and what becomes of those that do not.

use crate::Step;
use crate::emit::Regs;
use crate::roles::Extension;
use crate::sweep::Run;
use gisel_vm::ir::{Constants, Inst, InstForm, Ir, Opcode as O, Query, Reg, Type};

/// The opcode that makes a `whole` of pieces of type `piece`.
fn joining(whole: Type, piece: Type) -> O {
    match (whole.is_vector(), piece.is_vector()) {
        (false, _) => O::G_MERGE_VALUES,
        (true, false) => O::G_BUILD_VECTOR,
        (true, true) => O::G_CONCAT_VECTORS,
    }
}

impl Run<'_, '_> {
    /// The pieces of `whole`, from its low bits or its first lane.
    pub(crate) fn unmerge(&mut self, whole: Reg, piece: Type) -> Regs {
        let count = self.f.ty(whole).bits() / piece.bits();
        if count == 1 {
            return Regs::from_elem(whole, 1);
        }
        let pieces: Regs = (0..count).map(|_| self.new_reg(piece)).collect();
        self.emit(O::G_UNMERGE_VALUES, &pieces, [whole]);
        pieces
    }

    pub(crate) fn join(&mut self, ty: Type, pieces: &[Reg]) -> Reg {
        match *pieces {
            [whole] => whole,
            _ => self.build(joining(ty, self.f.ty(pieces[0])), ty, pieces.iter().copied()),
        }
    }

    pub(crate) fn join_into(&mut self, whole: Reg, pieces: &[Reg]) {
        self.emit(
            joining(self.f.ty(whole), self.f.ty(pieces[0])),
            &[whole],
            pieces.iter().copied(),
        );
    }

    /// The value that `join` puts together again, if an unmerge has taken it apart.
    pub(crate) fn fold_join(&mut self, join: Inst, ty: Type) -> Option<Reg> {
        let f = &*self.f;
        let unmerge = f.def(f.reg(join, 1)?).filter(|&it| f.opcode(it) == O::G_UNMERGE_VALUES)?;
        let whole = f.operand_list(unmerge).last()?.reg().filter(|&it| f.ty(it) == ty)?;
        let mut pairs = f.operands(join).skip(1).zip(f.results(unmerge));
        pairs
            .all(|(input, piece)| input.reg().is_some_and(|it| it == piece || f.is_undef(it)))
            .then_some(whole)
    }

    /// The pieces of `whole`, if what defines it has them at hand.
    pub(crate) fn fold_unmerge(&mut self, whole: Reg, piece: Type) -> Option<Regs> {
        let (ty, def) = (self.f.ty(whole), self.f.def(whole)?);
        let count = (ty.bits() / piece.bits()) as usize;
        if ty.is_scalar() && piece.is_scalar() {
            return self.fold_pieces(whole, piece, count);
        }
        (ty.is_vector() && !ty.is_scalable() && ty.element() == piece.element()).then_some(())?;
        match self.f.opcode(def) {
            O::G_IMPLICIT_DEF => Some(Regs::from_elem(self.undef(piece), count)),
            O::G_BUILD_VECTOR | O::G_CONCAT_VECTORS => {
                let parts = self.inputs_of(def);
                let (each, wanted) = (self.f.ty(parts[0]).lanes(), piece.lanes());
                let common =
                    if each % wanted == 0 || wanted % each == 0 { each.min(wanted) } else { 1 };
                let small: Regs = parts
                    .iter()
                    .flat_map(|&it| self.unmerge(it, Type::vector(common, ty)))
                    .collect();
                Some(
                    small
                        .chunks((wanted / common) as usize)
                        .map(|it| self.join(piece, it))
                        .collect(),
                )
            }
            opcode @ (O::G_TRUNC | O::G_ANYEXT | O::G_ZEXT | O::G_SEXT) => {
                let input = self.transparent(whole)?.2?;
                if let Some(pieces) = self.extend_by_doubling(opcode, input, piece) {
                    return Some(pieces);
                }
                let parts = self.unmerge(input, piece.with_element(self.f.ty(input)));
                Some(parts.iter().map(|&it| self.build(opcode, piece, [it])).collect())
            }
            _ => None,
        }
    }

    /// The pieces of an extension of `input` to more than twice the width of its lanes. Its own
    /// pieces would be smaller than a register, so it is extended to half the width first.
    fn extend_by_doubling(&mut self, opcode: O, input: Reg, piece: Type) -> Option<Regs> {
        let (from, between) = (self.f.ty(input), Type::scalar(piece.element_bits() / 2));
        let (full, half) = (Type::vector(2 * piece.lanes(), between), piece.with_element(between));
        let is_worth = from.element_bits() < between.element_bits()
            && from.lanes() % full.lanes() == 0
            && self.takes(&InstForm::new(opcode, &[piece, half]))
            && self.takes(&InstForm::new(O::G_UNMERGE_VALUES, &[half, full]));
        is_worth.then_some(())?;
        let extended = self.build(opcode, from.with_element(between), [input]);
        let mut pieces = Regs::new();
        for part in self.unmerge(extended, full) {
            pieces
                .extend(self.unmerge(part, half).iter().map(|&it| self.build(opcode, piece, [it])));
        }
        Some(pieces)
    }

    /// The `count` low pieces of a scalar, from what defines it. What the last has above the scalar's
    /// own bits is undefined.
    fn fold_pieces(&mut self, value: Reg, piece: Type, count: usize) -> Option<Regs> {
        let (bits, (def, opcode, input)) = (piece.element_bits(), self.transparent(value)?);
        match opcode {
            O::G_CONSTANT => {
                let value = self.f.int(value)?.sext(bits * count as u32);
                Some(
                    (0..count as u32)
                        .map(|at| self.constant(piece, &value.extract(at * bits, bits)))
                        .collect(),
                )
            }
            O::G_IMPLICIT_DEF => Some(Regs::from_elem(self.undef(piece), count)),
            O::G_TRUNC => Some(self.pieces(input?, piece, count, Extension::Any)),
            O::G_MERGE_VALUES => Some(self.regroup(&self.inputs_of(def), piece, count)),
            _ => Some(self.pieces(input?, piece, count, Extension::of(opcode)?)),
        }
    }

    /// The `count` low pieces of a scalar, which is extended as far as they need.
    fn pieces(&mut self, value: Reg, piece: Type, count: usize, extension: Extension) -> Regs {
        let (width, bits) = (self.f.ty(value).element_bits(), piece.element_bits());
        let own = count.min(width.div_ceil(bits) as usize);
        let mut pieces = match own {
            1 if width <= bits => Regs::from_elem(value, 1),
            _ => self.fold_pieces(value, piece, own).unwrap_or_else(|| self.cut(value, piece, own)),
        };
        let (mut last, rest) = (pieces[own - 1], width - bits * (own as u32 - 1));
        if rest < bits && (extension != Extension::Any || own == 1) {
            last = self.resize(last, Type::scalar(rest), Extension::Any);
        }
        if extension == Extension::Sign && own < count {
            last = self.frozen(last);
        }
        pieces[own - 1] = self.resize(last, piece, extension);
        if own < count {
            let filler = match extension {
                Extension::Any => self.undef(piece),
                Extension::Zero => self.int(piece, 0),
                Extension::Sign => self.with_int(O::G_ASHR, pieces[own - 1], i64::from(bits) - 1),
            };
            pieces.resize(count, filler);
        }
        pieces
    }

    /// The `count` low pieces of a scalar that no artifact defines.
    fn cut(&mut self, value: Reg, piece: Type, count: usize) -> Regs {
        let (width, bits) = (self.f.ty(value).element_bits(), piece.element_bits());
        if count > 1
            && (width % bits == 0
                || self.legalizer.register_for(width).is_none() && bits.is_power_of_two())
        {
            let whole =
                self.resize(value, Type::scalar(width.next_multiple_of(bits)), Extension::Any);
            return self.unmerge(whole, piece)[..count].into();
        }
        self.shift_out(value, piece, count)
    }

    fn shift_out(&mut self, value: Reg, piece: Type, count: usize) -> Regs {
        let value = if count > 1 { self.frozen(value) } else { value };
        (0..count as u32)
            .map(|at| self.field(value, at * piece.element_bits(), piece, Extension::Any))
            .collect()
    }

    /// The bits of `value` from `low` on, in the type `ty`.
    fn field(&mut self, value: Reg, low: u32, ty: Type, extension: Extension) -> Reg {
        let moved = if low == 0 { value } else { self.with_int(O::G_LSHR, value, low.into()) };
        self.resize(moved, ty, extension)
    }

    /// The `count` low pieces of the merge of `parts`.
    fn regroup(&mut self, parts: &[Reg], piece: Type, count: usize) -> Regs {
        let (each, bits) = (self.f.ty(parts[0]).element_bits(), piece.element_bits());
        if each % bits == 0 {
            let needed = &parts[..count.div_ceil((each / bits) as usize)];
            return needed.iter().flat_map(|&it| self.unmerge(it, piece)).take(count).collect();
        } else if bits % each == 0 {
            let groups = parts.chunks((bits / each) as usize).take(count);
            let merge = |group: &[Reg]| {
                let whole = self.join(Type::scalar(each * group.len() as u32), group);
                self.resize(whole, piece, Extension::Any)
            };
            return groups.map(merge).collect();
        }
        let parts: Regs = parts.iter().map(|&it| self.frozen(it)).collect();
        let gather = |low: u32| {
            let first = (low / each) as usize;
            let mut value = self.field(parts[first], low % each, piece, Extension::Zero);
            for (&part, at) in
                parts[first + 1..].iter().zip((each - low % each..bits).step_by(each as usize))
            {
                value = self.put(value, part, at, Extension::Zero);
            }
            value
        };
        (0..count as u32).map(|at| at * bits).map(gather).collect()
    }

    /// `value`, which has zeros from the bit `at` on, with `part` there.
    fn put(&mut self, value: Reg, part: Reg, at: u32, extension: Extension) -> Reg {
        let part = self.resize(part, self.f.ty(value), extension);
        let part = self.with_int(O::G_SHL, part, at.into());
        self.binary(O::G_OR, value, part)
    }

    /// The merge of `parts`, extended to `ty`, by shifts.
    pub(crate) fn assemble(&mut self, parts: &[Reg], ty: Type, extension: Extension) -> Reg {
        let (each, mut value) =
            (self.f.ty(parts[0]).element_bits(), self.resize(parts[0], ty, Extension::Zero));
        for (at, &part) in (0..).zip(parts).skip(1) {
            let is_last = at as usize + 1 == parts.len();
            let fills = (at + 1) * each == ty.element_bits();
            let extension = if fills {
                Extension::Any
            } else if is_last {
                extension
            } else {
                Extension::Zero
            };
            value = self.put(value, part, at * each, extension);
        }
        value
    }

    /// Makes the result of the root, which is wider than a register, a merge of its halves.
    pub(crate) fn join_halves(&mut self) -> Option<Step> {
        let [result] = self.regs()?;
        let ty =
            Some(self.f.ty(result)).filter(|ty| ty.is_scalar() && ty.element_bits() % 2 == 0)?;
        let halves = self.fold_pieces(result, Type::scalar(ty.element_bits() / 2), 2)?;
        let whole = self.join(ty, &halves);
        self.replace_results(&[whole]);
        Some(Step::Narrow)
    }

    /// Says in other instructions what a merge or an unmerge does.
    pub(crate) fn lower_parts(&mut self, form: &InstForm) -> Option<Step> {
        let ([ty, input, _], parts) = (form.types, self.inputs_of(self.root));
        (!ty.is_scalable() && !input.is_scalable()).then_some(())?;
        match form.opcode {
            O::G_UNMERGE_VALUES => {
                let pieces = self.lower_unmerge(parts[0], ty)?;
                self.replace_results(&pieces);
                Some(Step::Expand)
            }
            O::G_MERGE_VALUES => match self.legalizer.register_for(ty.element_bits()) {
                Some(register) => {
                    let wide = self.assemble(&parts, register, Extension::Any);
                    let whole = self.resize(wide, ty, Extension::Any);
                    self.finish([whole])
                }
                None => (parts.len() > 2).then(|| self.join_halves())?,
            },
            O::G_CONCAT_VECTORS if let Some(half) = self.legal_half(form.opcode, ty, input) => {
                let halves: Regs =
                    parts.chunks(parts.len() / 2).map(|it| self.join(half, it)).collect();
                let whole = self.join(ty, &halves);
                self.finish([whole])
            }
            O::G_CONCAT_VECTORS => {
                let lanes: Regs =
                    parts.iter().flat_map(|&it| self.unmerge(it, ty.element())).collect();
                let whole = self.join(ty, &lanes);
                self.finish([whole])
            }
            _ => {
                self.legalizer
                    .machine()
                    .supports(O::G_INSERT_VECTOR_ELT, &[ty, input], None)
                    .then_some(())?;
                let mut whole = self.undef(ty);
                for (at, &lane) in (0..).zip(&parts) {
                    if !self.f.is_undef(lane) {
                        let at = self.int(self.legalizer.lowering().lane_index_type(), at);
                        whole = self.build(O::G_INSERT_VECTOR_ELT, ty, [whole, lane, at]);
                    }
                }
                self.finish([whole])
            }
        }
    }

    /// Half of the vector `whole`, if that holds several of the vector `piece`, and `opcode` is legal
    /// between it and `whole`.
    fn legal_half(&mut self, opcode: O, whole: Type, piece: Type) -> Option<Type> {
        let is_deep = piece.is_vector()
            && whole.element() == piece.element()
            && whole.lanes().is_multiple_of(4 * piece.lanes());
        let half = is_deep.then(|| Type::vector(whole.lanes() / 2, whole))?;
        let types = if opcode == O::G_UNMERGE_VALUES { [half, whole] } else { [whole, half] };
        self.takes(&InstForm::new(opcode, &types)).then_some(half)
    }

    fn lower_unmerge(&mut self, whole: Reg, piece: Type) -> Option<Regs> {
        let ty = self.f.ty(whole);
        let count = (ty.bits() / piece.bits()) as usize;
        let by_way_of = |run: &mut Self, between: Type| -> Regs {
            run.unmerge(whole, between).iter().flat_map(|&it| run.unmerge(it, piece)).collect()
        };
        if let Some(half) = self.legal_half(O::G_UNMERGE_VALUES, ty, piece) {
            return Some(by_way_of(self, half));
        } else if piece.is_vector() || ty.is_vector() && piece != ty.element() {
            // Through the lanes of both, as one scalar if they differ.
            let mut lanes = if ty.is_vector() {
                self.unmerge(whole, ty.element())
            } else {
                Regs::from_elem(whole, 1)
            };
            if ty.element() != piece.element() {
                let bits = self.join(Type::scalar(ty.bits().try_into().ok()?), &lanes);
                lanes = self.unmerge(bits, piece.element());
            }
            return Some(
                lanes.chunks(piece.lanes() as usize).map(|it| self.join(piece, it)).collect(),
            );
        } else if ty.is_vector() {
            self.legalizer
                .machine()
                .supports(O::G_EXTRACT_VECTOR_ELT, &[piece, ty], None)
                .then_some(())?;
            let extract = |at| {
                let at = self.int(self.legalizer.lowering().lane_index_type(), at as i64);
                self.build(O::G_EXTRACT_VECTOR_ELT, piece, [whole, at])
            };
            return Some((0..count).map(extract).collect());
        }
        match self.legalizer.register_for(ty.element_bits()) {
            _ if !ty.is_scalar() || !piece.is_scalar() => None,
            Some(_) => Some(self.shift_out(whole, piece, count)),
            None => (count > 2 && count.is_multiple_of(2))
                .then(|| by_way_of(self, Type::scalar(ty.element_bits() / 2))),
        }
    }
}
