//! The MIR of LLVM after 22, and how a file's dialect is told.

use gisel_ir::{Description, FloatFormat, Ir, Kind, Opcode, Operand, Reg, Target, Type};
use gisel_mir::{Definition, Dialect, Function, Part, Reader};
use proptest::prelude::*;

fn document(head: &str, body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {}\n", line.trim())).collect();
    format!("---\nname: f\n{head}body:             |\n  bb.0:\n{body}...\n")
}

fn read(body: &str) -> Result<Function, String> {
    let function = Function::parse(&document("", body), Target::default());
    function.and_then(|it| it.verify().map(|()| it)).map_err(|error| error.message().to_owned())
}

fn dialect_of(text: &str) -> Dialect {
    Reader::new(text.as_bytes()).unwrap().dialect().unwrap()
}

#[test]
fn the_newer_dialect_comes_back_as_it_was() {
    let body = "%0:_(i32) = COPY $w0
        %1:_(f32) = G_BITCAST %0(i32)
        %2:_(<2 x f32>) = G_BUILD_VECTOR %1(f32), %1(f32)
        %3:_(s32) = G_CTLZ_ZERO_POISON %0(i32)
        %4:_(i32) = G_ADD %0, %3
        %5:_(p0) = COPY $x1
        %6:_(bf16) = G_LOAD %5(p0) :: (load (bf16))
        %7:_(<vscale x 2 x i1>) = G_IMPLICIT_DEF
        %8:_(ppcf128) = G_FCONSTANT ppc_fp128 1.500000e+00
        %9:_(f16) = G_FCONSTANT half 2.500000e-01
        %10:_(f32) = G_FCONSTANT float 1.000000e-01
        %11:_(f32) = G_FCONSTANT float f0x3EAAAAAB
        %12:wide = SUBREG_TO_REG %0(i32), %subreg.low
        INLINEASM &\"\", sideeffect attdialect, regdef-ec:Wide, def early-clobber %13:wide, reguse tiedto:$0, %12(tied-def 3), mem:m, %5(p0)";
    let function = read(body).unwrap();
    assert_eq!(function.to_string(), document("", body));

    // Passes see the one form that they know.
    let insts: Vec<_> = function.insts().collect();
    assert_eq!(function.opcode(insts[3]), Opcode::G_CTLZ_ZERO_UNDEF);
    assert_eq!(function.operand(insts[12], 1), Some(Operand::Imm(0)));
    assert_eq!([0, 1].map(|reg| function.ty(Reg(reg))), [Type::scalar(32); 2]);
    assert_eq!(function.memory(insts[6], 0).unwrap().ty, Type::scalar(16));
    assert_eq!(function.exact_ty(Reg(0)), Type::integer(32));
    assert_eq!(function.exact_ty(Reg(6)), Type::float(FloatFormat::BFloat));
}

#[test]
fn a_function_keeps_an_older_form_that_it_has() {
    let body = "%0:_(i32) = COPY $w0
        %1:_(i32) = G_CTTZ_ZERO_UNDEF %0(i32)
        %2:wide = SUBREG_TO_REG 0, %1(i32), %subreg.low";
    assert_eq!(read(body).unwrap().to_string(), document("", body));
}

#[test]
fn types_compare_exactly_and_match_loosely() {
    let [any, integer] = [Type::scalar(16), Type::integer(16)];
    let [half, brain] = [FloatFormat::Half, FloatFormat::BFloat].map(Type::float);
    let all = [any, integer, half, brain];
    for (a, b) in all.into_iter().flat_map(|a| all.map(|b| (a, b))) {
        assert_eq!(a == b, a.to_string() == b.to_string());
        assert_eq!(a.matches(b), a == b || a == any || b == any);
        assert_eq!(Type::vector(4, a).matches(Type::vector(4, b)), a.matches(b));
        assert!(a.is_scalar() && a.key() == b.key() && a.plain() == any);
    }
    assert!(!any.matches(Type::pointer(0, 16)) && !any.matches(Type::integer(32)));
    assert_eq!(Type::pointer(1, 16).with_kind(Kind::Integer), Type::pointer(1, 16));
    assert_eq!(Type::scalar(24).with_kind(Kind::Float), Type::scalar(24));
    assert_eq!(
        [any, brain].map(Type::float_format),
        [FloatFormat::Half, FloatFormat::BFloat].map(Some)
    );
}

