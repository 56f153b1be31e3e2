//! What thread-local storage needs on any ELF target.

use alloc::vec::Vec;
use gisel_vm::{
    Builder, Environment, Global, Opcode, Operand, PhysReg, Properties, Refusal, Reg, RegMode,
    SelectHost, TlsModel, Type,
};

/// The cheapest model that is right for a variable, or the declared one if that is cheaper still.
pub(crate) fn model(
    module: &impl Environment,
    pic: bool,
    variable: Global,
) -> Result<TlsModel, Refusal> {
    if variable.emulated_tls {
        return Err("emulated thread-local storage is not covered".into());
    }
    let in_shared_object =
        pic && module.setting("module.PIE Level").is_none_or(|level| level == "0");
    let cheapest = match (in_shared_object, variable.local) {
        (true, false) => TlsModel::GeneralDynamic,
        (true, true) => TlsModel::LocalDynamic,
        (false, false) => TlsModel::InitialExec,
        (false, true) => TlsModel::LocalExec,
    };
    Ok(variable.tls.map_or(cheapest, |declared| declared.max(cheapest)))
}

/// What is under way at the root. LLVM puts an address just before its first use, which may be
/// among the copies that set up a call or a return, and the dynamic models make a call.
pub(crate) struct Pending {
    pub(crate) in_call_frame: bool,
    saved: Vec<(PhysReg, Reg)>,
}

impl Pending {
    /// Copies each physical register that has been set for a later instruction.
    pub(crate) fn save<H: SelectHost>(
        builder: &mut Builder<'_, H>,
        call_start: Opcode,
        stack: PhysReg,
    ) -> Result<Pending, Refusal> {
        let mut pending = Pending { in_call_frame: false, saved: Vec::new() };
        let cx = builder.context();
        let mut set = Vec::new();
        for inst in core::iter::successors(cx.prev_inst(cx.root()), |&inst| cx.prev_inst(inst)) {
            let opcode = cx.opcode(inst);
            pending.in_call_frame = opcode == call_start;
            if pending.in_call_frame || cx.target().properties(opcode).contains(Properties::CALL) {
                break;
            }
            if let (Opcode::COPY, Some(Operand::PhysReg(reg, _))) = (opcode, cx.operand(inst, 0))
                && reg != stack
                && !set.contains(&reg)
            {
                set.push(reg);
            }
        }

        for reg in set {
            let cx = builder.context();
            let class = cx.target().reg_class(reg).and_then(|class| {
                let ty = Type::scalar(cx.target().class_bits(class)?);
                cx.default_class(cx.target().class_bank(class)?, ty)
            });
            let class = class
                .ok_or("a register that is set before this address cannot be kept across a call")?;
            pending.saved.push((reg, builder.compute(Opcode::COPY, class, &[reg.into()])?));
        }
        Ok(pending)
    }

    /// Sets those registers again.
    pub(crate) fn restore<H: SelectHost>(
        self,
        builder: &mut Builder<'_, H>,
    ) -> Result<(), Refusal> {
        self.saved.into_iter().try_for_each(|(reg, value)| {
            builder.build(Opcode::COPY, &[Operand::PhysReg(reg, RegMode::DEF), value.into()])
        })
    }
}
