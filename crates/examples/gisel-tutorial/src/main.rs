//! Combines and selects one function.

mod hooks;
mod ir;
mod toy {
    include!(concat!(env!("OUT_DIR"), "/toy.rs"));
}
mod combines {
    include!(concat!(env!("OUT_DIR"), "/combines.rs"));
}

use gisel_vm::{Features, Opcode, Operand, RegMode};

/// `let x = *(r0 + 12); r0 = x * 3 + x * 5;`
fn sample() -> ir::Function {
    let mut f = ir::Function::default();
    let [twelve, three, five] =
        [12, 3, 5].map(|value| f.value(Opcode::G_CONSTANT, &[Operand::int(value, 32)]));
    let base = f.value(Opcode::COPY, &[toy::reg::R0.into()]);
    let address = f.value(Opcode::G_ADD, &[base, twelve]);
    let x = f.value(Opcode::G_LOAD, &[address]);
    let products = [three, five].map(|factor| f.value(Opcode::G_MUL, &[x, factor]));
    let sum = f.value(Opcode::G_ADD, &products);
    f.push(Opcode::COPY, &[Operand::PhysReg(toy::reg::R0, RegMode::DEF), sum]);
    f
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let features = Features::new();
    let selector = toy::selector(&features, hooks::Hooks);
    let target = selector.table().target();
    let machine = gisel_combine::Machine::new(target, &features);
    let combiner = combines::combiner(machine, hooks::Hooks)?;

    let mut function = sample();
    combiner.combine(&mut function, &mut gisel_combine::Scratch::new())?;
    selector.select(&mut function, &mut gisel_vm::Scratch::new())?;

    for (opcode, operands) in function.listing() {
        let operands = operands.iter().map(|&operand| match operand {
            Operand::Reg(reg, _) => format!("%{}", reg.0),
            Operand::PhysReg(reg, _) => target.reg_name(reg).unwrap_or("?").to_owned(),
            other => other.imm().map_or("?".to_owned(), |value| value.to_string()),
        });
        let name = target.opcode_name(opcode).unwrap_or("?");
        println!("{name} {}", Vec::from_iter(operands).join(", "));
    }
    Ok(())
}

#[test]
fn the_host_keeps_its_contracts() -> Result<(), gisel_conform::Breach> {
    let selector = toy::selector(&Features::new(), hooks::Hooks);
    gisel_conform::check_combine_host(sample(), selector.table().target())?;
    gisel_conform::check_select_host(sample, &selector)?;
    gisel_conform::check_select_output(sample, &selector, |function, _| function.listing())
}
