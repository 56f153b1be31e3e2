//! Enough of C's library to run small programs.

use super::machine::Machine;
use super::outcome::{Step, undefined, unsupported};
use super::{Byte, End, Number, Value};
use gisel_ir::Type;

/// The widest field that `printf` pads.
const MAX_FIELD: usize = 4096;

impl Machine<'_, '_> {
    /// The low bits of an integer or pointer argument.
    fn argument(&mut self, index: usize, bits: u32) -> Step<u64> {
        let registers = self.call_registers().arguments;
        let value = match registers.get(index) {
            Some(name) => self.read_register(name, Type::scalar(bits))?,
            None => {
                let slot = self.outgoing()? + 8 * (index - registers.len()) as u64;
                self.fetch(slot, Type::scalar(bits), false)?
            }
        };
        self.needed(&value)
    }

    fn defined_byte(&mut self, address: u64) -> Step<u8> {
        match self.read_bytes(address, 1, false)?[0] {
            Byte::Bits(byte) => Ok(byte),
            Byte::Undef => Ok(self.world.choose(8).low() as u8),
            Byte::Poison => undefined("a library function reads poison"),
        }
    }

    /// The string to which an argument points.
    fn string(&mut self, index: usize) -> Step<Vec<u8>> {
        let (start, mut text) = (self.argument(index, 64)?, Vec::new());
        loop {
            match self.defined_byte(start.wrapping_add(text.len() as u64))? {
                0 => return Ok(text),
                byte => text.push(byte),
            }
        }
    }

    pub(super) fn call_library(&mut self, name: &str) -> Step {
        let result = match name {
            "printf" => self.printf()?,
            "puts" => {
                let line = [self.string(0)?, vec![b'\n']].concat();
                self.world.print(&line);
                line.len() as i64
            }
            "putchar" => {
                let byte = self.argument(0, 8)? as u8;
                self.world.print(&[byte]);
                byte.into()
            }
            "strlen" => self.string(0)?.len() as i64,
            "strcmp" => self.string(0)?.cmp(&self.string(1)?) as i64,
            "memcmp" | "bcmp" => {
                let (a, b, mut order) = (self.argument(0, 64)?, self.argument(1, 64)?, 0);
                for at in 0..self.argument(2, 64)? {
                    order = self
                        .defined_byte(a.wrapping_add(at))?
                        .cmp(&self.defined_byte(b.wrapping_add(at))?)
                        as i64;
                    if order != 0 {
                        break;
                    }
                }
                order
            }
            "memcpy" | "memmove" | "memset" => {
                let (to, size) = (self.argument(0, 64)?, self.argument(2, 64)?);
                if name == "memset" {
                    let byte = Byte::Bits(self.argument(1, 8)? as u8);
                    self.fill(to, byte, size)?;
                } else {
                    let from = self.argument(1, 64)?;
                    self.copy_bytes(to, from, size, name == "memmove")?;
                }
                to as i64
            }
            "malloc" => {
                let size = self.argument(0, 64)?;
                self.memory.allocate(size, 4)? as i64
            }
            "calloc" => {
                let size = self.argument(0, 64)?.saturating_mul(self.argument(1, 64)?);
                let address = self.memory.allocate(size, 4)?;
                self.fill(address, Byte::Bits(0), size)?;
                address as i64
            }
            "free" => match self.argument(0, 64)? {
                address if address == 0 || self.memory.free(address) => 0,
                address => {
                    return undefined(format!("it frees {address:#x}, where no object starts"));
                }
            },
            "abort" => return Err(End::Trapped),
            "exit" => return Err(End::Exited(self.argument(0, 32)? as i32)),
            _ => {
                return unsupported(format!(
                    "`{name}` is neither in this file nor in the evaluator's library"
                ));
            }
        };
        self.write_register(
            self.call_registers().arguments[0],
            Value::number(Type::scalar(64), result),
        );
        Ok(())
    }

    /// It takes integers, characters and strings, with a width.
    fn printf(&mut self) -> Step<i64> {
        let (format, mut out, mut index) = (self.string(0)?, Vec::new(), 0);
        let mut rest = &format[..];
        while let Some(at) = rest.iter().position(|&byte| byte == b'%') {
            out.extend_from_slice(&rest[..at]);
            rest = &rest[at + 1..];
            let mut take = |among: &[u8]| {
                let taken;
                (taken, rest) =
                    rest.split_at(rest.iter().take_while(|byte| among.contains(byte)).count());
                String::from_utf8_lossy(taken)
            };
            let (flags, width, length) = (take(b"-0"), take(b"0123456789"), take(b"hljzt"));
            let bits = match &*length {
                "" => 32,
                "h" => 16,
                "hh" => 8,
                _ => 64,
            };
            let conversion = rest.split_off_first().copied().unwrap_or(b' ');
            index += usize::from(conversion != b'%');
            let mut field = match conversion {
                b'%' => vec![b'%'],
                b's' => self.string(index)?,
                b'c' => vec![self.argument(index, 8)? as u8],
                b'd' | b'i' => {
                    Number::from(self.argument(index, bits)?).signed(bits).to_string().into()
                }
                b'u' => self.argument(index, bits)?.to_string().into(),
                b'x' => format!("{:x}", self.argument(index, bits)?).into(),
                b'X' => format!("{:X}", self.argument(index, bits)?).into(),
                other => {
                    return unsupported(format!(
                        "the evaluator's printf lacks `%{}`",
                        char::from(other)
                    ));
                }
            };
            let width = if width.is_empty() { 0 } else { width.parse().unwrap_or(usize::MAX) };
            if width > MAX_FIELD {
                return Err(End::Limit(format!(
                    "a field of printf passes the limit of {MAX_FIELD} bytes"
                )));
            }
            let (at, fill) = match (flags.contains('-'), flags.contains('0')) {
                (true, _) => (field.len(), b' '),
                (false, true) => (usize::from(field.starts_with(b"-")), b'0'),
                (false, false) => (0, b' '),
            };
            field.splice(at..at, vec![fill; width.saturating_sub(field.len())]);
            out.append(&mut field);
        }
        out.extend_from_slice(rest);
        self.world.print(&out);
        Ok(out.len() as i64)
    }
}