#[test]
fn two_kinds_are_refused_where_one_type_is_needed() {
    let values =
        "%i:_(i16) = COPY $a\n%h:_(f16) = COPY $b\n%b:_(bf16) = COPY $c\n%s:_(s16) = COPY $d";
    for (line, wanted) in [
        ("%0:_(f16) = G_FADD %h, %b", "G_FADD needs one kind for %0 and %b, not f16 and bf16"),
        ("%0:_(s16) = G_AND %i, %h", "G_AND needs one kind for %i and %h, not i16 and f16"),
        ("%0:_(i16) = COPY %h", "COPY needs one kind for %0 and %h, not i16 and f16"),
        (
            "%0:_(<2 x f16>) = G_BUILD_VECTOR %h, %i",
            "one kind for %0 and %i, not <2 x f16> and i16",
        ),
        ("%0:_(f16) = G_BITCAST %h", "G_BITCAST needs two different types, but has f16, f16"),
        ("%0:_(bf16) = G_FCONSTANT half 1.0", "this constant is f16, but its result is bf16"),
        ("$e = COPY %h(bf16)", "this register had the type f16 before"),
        ("%0:_(i0) = COPY $e", "expected a type"),
    ] {
        let message = read(&format!("{values}\n{line}")).unwrap_err();
        assert!(message.contains(wanted), "{line}: {message}");
    }
    for line in ["%0:_(bf16) = G_BITCAST %h", "%0:_(f16) = G_FADD %h, %s", "$e = COPY %i(s16)"] {
        read(&format!("{values}\n{line}")).unwrap();
    }
    let restated = read("%0:_(bf16) = COPY $a\n%1:_(f32) = G_FPEXT %0(s16)").unwrap();
    assert_eq!(restated.exact_ty(Reg(0)).kind(), Kind::BFloat);
}

/// How a constant is written back in the newer dialect.
fn respelt(constant: &str, ty: &str) -> Result<String, String> {
    let function =
        read(&format!("%0:_(i1) = G_IMPLICIT_DEF\n%1:_({ty}) = G_FCONSTANT {constant}"))?;
    let text = function.to_string();
    Ok(text.split_once("G_FCONSTANT ").unwrap().1.lines().next().unwrap().into())
}

