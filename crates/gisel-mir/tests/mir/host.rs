//! What hooks learn of a function and its module, and what they can add.

use crate::{FORMS, parse, with_block};
use gisel_ir::{
    AtomicOrdering, Environment, FloatFormat, Global, Inst, Ir, Memory, NewInst, Opcode, Operand,
    Reg, SelectHost, TlsModel, Type,
};
use gisel_mir::Function;

/// A function that takes the address of `@x`, after a module with these lines.
fn in_module(lines: &str) -> Function {
    let module: String = lines.lines().flat_map(|line| ["  ", line.trim_start(), "\n"]).collect();
    parse(&format!(
        "--- |\n  declare void @f()\n{module}{}",
        with_block("%0:_(p0) = G_GLOBAL_VALUE @x")
    ))
}

fn global(lines: &str) -> Global {
    let function = in_module(lines);
    function.global(function.operand(Inst(0), 1).unwrap().symbol().unwrap()).unwrap()
}

#[test]
fn linkage_says_which_globals_are_local() {
    for (line, local, weak) in [
        ("@x = global i8 0", false, false),
        ("@x = dso_local global i8 0", true, false),
        ("@x = private unnamed_addr constant i8 0", true, false),
        ("@x = external hidden global i8", true, false),
        ("@x = extern_weak hidden global i8", false, true),
        ("@x = internal alias i8, ptr @y", true, false),
        ("declare extern_weak noundef range(i32 0, 8) i32 @x(ptr)", false, true),
        ("declare !dbg !1 !note !{!\"@y\"} extern_weak dso_local void @x()", true, true),
        ("declare \"internal\"=\"@y\" hidden %\"a@b\" @x() ; extern_weak", true, false),
        ("@x = /* internal */ addrspace(1) global i8 0, section \"private\"", false, false),
        ("@\"\\78\" = dso_local global i8 0", true, false),
        ("define internal fastcc { i8, i8 } @\"x\"() {", true, false),
    ] {
        let global = global(line);
        assert_eq!(
            (global.local, global.extern_weak, global.function),
            (local, weak, !line.starts_with('@')),
            "{line}"
        );
    }
    assert_eq!(global("@x = thread_local global i8 0").tls, Some(TlsModel::GeneralDynamic));
    assert_eq!(
        global("@x = external thread_local(initialexec) global i8").tls,
        Some(TlsModel::InitialExec)
    );
}

