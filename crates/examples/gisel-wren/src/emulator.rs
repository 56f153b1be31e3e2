//! Runs Wren's machine code.

use gisel::emit::FlatImage;

/// Where a program starts. No memory lies below it.
pub const ORIGIN: u32 = 0x1000;
/// A call of this address prints the byte in R1.
pub const PUTCHAR: u32 = 0x10;
/// A return to this address ends the run.
const DONE: u32 = 0x20;

const STACK_BYTES: usize = 1 << 20;
const MAX_STEPS: u64 = 1 << 30;
const SP: usize = 15;

/// A machine with a program in its memory.
#[derive(Debug)]
pub struct Emulator {
    /// What the program has printed.
    pub output: String,
    image: FlatImage,
    /// From [`ORIGIN`] on: the program, and then the stack.
    memory: Vec<u8>,
    registers: [u32; 16],
    pc: u32,
    /// What CMP has last compared.
    flags: (u32, u32),
}

impl Emulator {
    /// `image` must be linked for [`ORIGIN`].
    pub fn new(image: FlatImage) -> Emulator {
        let mut memory = image.bytes().to_vec();
        memory.resize(memory.len().next_multiple_of(4) + STACK_BYTES, 0);
        Emulator { output: String::new(), image, memory, registers: [0; 16], pc: 0, flags: (0, 0) }
    }

    /// Calls a function with these words in R1 to R4, and gives those that it leaves there.
    pub fn call(&mut self, function: &str, words: [u32; 4]) -> Result<[u32; 4], String> {
        let entry = self.image.address(function).ok_or(format!("there is no `{function}`"))?;
        self.registers[1..5].copy_from_slice(&words);
        (self.registers[SP], self.pc) = (ORIGIN + self.memory.len() as u32, DONE);
        self.enter(entry as u32)?;
        for _ in 0..MAX_STEPS {
            match self.pc {
                DONE => return Ok([1, 2, 3, 4].map(|number| self.registers[number])),
                PUTCHAR => {
                    self.output.push(char::from(self.registers[1] as u8));
                    self.leave()?;
                }
                pc => self.step().map_err(|fault| format!("at {pc:#x}: {fault}"))?,
            }
        }
        Err("the program does not end".into())
    }

    fn step(&mut self) -> Result<(), String> {
        let (start, head) = (self.pc, self.fetch()?);
        let (opcode, a, b) = (head & 63, (head >> 8 & 15) as usize, (head >> 12) as usize);
        let imm = match head >> 6 & 3 {
            0 => 0,
            1 => self.fetch()? as i16 as u32,
            _ => self.fetch()? | self.fetch()? << 16,
        };
        let (old, value) = (self.registers[a], self.registers[b].wrapping_add(imm));
        match opcode {
            0 => self.registers[a] = value,
            1 => self.registers[a] = old.wrapping_add(value),
            2 => self.registers[a] = old.wrapping_sub(value),
            3 => self.registers[a] = old & value,
            4 => self.registers[a] = old | value,
            5 => self.registers[a] = old ^ value,
            6 => self.registers[a] = old.wrapping_shl(value),
            7 => self.registers[a] = old.wrapping_shr(value),
            8 => self.registers[a] = (old as i32).wrapping_shr(value) as u32,
            9..=11 => self.registers[a] = self.load(value, 1 << (opcode - 9))?,
            12..=14 => self.store(value, 1 << (opcode - 12), old)?,
            15 => self.flags = (old, value),
            16 => self.registers[a] = self.holds(b).into(),
            17 if self.holds(a) => self.pc = start.wrapping_add(imm),
            17 => {}
            18 => self.pc = value,
            19 => self.enter(value)?,
            20 => self.leave()?,
            21 => return Err(format!("the program stops with {}", imm as i32)),
            _ => return Err(format!("{opcode} is no opcode")),
        }
        self.registers[0] = 0;
        Ok(())
    }

    fn holds(&self, condition: usize) -> bool {
        let (x, y) = self.flags;
        let order = if condition & 8 == 0 { x.cmp(&y) } else { (x as i32).cmp(&(y as i32)) };
        condition >> (order as i32 + 1) & 1 != 0
    }

    fn enter(&mut self, function: u32) -> Result<(), String> {
        self.registers[SP] = self.registers[SP].wrapping_sub(4);
        let next = std::mem::replace(&mut self.pc, function);
        self.store(self.registers[SP], 4, next)
    }

    fn leave(&mut self) -> Result<(), String> {
        self.pc = self.load(self.registers[SP], 4)?;
        self.registers[SP] += 4;
        Ok(())
    }

    fn fetch(&mut self) -> Result<u32, String> {
        self.load(self.pc, 2).inspect(|_| self.pc += 2)
    }

    /// An access must be aligned to its size.
    fn bytes(&mut self, address: u32, size: usize) -> Result<&mut [u8], String> {
        let at = address.wrapping_sub(ORIGIN) as usize;
        let bytes = self.memory.get_mut(at..).and_then(|rest| rest.get_mut(..size));
        bytes
            .filter(|_| at.is_multiple_of(size))
            .ok_or_else(|| format!("no {size} bytes at {address:#x}"))
    }

    fn load(&mut self, address: u32, size: usize) -> Result<u32, String> {
        Ok(self.bytes(address, size)?.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)))
    }

    fn store(&mut self, address: u32, size: usize, value: u32) -> Result<(), String> {
        self.bytes(address, size)?.copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }
}
