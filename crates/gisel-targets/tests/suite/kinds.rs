//! The MIR of LLVM after 22, whose types have kinds.

use super::{Suite, has_tool};

/// A file of casts between an integer and a float of each width, within and between the two banks.
pub(crate) fn casts(general: &str, float: &str, widths: &[u32]) -> String {
    let mut text = String::new();
    for (width, from, to) in widths.iter().flat_map(|width| {
        [(general, float), (float, general), (general, general), (float, float)]
            .map(|(from, to)| (width, from, to))
    }) {
        let (a, b) = if from == general { ('i', 'f') } else { ('f', 'i') };
        text += &format!(
            "---\nname: cast_{width}_{from}_{to}\nlegalized: true\nregBankSelected: true\nbody: |\n  bb.0:\n    \
             %0:{from}({a}{width}) = G_IMPLICIT_DEF\n    %1:{to}({b}{width}) = G_BITCAST %0\n    \
             FAKE_USE %1\n...\n"
        );
    }
    text
}

impl Suite {
    /// Kinds change nothing in what is selected, but its spelling.
    pub(crate) fn check_kinds_change_nothing(&self) {
        let mut typed_files = 0;
        for (path, text) in self.inputs() {
            let typed = [1, 8, 16, 32, 64, 128].iter().fold(text.clone(), |text, bits| {
                let text = text.replace(&format!("(s{bits})"), &format!("(i{bits})"));
                text.replace(&format!("x s{bits}>"), &format!("x i{bits}>"))
            });
            typed_files += usize::from(typed != text);
            let listing = |text: &str| {
                let listing = self.select_observed(text, &mut Default::default()).unwrap().listing;
                listing.replace("(i", "(s").replace("x i", "x s")
            };
            let wanted = listing(&text).replace("SUBREG_TO_REG 0,", "SUBREG_TO_REG");
            assert!(typed == text || listing(&typed) == wanted, "{}", path.display());
        }
        assert!(typed_files > 0);
    }

    /// llc expands the copies of each cast, so none is one that the machine lacks.
    pub(crate) fn check_casts(&self, text: &str) {
        let selected = self.select(text).unwrap();
        if has_tool("llc-22", "llvm-22") {
            let older = selected.replace("SUBREG_TO_REG ", "SUBREG_TO_REG 0, ");
            let start = [
                "-x=mir",
                "-O0",
                "-global-isel",
                "-start-after=instruction-select",
                "-stop-after=funclet-layout",
                "-verify-machineinstrs",
            ];
            self.llc(text, &start, &older);
        }
    }

    /// A `bf16` may be moved as any 16 bits are, but nothing takes it for a half.
    pub(crate) fn check_bfloat(&self, general: &str, float: &str, address: &str) {
        let file = |lines: &str| {
            format!(
                "---\nname: f\nbody: |\n  bb.0:\n    %p:{general}(p0) = COPY ${address}\n    \
                 %b:{general}(bf16) = G_LOAD %p :: (load (bf16))\n    %x:{float}(bf16) = COPY %b\n    \
                 {lines}\n    G_STORE %b, %p :: (store (bf16))\n...\n"
            )
        };
        self.select(&file("")).unwrap();
        for line in [
            format!("%y:{float}(bf16) = G_FADD %x, %x"),
            format!("%y:{float}(f32) = G_FPEXT %x"),
            format!("%y:{general}(i32) = G_FCMP floatpred(oeq), %x, %x"),
            format!("%y:{float}(bf16) = G_SITOFP %b"),
            format!("%y:{float}(bf16) = G_FCONSTANT bfloat 1.0"),
            format!("%y:{float}(f32) = G_INTRINSIC intrinsic(@llvm.some.thing), %x"),
            format!("%y:{float}(f32) = G_FPEXTLOAD %p :: (load (bf16))"),
        ] {
            let reason = self.select(&file(&line)).unwrap_err();
            assert!(reason.contains("computes with bf16"), "{reason}");
        }
    }
}
