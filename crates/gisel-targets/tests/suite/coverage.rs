//! The modules and functions that a table refuses as a whole.

use super::Suite;

impl Suite {
    /// Selects a function that is defined with `convention`, in a module that starts with `head`.
    pub(crate) fn select_in(
        &self,
        head: &str,
        convention: &str,
        rest: &str,
    ) -> Result<String, String> {
        self.select(&format!(
            "--- |\n  {head}\n  define {convention} void @f{rest} {{ unreachable }}\n...\n\
             ---\nname: f\nbody: |\n  bb.0:\n    G_TRAP\n...\n"
        ))
    }

    #[track_caller]
    pub(crate) fn check_refused(&self, head: &str, convention: &str, rest: &str, wanted: &str) {
        let reason = self.select_in(head, convention, rest).expect_err(wanted);
        assert!(reason.contains(wanted), "{reason}");
    }

    /// `others` are architectures that share the target's name in LLVM.
    pub(crate) fn check_coverage(&self, others: &[&str]) {
        let own = self.triple.split('-').next().unwrap();
        let triple = |text: &str| format!("target triple = \"{text}\"");
        for system in [
            "",
            "--",
            "-linux-gnu",
            "-unknown-linux-musl",
            "-redhat-linux",
            "-buildroot-linux-uclibc",
            "-unknown-linux5.10.0-gnu2.31.0",
            "-alpine-linux6.1-musl",
            "-none-elf",
            "-unknown-unknown-elf",
        ] {
            self.select_in(&triple(&format!("{own}{system}")), "", "()").unwrap();
        }
        for (system, part) in [
            ("w64-windows-gnu", "w64"),
            ("pc-windows-msvc", "windows"),
            ("windows", "windows"),
            ("apple-macosx14.0", "apple"),
            ("unknown-openbsd", "openbsd"),
            ("unknown-linux-android21", "android21"),
            ("linux-gnu_ilp32", "gnu_ilp32"),
            ("unknown-linux-gnu-macho", "macho"),
            ("unknown-none-coff", "coff"),
        ] {
            self.check_refused(&triple(&format!("{own}-{system}")), "", "()", &format!("`{part}`"));
        }
        for other in others {
            self.check_refused(&triple(other), "", "()", &format!("the module is for {other}"));
        }
        self.check_refused("target datalayout = \"E\"", "", "()", "big-endian");
        let bits = if own.ends_with("32") { 64 } else { 32 };
        let layout = format!("target datalayout = \"e-p:{bits}:{bits}\"");
        self.check_refused(&layout, "", "()", &format!("have {bits} bits"));

        for convention in ["ccc", "cc 0", "internal fastcc", "coldcc", "preserve_mostcc"] {
            self.select_in("", convention, "()").unwrap();
        }
        for convention in ["tailcc", "swifttailcc", "win64cc", "ghccc", "cc 77", "riscv_vector_cc"]
        {
            let wanted = format!("the calling convention {convention} is not covered");
            self.check_refused("", &format!("dso_local {convention}"), "()", &wanted);
        }
        self.check_refused("", "", "(ptr swiftasync %context)", "swiftasync");
    }
}