#[test]
fn a_number_and_a_name_of_digits_are_two_things() {
    let module = r#"--- |
  %0 = type i8
  %"0" = type i16
  @0 = global %0 0
  @"0" = global %"0" 0
  @"\220\22" = global i32 0
  @"\FF" = global i64 0
  @"\\FF" = global [3 x i8] zeroinitializer
"#;
    for (name, size) in [
        ("0", 1),
        (r#""0""#, 2),
        (r#""\30""#, 2),
        (r#""\220\22""#, 4),
        (r#""\FF""#, 8),
        (r#""\5CFF""#, 3),
    ] {
        let body = with_block(&format!("%0:_(p0) = G_GLOBAL_VALUE @{name}"));
        let function = parse(&format!("{module}{body}"));
        let symbol = function.operand(Inst(0), 1).unwrap().symbol().unwrap();
        assert_eq!(function.global(symbol).unwrap().size, Some(size), "{name}");
    }
}

#[test]
fn a_function_has_only_its_own_attributes() {
    let function = |lines: &str| {
        let groups = "attributes #0 = { \"a\"=\"b;c}\" memory(none) } ; minsize\n  attributes #1 = { minsize }";
        parse(&format!("--- |\n  {lines}\n  {groups}\n{}", with_block("G_TRAP")))
    };
    for line in [
        "define void @f(ptr \"minsize\" %minsize) #0 section \"minsize\" comdat($minsize) {",
        "define void @f() #0 personality ptr @minsize !minsize !1 {",
        "define void @f() #0 { call void @g() #1 }",
        "define void @f(i8 %a, ; #1\n     i8 %b) #0 {",
    ] {
        let function = function(line);
        assert_eq!(
            (function.attribute("a"), function.attribute("minsize")),
            (Some("b;c}"), None),
            "{line}"
        );
    }
    for (words, convention) in [
        ("internal", None),
        ("ccc", None),
        ("\"tailcc\"", None),
        ("hidden tailcc zeroext", Some("tailcc")),
        ("cc10", Some("cc 10")),
        ("riscv_vls_cc(128)", Some("riscv_vls_cc")),
    ] {
        let function = function(&format!("define {words} i8 @f() {{"));
        assert_eq!(function.calling_convention(), convention, "{words}");
    }
}

#[test]
fn module_flags_are_read_however_they_are_spaced() {
    let function = in_module(
        "@x = global i8 0
         !llvm.module.flags = !{ !0 } ; !2
         !llvm.module.flags = !{!1}
         !0 = distinct !{ i32 8,!\"PIC\\20Level\",i32 2 }
         !1 = !{i32 1, !\"target-abi\", !\"lp64d\"}
         !2 = !{i32 7, !\"PIE Level\", i32 2}",
    );
    let flags = ["PIC Level", "target-abi", "PIE Level"].map(|name| function.module().flag(name));
    assert_eq!(flags, [Some("2"), Some("lp64d"), None]);
}

#[test]
fn globals_are_laid_out_as_the_data_layout_says() {
    let module = "target datalayout = \"e-p:64:64-p1:16:16-i64:64-i128:128\"
        %pair = type { i8, i64 }
        %loop = type { %loop }
        %hidden = type opaque\n";
    for (rest, size, align) in [
        ("i24 0", Some(4), 4),
        ("[3 x %pair] zeroinitializer", Some(48), 8),
        ("<{ i8, i32 }> zeroinitializer", Some(5), 1),
        ("{ i8, <3 x float>, ptr addrspace(1) } zeroinitializer", Some(48), 16),
        ("i256 0", Some(32), 16),
        ("[11 x i8] c\"a, align 64\", section \"s\", align 2, !dbg !0", Some(11), 2),
        ("[11 x i8] c\"a, align 64\", align 16", Some(11), 16),
        ("i8 0, align 2 ; not, align 64", Some(1), 2),
        ("%loop zeroinitializer", None, 1),
        ("%hidden, align 4", None, 4),
        ("[9999999999999999999 x i64] zeroinitializer", None, 1),
    ] {
        let global = global(&format!("{module}@x = global {rest}"));
        assert_eq!((global.size, 1 << global.align_log2), (size, align), "{rest}");
    }
    assert_eq!(global("define void @x(ptr align 64 %p) #0 align 8 {").align_log2, 3);
}

#[test]
fn pointers_and_byte_order_follow_the_layout_or_the_triple() {
    for (line, bits, big) in [
        ("target datalayout = \"E-p:32:32\"", 32, true),
        ("target triple = \"riscv32-unknown-elf\"", 32, false),
        ("target triple = \"aarch64_be\"", 64, true),
        ("target triple = \"armebv7-linux-gnueabi\"", 32, true),
        ("target triple = \"thumbv7eb-none-eabi\"", 32, true),
        ("target triple = \"mipsel-linux-gnu\"", 32, false),
        ("target triple = \"mipsisa64r6-linux-gnu\"", 64, true),
        ("target triple = \"s390x-linux-gnu\"", 64, true),
        ("target triple = \"systemz\"", 64, true),
        ("target triple = \"xscaleeb\"", 32, true),
        ("target triple = \"mipsallegrex\"", 32, true),
        ("target triple = \"mipsallegrexel\"", 32, false),
        // Users' machines, whose names only look like those.
        ("target triple = \"cube-unknown-none\"", 64, false),
        ("target triple = \"armadillo-unknown-none\"", 64, false),
        ("target triple = \"sparcle_web-unknown-none\"", 64, false),
        ("target triple = \"powerpc64le-unknown-linux-gnu\"", 64, false),
    ] {
        let function = in_module(&format!("{line}\n@x = global i8 0"));
        assert_eq!(
            (function.ty(Reg(0)), function.module().is_big_endian()),
            (Type::pointer(0, bits), big),
            "{line}"
        );
    }
}

#[test]
fn settings_come_from_attributes_flags_and_the_header() {
    let function = in_module(
        r#"@x = global i8 0
        define void @f(i8 "in-list"="no" %a) cold "own"="1" #1 {
        attributes #0 = { minsize }
        attributes #1 = { optsize memory(argmem: read, none) "target-cpu"="a b" }
        !llvm.module.flags = !{!0, !2}
        !0 = !{i32 8, !"PIC Level", i32 2}
        !1 = !{i32 8, !"PIE Level", i32 2}
        !2 = !{i32 1, !"target-abi", !"lp64d"}"#,
    );
    for (key, value) in [
        ("attribute.cold", Some("")),
        ("attribute.optsize", Some("")),
        ("attribute.minsize", None),
        ("attribute.in-list", None),
        ("attribute.own", Some("1")),
        ("attribute.target-cpu", Some("a b")),
        ("module.PIC Level", Some("2")),
        ("module.PIE Level", None),
        ("module.target-abi", Some("lp64d")),
    ] {
        assert_eq!(function.setting(key), value, "{key}");
    }
    let mut function = parse(FORMS);
    assert_eq!(function.setting("jumpTable.kind"), Some("label-difference32"));
    function.set_setting("frameInfo.maxAlignment", "32");
    function.set_setting("frameInfo.hasCalls", "true");
    function.set_setting("machineFunctionInfo.hasRedZone", "false");
    let text = function.to_string();
    assert!(text.contains(
        "frameInfo:\n  maxAlignment:    32\n  stackProtector:  ''\n  hasCalls:        true\nfixed"
    ));
    assert!(text.contains("machineFunctionInfo:\n  hasRedZone:      false\njumpTable"));
    let frame = function
        .frame_objects()
        .map(|object| (object.size, object.align_log2, object.fixed_offset));
    assert_eq!(frame.collect::<Vec<_>>(), [(8, 3, None), (4, 4, Some(16))]);
}

#[test]
fn the_constant_pool_grows_by_each_new_value() {
    let mut function = parse(FORMS);
    let one = Operand::Float { bits: 1_f32.to_bits().into(), format: FloatFormat::Single };
    let (float, vector) = (Type::scalar(32), Type::vector(2, Type::scalar(64)));
    let lanes = [Operand::int(-1, 64), Operand::Imm(2)];
    let ids = [(float, &[one][..]), (vector, &lanes), (float, &[one])]
        .map(|(ty, lanes)| function.pool_constant(ty, lanes).unwrap().id);
    assert_eq!(ids, [1, 2, 1]);
    assert_eq!(function.pool_constant(vector, &[one]), None);
    let entry = "  - id:              2\n    value:           '<2 x i64> <i64 -1, i64 2>'\n    alignment:       16\n";
    assert!(function.to_string().contains(entry), "{function}");
}

#[test]
fn memory_accesses_are_understood() {
    for (text, bits, align, ordering, volatile, invariant) in [
        ("load (s32)", 32, 4, AtomicOrdering::NotAtomic, false, false),
        (
            "volatile load (s24) from %ir.p + 2, basealign 8",
            24,
            2,
            AtomicOrdering::NotAtomic,
            true,
            false,
        ),
        ("invariant load 2 from got, align 16", 16, 16, AtomicOrdering::NotAtomic, false, false),
        (
            "dereferenceable invariant load unknown-size",
            0,
            1,
            AtomicOrdering::NotAtomic,
            false,
            true,
        ),
        (
            "load store release acquire (p0) on @x",
            64,
            8,
            AtomicOrdering::AcquireRelease,
            false,
            false,
        ),
    ] {
        let access = parse(&with_block(&format!("OP :: ({text})"))).memory(Inst(0), 0).unwrap();
        let found = (
            access.ty.bits(),
            1 << access.align_log2,
            access.ordering,
            access.volatile,
            access.invariant,
        );
        assert_eq!(found, (bits, align, ordering, volatile, invariant), "{text}");
    }
}

#[test]
fn a_moved_access_keeps_only_what_still_holds() {
    for (before, after) in [
        (
            "volatile load (s64) from %ir.p, !range !1",
            "volatile load (s16) from %ir.p + 4, align 4, basealign 8",
        ),
        ("load (s64) from %ir.p - 4, align 2, addrspace 3", "load (s16) from %ir.p, addrspace 3"),
        ("load (s64), !tbaa !2", "load (s16), align 4"),
    ] {
        let mut function = parse(&with_block(&format!("OP debug-location !7 :: ({before})")));
        let memory = [Memory::Moved(Inst(0), 4, Type::scalar(16))];
        function.insert(Inst(0), &NewInst::new(Opcode::MEMBARRIER, &[]).with_memory(&memory));
        assert_eq!(
            function.inst_text(Inst(1)),
            format!("MEMBARRIER debug-location !7 :: ({after})")
        );
        let again = parse(&function.to_string());
        assert_eq!(again.memory(Inst(0), 0), function.memory(Inst(1), 0));
    }
}

#[test]
fn the_variadic_index_survives_llc_reading_the_fixed_stack_backwards() {
    let file = |objects: &str, saved: u32, index: i32| {
        format!(
            "--- |\n  target triple = \"riscv64\"\n---\nname: f\nfixedStack:\n{objects}\
             machineFunctionInfo:\n  varArgsFrameIndex: {index}\n  varArgsSaveSize: {saved}\n\
             body: |\n  bb.0:\n    %0:_(p0) = COPY $x10\n    G_VASTART %0\n"
        )
    };
    let padded = "  - { id: 0, offset: -64, size: 8 }\n  - { id: 1, offset: -56, size: 56 }\n";
    let on_stack = "  - { id: 0, offset: 8, size: 8 }\n  - { id: 1, offset: 0, size: 8 }\n";
    for (objects, saved, index, repaired) in
        [(padded, 64, -1, "-2"), (padded, 64, -2, "-2"), (on_stack, 0, -2, "-1")]
    {
        let mut function = parse(&file(objects, saved, index));
        function.repair_variadic_index();
        assert_eq!(function.setting("machineFunctionInfo.varArgsFrameIndex"), Some(repaired));
    }
}
