//! Small programs that `gisel emit` compiles for each target, and that check themselves under qemu.

use crate::qemu::Tools;
use gisel::BundledTarget::{self, Aarch64, Riscv64, X86_64};

const TARGETS: [BundledTarget; 3] = [X86_64, Aarch64, Riscv64];

#[test]
fn programs_in_c_run_right() {
    for tools in TARGETS.into_iter().filter_map(Tools::find) {
        for source in [
            include_str!("programs/by_value.c"),
            include_str!("programs/extensions.c"),
            include_str!("programs/frame_addresses.c"),
            include_str!("programs/tails.c"),
        ] {
            for level in ["-O0", "-O2"] {
                tools.run_emitted(&tools.clang(source, level), &[]);
            }
        }
    }
}

#[test]
fn a_frame_record_on_rv32_is_two_words_below_the_frame_pointer() {
    let module = "define ptr @f() {\n%a = call ptr @llvm.returnaddress(i32 1)\nret ptr %a\n}";
    let run = select(module, &["--target", "riscv32"]);
    let loads =
        run.output.lines().filter_map(|line| line.split_once("= LW ")?.1.split(", ").nth(1));
    let offsets = Vec::from_iter(loads.filter_map(|rest| rest.split(' ').next()));
    assert_eq!(offsets, ["-8", "-4"], "{}{}", run.output, run.errors);
}

#[test]
fn no_cast_is_put_between_a_terminator_and_a_phi() {
    let function = "name: f\nbody: |\n  bb.0:\n    successors: %bb.1
    %x:_(s8) = PATCHABLE_RET $x10\n  bb.1:\n    %0:_(s8) = G_PHI %x, %bb.0
    %1:_(s64) = G_ANYEXT %0\n    $x10 = COPY %1\n";
    let legalized = crate::run(&["lower", "-", "-O0", "--target", "aarch64"], function);
    assert!(legalized.errors.contains("cannot legalize `G_PHI s8`"), "{legalized:?}");
    let combined = crate::run(&["combine", "-", "--target", "aarch64"], function);
    assert!(combined.output.contains("%0:_(s8) = G_PHI %x"), "{combined:?}");
}

#[test]
fn a_large_structure_is_passed_by_little_code() {
    let Some(tools) = Tools::find(X86_64) else { return };
    let module = tools.clang(include_str!("programs/by_value.c"), "-O2");
    let run = select(&module, &[]);
    assert_eq!(run.code, 0, "{}", run.errors);
    assert!(run.output.lines().count() < 2000);
}

#[test]
fn signatures_that_only_llvm_ir_has_agree_with_llcs() {
    let modules = [include_str!("programs/callers.ll"), include_str!("programs/callees.ll")];
    for tools in TARGETS.into_iter().filter_map(Tools::find) {
        for ours in [0, 1] {
            assert_eq!(tools.run_halves(modules[ours], modules[1 - ours]), "3 5 -7 abz xyz\n");
        }
    }
}

#[test]
fn what_is_ill_typed_or_would_be_lost_is_refused() {
    let function = |line| format!("define void @f(float %f, ptr %p) {{\n{line}\nret void\n}}");
    let cases = [
        (function("%v = zext float %f to i64"), "does not take these types"),
        (function("%v = getelementptr i8, ptr %p, float %f"), "must be an integer"),
        (
            function(
                "%v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, <2 x i1> undef, <4 x i32> undef)",
            ),
            "numbers of lanes",
        ),
        ("target datalayout = \"e-p:32:32\"".into(), "pointers of 32 bits"),
        ("@a = global i8 0, !exclude !0\n!0 = !{}".into(), "exclude"),
        ("define void @f() !func_sanitize !0 {\nret void\n}\n!0 = !{}".into(), "func_sanitize"),
    ];
    for (module, cause) in cases {
        let run = select(&module, &["--target", "x86_64"]);
        assert!(run.code == 1 && run.errors.contains(cause), "{module}: {run:?}");
    }
}

