//! iced-x86's encoder, with labels.

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

#[derive(Clone, Copy)]
pub(super) struct Label(usize);

pub(super) struct Assembler {
    encoder: Encoder,
    length: usize,
    labels: Vec<usize>,
    /// Where each instruction that refers to a label ends. Its last four bytes are the distance.
    references: Vec<(usize, Label)>,
}

impl Assembler {
    pub(super) fn new() -> Assembler {
        let encoder = Encoder::new(64);
        Assembler { encoder, length: 0, labels: Vec::new(), references: Vec::new() }
    }

    pub(super) fn put(&mut self, instruction: Instruction) -> Result<(), IcedError> {
        self.length += self.encoder.encode(&instruction, 0)?;
        Ok(())
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.length;
    }

    /// `code` takes a distance of 32 bits.
    pub(super) fn jump(&mut self, code: Code, to: Label) -> Result<(), IcedError> {
        self.refer(Instruction::with_branch(code, 0)?, to)
    }

    pub(super) fn load_address(&mut self, result: Register, of: Label) -> Result<(), IcedError> {
        let relative = MemoryOperand::with_base(Register::RIP);
        self.refer(Instruction::with2(Code::Lea_r64_m, result, relative)?, of)
    }

    fn refer(&mut self, instruction: Instruction, to: Label) -> Result<(), IcedError> {
        self.put(instruction)?;
        self.references.push((self.length, to));
        Ok(())
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        let mut bytes = self.encoder.take_buffer();
        for (end, label) in self.references {
            let distance = self.labels[label.0].wrapping_sub(end) as u32;
            bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        bytes
    }
}
