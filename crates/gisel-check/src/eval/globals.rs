//! A program's globals, each given memory when its address is first taken.

use super::limits::MAX_ALIASES;
use super::machine::Machine;
use super::outcome::{Step, unsupported};
use super::{Byte, Number, Value};
use gisel_ir::Type;
use gisel_mir::{Address, Definition, Part};

/// A variable whose memory is still to be filled: its address, whether it is constant, its parts.
type Unfilled = (u64, bool, Vec<(u64, Part)>);

impl Machine<'_, '_> {
    pub(super) fn global_address(&mut self, name: &str) -> Step<u64> {
        // A list, not recursion: globals may point at each other in a chain of any length.
        let mut unfilled = Vec::new();
        let address = self.place_global(name, 0, &mut unfilled)?;
        self.initialise(unfilled).map(|()| address)
    }

    /// The address of new memory that holds an entry of the constant pool.
    pub(super) fn constant_data(&mut self, definition: Definition) -> Step<u64> {
        let Definition::Variable { size, constant, parts } = definition else {
            return unsupported("an entry of the constant pool is no data");
        };
        let address = self.memory.allocate(size, 4)?;
        self.fill(address, Byte::Bits(0), size)?;
        self.initialise(vec![(address, constant, parts)]).map(|()| address)
    }

    fn initialise(&mut self, mut unfilled: Vec<Unfilled>) -> Step {
        while let Some((start, constant, parts)) = unfilled.pop() {
            for (offset, part) in parts {
                let (number, bits) = match part {
                    Part::Number(number) => (Number::from_words(number.words()), number.bits()),
                    Part::Address(address) => {
                        let address = self.constant_address(&address, 0, &mut unfilled)?;
                        (Number::from(address), self.frame.function.pointer_bits(0))
                    }
                };
                let bytes = self.bytes_of(&Value::number(Type::scalar(bits), number));
                self.write_bytes(start.wrapping_add(offset), &bytes)?;
            }
            self.memory.objects.entry(start).and_modify(|object| object.constant = constant);
        }
        Ok(())
    }

    fn constant_address(
        &mut self,
        address: &Address,
        depth: usize,
        unfilled: &mut Vec<Unfilled>,
    ) -> Step<u64> {
        Ok(self.place_global(&address.0, depth, unfilled)?.wrapping_add_signed(address.1))
    }

    fn place_global(
        &mut self,
        name: &str,
        depth: usize,
        unfilled: &mut Vec<Unfilled>,
    ) -> Step<u64> {
        if let Some(&address) = self.surroundings.globals.get(name) {
            return Ok(address);
        }
        let module = self.frame.function.module();
        let align_log2 = module.global_named(name).map_or(0, |global| global.align_log2);
        let address = match module.definition(name) {
            Some(Definition::Variable { size, constant, parts }) => {
                let address = self.memory.allocate(size, align_log2)?;
                self.fill(address, Byte::Bits(0), size)?;
                unfilled.push((address, constant, parts));
                address
            }
            Some(Definition::Alias(address)) if depth < MAX_ALIASES => {
                self.constant_address(&address, depth + 1, unfilled)?
            }
            Some(Definition::Function) => {
                let address = self.memory.allocate(0, align_log2.max(2))?;
                self.surroundings.function_names.insert(address, name.into());
                address
            }
            _ => {
                return unsupported(format!(
                    "the IR module gives @{name} no value that can be read"
                ));
            }
        };
        self.surroundings.globals.insert(name.into(), address);
        Ok(address)
    }
}