#[test]
fn short_vectors_and_quads_go_where_llvm_and_the_c_library_have_them_on_x86_64() {
    let Some(tools) = Tools::find(X86_64) else { return };
    let callees = "define <3 x i32> @add(<3 x i32> %a, <2 x i8> %b) {
          %lane = extractelement <2 x i8> %b, i32 1
          %wide = zext i8 %lane to i32
          %sum = insertelement <3 x i32> %a, i32 %wide, i32 0
          ret <3 x i32> %sum
        }
        define fp128 @rest(fp128 %a, fp128 %b) {
          %rest = frem fp128 %a, %b
          ret fp128 %rest
        }";
    let caller = r#"@format = constant [10 x i8] c"%d %d %d\0A\00"
        declare <3 x i32> @add(<3 x i32>, <2 x i8>)
        declare fp128 @rest(fp128, fp128)
        declare i32 @printf(ptr, ...)
        define i32 @main() {
          %sum = call <3 x i32> @add(<3 x i32> <i32 1, i32 2, i32 3>, <2 x i8> <i8 4, i8 5>)
          %a = extractelement <3 x i32> %sum, i32 0
          %b = extractelement <3 x i32> %sum, i32 2
          %six = sitofp i32 6 to fp128
          %four = sitofp i32 4 to fp128
          %rest = call fp128 @rest(fp128 %six, fp128 %four)
          %c = fptosi fp128 %rest to i32
          call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
          ret i32 0
        }"#;
    assert_eq!(tools.run_halves(callees, caller), "5 3 2\n");
    assert_eq!(tools.run_halves(caller, callees), "5 3 2\n");
}

fn select(module: &str, options: &[&str]) -> crate::Run {
    crate::run(&[&["emit", "-", "--stop-after", "select"], options].concat(), module)
}

#[test]
fn a_signature_on_which_compilers_differ_is_refused_unless_it_is_the_modules_own() {
    let cases = [
        ("x86_64", "<3 x double>", ""),
        ("x86_64", "i192", ""),
        ("x86_64", "<8 x float>", r#""target-features"="+avx2""#),
        ("x86_64", "<8 x float>", r#""target-cpu"="sandybridge""#),
        ("riscv64", "<2 x i32>", ""),
        ("aarch64", "i256", ""),
    ];
    for (target, ty, attribute) in cases {
        for (linkage, code) in [("", 1), ("internal fastcc", 0)] {
            let module =
                format!("define {linkage} {ty} @f({ty} %a) {attribute} {{\nret {ty} %a\n}}");
            let run = select(&module, &["--target", target]);
            assert_eq!(run.code, code, "{module}: {}", run.errors);
        }
    }
}

#[test]
fn without_atomic_updates_an_atomic_store_is_the_librarys_too() {
    let module =
        "define void @f(ptr %p) {\nstore atomic i32 1, ptr %p monotonic, align 4\nret void\n}";
    for (features, calls) in [("+a", false), ("-a,-zaamo,-zalrsc", true)] {
        let run = select(module, &["--target", "riscv32", &format!("--features={features}")]);
        assert_eq!((run.code, run.output.contains("__atomic_store_4")), (0, calls), "{run:?}");
    }
}

#[test]
fn noimplicitfloat_keeps_a_copy_out_of_vector_registers() {
    for (attribute, uses_vectors) in [("", true), ("noimplicitfloat", false)] {
        let module = format!(
            "define void @f(ptr %p, ptr %q) {attribute} {{
               call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 32, i1 false)
               ret void
             }}"
        );
        let run = select(&module, &["--target", "x86_64"]);
        assert_eq!((run.code, run.output.contains("vr128")), (0, uses_vectors), "{run:?}");
    }
}

#[test]
fn no_tail_call_goes_to_what_may_be_absent_or_leaves_a_frame_of_setjmp() {
    let cases = [("", "", true), ("extern_weak", "", false), ("", "call void @setjmp()", false)];
    for (linkage, before, jumps) in cases {
        let module = format!(
            "declare {linkage} void @g()
             declare void @setjmp() returns_twice
             define void @f() {{
               {before}
               tail call void @g()
               ret void
             }}"
        );
        let run = select(&module, &["--target", "aarch64"]);
        assert_eq!((run.code, run.output.contains("TCRETURN")), (0, jumps), "{run:?}");
    }
}

#[test]
fn aarch64_without_vector_registers_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("p.o").display().to_string();
    for (features, code) in [("+lse", 0), ("-fp-armv8", 1), ("-neon", 1)] {
        let module =
            format!("define void @f() \"target-features\"=\"{features}\" {{\nret void\n}}");
        let run = crate::run(&["emit", "-", "--target", "aarch64", "-o", &object], &module);
        assert_eq!(run.code, code, "{run:?}");
    }
}

#[test]
fn a_prefetch_is_dropped_where_there_is_no_instruction_for_it() {
    let module = "define void @f(ptr %p) {\ncall void @llvm.prefetch.p0(ptr %p, i32 0, i32 3, i32 1)\nret void\n}";
    for target in ["riscv64", "riscv32"] {
        let run = select(module, &["--target", target]);
        assert_eq!((run.code, run.output.contains("G_PREFETCH")), (0, false), "{run:?}");
    }
}