#[test]
fn float_literals() {
    for (ty, given, written) in [
        ("f32", "float +inf", "float f0x7F800000"),
        ("f32", "float 0xFFF0000000000000", "float f0xFF800000"),
        ("f32", "float -qnan", "float f0xFFC00000"),
        ("f32", "float +nan(0x2a)", "float f0x7FC0002A"),
        ("f32", "float +snan(0x3)", "float f0x7F800003"),
        ("f32", "float 0x1.8p3", "float 1.200000e+01"),
        ("f32", "float f0x80000000", "float -0.000000e+00"),
        ("f64", "double f0x3FD5555555555555", "double f0x3FD5555555555555"),
        ("f16", "half 0xH4000", "half 2.000000e+00"),
        ("f16", "half +qnan", "half f0x7E00"),
        ("bf16", "bfloat +qnan", "bfloat f0x7FC0"),
        ("bf16", "bfloat f0x4040", "bfloat 3.000000e+00"),
        ("f80", "x86_fp80 -inf", "x86_fp80 f0xFFFF8000000000000000"),
        ("f80", "x86_fp80 0xK4000C000000000000000", "x86_fp80 f0x4000C000000000000000"),
        ("s32", "float f0x3DCCCCCD", "float f0x3DCCCCCD"),
        ("f32", "float f0x3DCCCCCD", "float 1.000000e-01"),
        ("f128", "fp128 f0x40008000000000000000000000000000", "fp128 3.000000e+00"),
        (
            "f128",
            "fp128 0xL00000000000000014000800000000000",
            "fp128 f0x40008000000000000000000000000001",
        ),
        ("ppcf128", "ppc_fp128 +inf", "ppc_fp128 f0x00000000000000007FF0000000000000"),
        ("ppcf128", "ppc_fp128 0xM40080000000000000000000000000000", "ppc_fp128 3.000000e+00"),
    ] {
        assert_eq!(respelt(given, ty).as_deref(), Ok(written));
    }
    for bad in ["f0x7F80", "inf", "+snan(0x0)", "+nan(0x400000)", "+nan()", "1.0e39", "0x1.8", "+"]
    {
        assert!(respelt(&format!("float {bad}"), "f32").is_err(), "{bad}");
    }
    let message = read("%0:_(s32) = G_FCONSTANT float 1.000000e-01").unwrap_err();
    assert!(message.contains("holds exactly"), "{message}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(23),
        cases: 64,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_float_keeps_its_bits(bits: u128, zeros in 0..128_u32) {
        let formats = [("half", 16), ("bfloat", 16), ("float", 32), ("double", 64), ("x86_fp80", 80), ("fp128", 128), ("ppc_fp128", 128)];
        for (name, width) in formats {
            let (bits, digits) = (bits >> zeros << zeros >> (128 - width), width / 4);
            let line = |constant| format!("%0:_(i1) = G_IMPLICIT_DEF\n%1:_(s{width}) = G_FCONSTANT {constant}");
            let given = format!("{name} f0x{bits:0digits$X}");
            let again = read(&line(respelt(&given, &format!("s{width}")).unwrap())).unwrap();
            let found = match again.operand(again.insts().nth(1).unwrap(), 1).unwrap() {
                Operand::Float { bits, .. } => bits.into(),
                Operand::WideFloat { id, .. } => {
                    again.wide_constant(id).iter().rfold(0, |all, &word| all << 64 | u128::from(word))
                }
                other => panic!("{other:?}"),
            };
            prop_assert_eq!(found, bits, "{}", given);
        }
    }
}

#[test]
fn the_module_has_the_new_literals_too() {
    let text = "--- |\n  @g = global { float, half, [2 x float], b8 } \
        { float +nan(0x5), half -inf, [2 x float] [float 1.000000e-01, float f0x00000001], b8 7 }\n...\n";
    let reader = Reader::new(text.as_bytes()).unwrap();
    let Some(Definition::Variable { parts, .. }) = reader.module().definition("g") else {
        panic!()
    };
    let wanted =
        [(0, 0x7fc0_0005, 32), (4, 0xfc00, 16), (8, 0x3dcc_cccd, 32), (12, 1, 32), (16, 7, 8)];
    assert_eq!(
        parts,
        wanted.map(|(at, bits, width)| (at, Part::Number(gisel_ir::Int::from_u64(width, bits))))
    );
    assert_eq!(dialect_of(text), Dialect::Llvm23);
}

const SILENT: &str = "%0:_(s32) = G_FCONSTANT float 0x7FF0000000000000";

#[test]
fn a_function_that_shows_no_dialect_follows_its_file() {
    let silent = document("", SILENT);
    for sign in [
        document("", "%0:_(i8) = G_IMPLICIT_DEF"),
        document("", "%named:_(<2 x bf16>) = G_IMPLICIT_DEF"),
        document("", "%0:_(s32) = G_FCONSTANT float f0x00000001"),
        document("", "%0:_(s8) = COPY $a\n%1:_(s8) = G_CTTZ_ZERO_POISON %0"),
        document("", "%0:a = COPY $a\n%1:b = SUBREG_TO_REG killed %0, %subreg.low"),
        document("", "INLINEASM &\"a; b\", attdialect"),
        document("frameInfo:\n  framePointerPolicy: none\n", ""),
        document("prefetch-targets: []\n", ""),
    ] {
        assert_eq!(
            Function::parse(&sign, Target::default()).unwrap().dialect(),
            Dialect::Llvm23,
            "{sign}"
        );
        // The sign may come first, or lie further on than one read of the input reaches.
        for text in [sign.clone() + &silent, silent.repeat(3000) + &sign + &silent] {
            let mut function = Function::new(Target::default());
            let documents: Vec<_> = Reader::new(text.as_bytes()).unwrap().collect();
            function.read(documents.into_iter().last().unwrap().unwrap()).unwrap();
            assert!(function.to_string().contains("float f0x7F800000"), "{sign}");
            assert_eq!(
                Function::parse(&text, Target::default()).unwrap().dialect(),
                Dialect::Llvm23
            );
        }
    }
}

#[test]
fn comments_strings_and_names_show_no_dialect() {
    let module = "--- |\n  @s = constant [12 x i8] c\" f0x00 +inf \"\n  declare void @g(i32)\n  \
        @t = constant [8 x i8] c\"` +inf `\"\n  \
        define void @\"List%T(i32)\"(ptr %0) {\n    call void %0(i32 1)\n    ret void\n  }\n  \
        attributes #0 = { \"no-infs-fp-math\"=\"true\" }\n...\n# %0:_(i32)\n";
    let head = "constants:\n  - id: 0\n    value: '<2 x i32> <i32 1, i32 2>'\n\
        stack:\n  - { id: 0, name: f0x1234, size: 1 }\n";
    let body = "; CHECK: %0:_(i32) = G_CTLZ_ZERO_POISON
        %0:a = COPY $a /* %0(f32) */
        %1:b = SUBREG_TO_REG 0, %0, %subreg.low
        INLINEASM &\"%0(i32)\", 1 /* sideeffect attdialect */";
    let text = [module, &document(head, body).replace("name: f\n", "name: List%T(i32)\n")].concat();
    assert_eq!(dialect_of(&text), Dialect::Llvm22);
    assert_eq!(Function::parse(&text, Target::default()).unwrap().dialect(), Dialect::Llvm22);
}

#[test]
fn one_function_leaves_no_trace_in_the_next() {
    let mut function = Function::new(Target::default());
    let mut read = |body| {
        let text = document("", body);
        let mut reader = Reader::new(text.as_bytes()).unwrap();
        reader.set_dialect(Dialect::Llvm22);
        function.read(reader.next().unwrap().unwrap()).map(|()| function.dialect()).ok()
    };
    let pad = "\nKILL\nKILL\nKILL\nKILL";
    let newer = format!("%0:_(s32) = G_FCONSTANT float f0x7F800000{pad}");
    let renamed = format!("%0:_(s8) = COPY $a\n%1:_(s8) = G_CTLZ_ZERO_POISON %0{pad}");
    for body in [&newer, &newer, &renamed, &renamed] {
        assert_eq!(read(body), Some(Dialect::Llvm23));
    }
    assert_eq!(read(SILENT), Some(Dialect::Llvm22));
}

#[test]
fn a_pointer_is_as_wide_as_the_module_says_or_else_the_target() {
    let target = Target::new(Description { pointer_bits: Some(16), ..Description::default() });
    for (line, bits) in [
        ("", 16),
        ("@g = global i8 0", 16),
        ("target triple = \"toy-unknown-elf\"", 16),
        ("target triple = \"riscv32\"", 32),
        ("target triple = \"riscv64\"", 64),
        ("target datalayout = \"e\"", 64),
        ("target datalayout = \"e-p:32:32\"", 32),
    ] {
        let module =
            if line.is_empty() { String::new() } else { format!("--- |\n  {line}\n...\n") };
        let text = module + &document("", "%0:_(p0) = COPY $a");
        let function = Function::parse(&text, target.clone()).unwrap();
        assert_eq!(function.ty(Reg(0)), Type::pointer(0, bits), "{line}");
    }
}
