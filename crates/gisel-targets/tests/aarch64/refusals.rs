//! What the table must not select, and the reason that it gives.

use super::SUITE;

const SCALABLE: &str = "the scalable vectors of SVE and SME are not covered";
const SIGNED: &str = "pointer authentication is not covered";
const VECTOR: &str = "fpr(<vscale x 4 x s32>)";

/// A file with a function that ends in `inst`, which may read `%p`, `%n` and `%z`.
fn file(attributes: &str, flag: &str, inst: &str) -> String {
    let flags = match flag {
        "" => String::new(),
        _ => format!("  !llvm.module.flags = !{{!0}}\n  !0 = !{{i32 1, {flag}}}\n"),
    };
    let keep = if inst.starts_with("%r") { "\n    FAKE_USE %r" } else { "" };
    format!(
        "--- |\n  @g = global i64 0\n  define void @f() #0 {{\n    br label %next\n  next:\n    ret void\n  }}\n  \
         attributes #0 = {{ nounwind {attributes} }}\n{flags}...\n\
         ---\nname: f\nlegalized: true\nregBankSelected: true\n\
         jumpTable:\n  kind: label-difference32\n  entries:\n    - {{ id: 0, blocks: ['%bb.0'] }}\n\
         body: |\n  bb.0:\n    %p:gpr(p0) = COPY $x0\n    %n:gpr(s64) = COPY $x1\n    \
         %z:{VECTOR} = G_IMPLICIT_DEF\n    %w:gpr(s32) = COPY $w2\n    {inst}{keep}\n...\n"
    )
}

/// Each file, and a part of the message for it.
pub(super) fn all() -> Vec<(String, &'static str)> {
    let mut all = Vec::new();
    let mut add = |inst: &str, reason| all.push((file("", "", inst), reason));

    let scalable = format!("%r:{VECTOR} =");
    for opcode in ["ADD", "SUB", "AND", "OR", "XOR", "SADDSAT", "UADDSAT", "SSUBSAT", "USUBSAT"] {
        add(&format!("{scalable} G_{opcode} %z, %z"), SCALABLE);
    }
    for inst in [
        "G_LOAD %p :: (load (<vscale x 4 x s32>))",
        "G_SPLAT_VECTOR %w",
        "G_INSERT_VECTOR_ELT %z, %w, %n",
        "G_INTRINSIC intrinsic(@llvm.aarch64.sve.rev), %z",
        "G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.aarch64.sve.ld1), %z, %p",
    ] {
        add(&format!("{scalable} {inst}"), SCALABLE);
    }
    add("G_STORE %z, %p :: (store (<vscale x 4 x s32>))", SCALABLE);
    add("%r:fpr(s32) = G_EXTRACT_VECTOR_ELT %z, %n", SCALABLE);
    add(&format!("{scalable} G_IMPLICIT_DEF"), SCALABLE);
    add("%r:gpr(s64) = G_VSCALE i64 1", SCALABLE);

    add("%r:gpr(p0) = G_PTRAUTH_GLOBAL_VALUE %p, 0, %p, 0", SIGNED);
    for name in ["sign", "strip", "blend", "sign.generic"] {
        add(&format!("%r:gpr(s64) = G_INTRINSIC intrinsic(@llvm.ptrauth.{name}), %n, %n"), SIGNED);
    }
    for name in ["auth", "resign"] {
        add(
            &format!(
                "%r:gpr(s64) = G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.ptrauth.{name}), %n, 0, %n"
            ),
            SIGNED,
        );
    }

    add("%r:gpr(p0) = G_GLOBAL_VALUE @g + 8", "cannot hold an offset");
    add("G_VASTART %p :: (store (s256))", "do not show it for certain");
    add("G_VASTART %p :: (store (s64))", "only the 32-byte va_list of Linux");
    add("%r:gpr(p0) = G_INTRINSIC intrinsic(@llvm.frameaddress), 5000", "at most 4096 calls up");
    // These would be selected wrongly by a rule that did not look closely.
    add("%r:gpr(s64) = G_SEXTLOAD %p :: (load acquire (s32))", "no rule");
    add("%r:gpr(s64) = G_ATOMICRMW_ADD %p, %n :: (load store seq_cst (s64))", "no rule");
    add("%r:gpr(s64), %q:gpr(p0) = G_INDEXED_LOAD %p, %n, 0 :: (load (s64))", "no rule");
    add("%h:fpr(s16) = COPY $h0\n    %r:fpr(s16) = G_FADD %h, %h\n    $h0 = COPY %r", "no rule");

    let address = "%r:gpr(p0) = G_GLOBAL_VALUE @g";
    let (signed_jumps, hardened) =
        ("\"ptrauth-indirect-gotos\"", "\"aarch64-jump-table-hardening\"");
    let block = "%r:gpr(p0) = G_BLOCK_ADDR blockaddress(@f, %ir-block.next)";
    all.extend([
        (file("", "!\"Code Model\", i32 4", address), "only the small code model is covered"),
        (
            file("", "!\"ptrauth-elf-got\", i32 1", address),
            "pointer authentication of the global offset table",
        ),
        (
            file("", "!\"Code Model\", i32 4", "%r:gpr(p0) = G_CONSTANT_POOL %const.0")
                .replace("body:", "constants:\n  - { id: 0, value: i64 1 }\nbody:"),
            "only the small code model is covered",
        ),
        (
            file("", "", address)
                .replace("@g = global", "@__emutls_v.g = global i8 0\n  @g = thread_local global"),
            "emulated thread-local storage is not covered",
        ),
        (
            file("", "", address)
                .replace("= global", "= thread_local global")
                .replace("@g", "@\"7\""),
            "give --relocation-model",
        ),
        (file(signed_jumps, "", "G_BRINDIRECT %p"), "pointer authentication of indirect jumps"),
        (file(signed_jumps, "", block), "pointer authentication of indirect jumps"),
        (
            file(hardened, "", "G_BRJT %p, %jump-table.0, %n"),
            "hardened jump tables are not covered",
        ),
    ]);
    for inst in [
        "%r:gpr(s64) = G_LOAD %p :: (load (s64), align 1)",
        "%r:gpr(s64) = G_SEXTLOAD %p :: (load (s32), align 1)",
        "%r:gpr(s64) = G_ZEXTLOAD %p :: (load (s32), align 1)",
        "G_STORE %n, %p :: (store (s64), align 1)",
    ] {
        let file = format!("# features: +strict-align\n{}", file("", "", inst));
        all.push((file, "the feature strict-align is not covered"));
    }
    all
}

#[test]
fn each_refusal_gives_its_reason() {
    for (file, wanted) in all() {
        let reason = SUITE.select(&file).expect_err(&file);
        assert!(reason.contains(wanted), "{file}\n{reason}");
    }
}

#[test]
fn an_intrinsic_s_number_is_not_taken_for_a_register() {
    let inst =
        |input| format!("%r:gpr(p0) = G_INTRINSIC intrinsic(@llvm.threadlocal.address), {input}");
    assert!(SUITE.select(&file("", "", &inst("%p"))).is_ok());
    assert!(SUITE.select(&file("", "", &inst("7"))).is_err());
}
