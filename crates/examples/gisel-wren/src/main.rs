//! Compiles a file of LLVM IR for Wren, and runs its `main`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args().nth(1).ok_or("give a .ll file")?;
    let module = gisel::llvm::Module::new(std::fs::read_to_string(file)?)?;
    let backend = gisel_wren::backend()?;
    let mut emulator = gisel_wren::load(&mut backend.program_of(module)?)?;
    let [status, ..] = emulator.call("main", [0; 4])?;
    print!("{}", emulator.output);
    std::process::exit(status as i32)
}
