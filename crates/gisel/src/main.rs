//! The `gisel` command.

fn main() -> std::process::ExitCode {
    gisel::CommandLine::new().main()
}
