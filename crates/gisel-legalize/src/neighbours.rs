//! Tells an integer from a float of the same width, by the instructions around it.

use crate::roles::passes_on;
use gisel_vm::ir::{Domain, Function, Inst, Ir, List, Opcode as O, Operand, Query, Reg};

/// The most definitions and uses that are looked at. A wrong answer costs only some moves.
const MAX_NEIGHBOURS: usize = 32;

/// Whether more instructions take the first operand of `inst` for an integer than for a float. Those
/// that phis and selects join it to are counted too.
pub(crate) fn holds_integer(f: &Function, inst: Inst) -> bool {
    let Some(start) = f.reg(inst, 0).filter(|&it| !f.exact_ty(it).kind().is_float()) else {
        return false;
    };
    let mut web = List::<Reg, 8>::from_elem(start, 1);
    let (mut next, mut left, mut lead) = (0, MAX_NEIGHBOURS, 0);
    while let Some(&reg) = web.get(next) {
        next += 1;
        let uses = core::iter::successors(f.first_use(reg), |&it| f.next_use(reg, it));
        let def = f.def(reg).map(|it| (it, 0));
        for (neighbour, at) in def.into_iter().chain(uses.map(|it| (it.inst, it.index))) {
            let opcode = f.opcode(neighbour);
            if opcode.is_debug() {
                continue;
            } else if left == 0 {
                return lead > 0;
            }
            left -= 1;
            if passes_on(opcode) {
                for other in f.operands(neighbour).take(MAX_NEIGHBOURS).filter_map(Operand::reg) {
                    if web.len() < MAX_NEIGHBOURS
                        && f.ty(other) == f.ty(reg)
                        && !web.contains(&other)
                    {
                        web.push(other);
                    }
                }
                continue;
            }
            lead += match (opcode, opcode.domain(f.results(neighbour).count(), at)) {
                (O::G_LOAD | O::G_STORE | O::G_IMPLICIT_DEF, _) => 0,
                // Only a float register is so wide.
                (O::COPY, _) | (_, Domain::Float) => -1,
                _ => 1,
            };
        }
    }
    lead > 0
}
