//! Running what was selected, under qemu.

use super::{Suite, has_tool, run};
use std::fs;

impl Suite {
    fn architecture(&self) -> &str {
        self.triple.split('-').next().unwrap()
    }

    /// Whether the tools for compiling and running a program are there.
    pub(crate) fn can_run(&self) -> bool {
        let architecture = self.architecture();
        has_tool("llc-22", "llvm-22")
            && has_tool(
                &format!("{architecture}-linux-gnu-gcc"),
                &format!("gcc-{architecture}-linux-gnu"),
            )
            && has_tool(&format!("qemu-{architecture}"), "qemu-user")
    }

    /// Builds a program from objects and C files, given by name and content, and gives its output.
    pub(crate) fn link_and_run(&self, files: &[(&str, &[u8])]) -> String {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).display().to_string();
        let mut arguments =
            vec!["-static".to_owned(), "-O1".to_owned(), "-o".to_owned(), path("program")];
        for (name, content) in files {
            fs::write(path(name), content).unwrap();
            arguments.push(path(name));
        }
        let arguments = Vec::from_iter(arguments.iter().map(String::as_str));
        run(&format!("{}-linux-gnu-gcc", self.architecture()), &arguments, b"");
        String::from_utf8(run(&format!("qemu-{}", self.architecture()), &[&path("program")], b""))
            .unwrap()
    }

    /// Compiles a file of LLVM IR with these options of llc and these module flags, and runs it.
    pub(crate) fn run_program(
        &self,
        name: &str,
        options: &[&str],
        relocation: &str,
        flags: &[(&str, u8)],
    ) {
        if !self.can_run() {
            return;
        }
        let mut module = fs::read_to_string(self.path(name)).unwrap();
        let nodes: Vec<_> = (0..flags.len()).map(|at| format!("!{at}")).collect();
        module += &format!("!llvm.module.flags = !{{{}}}\n", nodes.join(", "));
        for (node, (flag, value)) in nodes.iter().zip(flags) {
            module += &format!("{node} = !{{i32 7, !\"{flag}\", i32 {value}}}\n");
        }
        self.run_module(&module, options, relocation);
    }

    /// Compiles a C file with these options of clang, selects it, and runs it.
    pub(crate) fn run_c(&self, name: &str, clang: &[&str], llc: &[&str], relocation: &str) {
        if self.can_run() && has_tool("clang-22", "clang-22") {
            self.run_module(&self.translate(name, clang), llc, relocation);
        }
    }

    /// The LLVM IR of a C file.
    pub(crate) fn translate(&self, name: &str, options: &[&str]) -> String {
        let common = ["-target", self.triple, "-xc", "-S", "-emit-llvm", "-o-", "-"];
        let source = fs::read(self.path(name)).unwrap();
        String::from_utf8(run("clang-22", &[options, &common].concat(), &source)).unwrap()
    }

    fn run_module(&self, module: &str, options: &[&str], relocation: &str) {
        let relocation = format!("-relocation-model={relocation}");
        let llc = |stage: &[&str], input: &str| {
            let common =
                ["-global-isel", "-global-isel-abort=1", "-no-stack-coloring", &relocation];
            self.llc("", &[&common, options, stage].concat(), input)
        };
        let generic = String::from_utf8(llc(&["-stop-before=instruction-select"], module)).unwrap();
        let resume =
            ["-x=mir", "-start-after=instruction-select", "-verify-machineinstrs", "-filetype=obj"];
        self.link_and_run(&[("program.o", &llc(&resume, &self.select(&generic).unwrap()))]);
    }
}
