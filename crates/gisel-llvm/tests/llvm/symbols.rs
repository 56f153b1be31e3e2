//! The symbols and data of a module.

use super::translate;
use gisel_ir::TlsModel;
use gisel_ir::unit::{Address, Data, Definition, Linkage, Relocation, Visibility};

fn data(text: &str) -> Data {
    let (unit, _) = translate(text).unwrap();
    let Definition::Data(data) = &unit[unit.find("g").unwrap()].definition else {
        panic!("{text}")
    };
    data.clone()
}

#[test]
fn initialisers_are_laid_out_without_their_final_zeros() {
    let cases: [(&str, u64, &[u8]); 7] = [
        ("{ i8, i32, i16 } { i8 -1, i32 258, i16 0 }", 12, &[255, 0, 0, 0, 2, 1]),
        ("<{ i8, i16 }> <{ i8 1, i16 u0x302 }>", 3, &[1, 2, 3]),
        ("[4 x i8] c\"a\\0A\\\\\\00\"", 4, b"a\n\\"),
        ("<4 x i1> <i1 true, i1 false, i1 true, i1 true>", 1, &[13]),
        ("<2 x float> splat (float 2.0)", 8, &[0, 0, 0, 64, 0, 0, 0, 64]),
        ("i128 18446744073709551617", 16, &[1, 0, 0, 0, 0, 0, 0, 0, 1]),
        ("[1000000000000 x i32] zeroinitializer", 4_000_000_000_000, &[]),
    ];
    for (text, size, bytes) in cases {
        let data = data(&format!("@g = global {text}, align 4"));
        assert_eq!((data.size, &data.bytes[..]), (size, bytes), "{text}");
    }
    let width = |text| data(&format!("@g = constant [3 x i8] c\"{text}\"")).string_width;
    assert_eq!(["ab\\00", "abc", "a\\00\\00", "\\00b\\00"].map(width), [Some(1), None, None, None]);
}

#[test]
fn addresses_become_relocations() {
    let found = data(
        "@g = constant { ptr, i32 } { ptr getelementptr inbounds ([4 x { i8, i32 }], ptr @h, i64 0, i64 2, i32 1),
           i32 trunc (i64 sub (i64 ptrtoint (ptr @h to i64), i64 ptrtoint (ptr getelementptr (i8, ptr @g, i64 8) to i64)) to i32) }
         @h = external global i8",
    );
    let [g, h] = [0, 1].map(|id| Address::Item(gisel_ir::unit::ItemId(id)));
    let whole = Relocation { offset: 0, width: 8, to: h, addend: 20, minus: None };
    assert_eq!(
        found.relocations,
        [whole, Relocation { offset: 8, width: 4, to: h, addend: -8, minus: Some(g) }]
    );
}

#[test]
fn linkage_and_properties_reach_the_unit() {
    let (unit, functions) = translate(
        r#"$c = comdat any
           @"\01odd name" = linkonce_odr hidden thread_local(initialexec) global i32 1, section "s", comdat($c), align 64
           @0 = private constant i8 1
           @common = common global [3 x i64] zeroinitializer
           @second = alias i8, getelementptr (i8, ptr @first, i64 1)
           @first = alias i8, getelementptr (i8, ptr @0, i64 2)
           @llvm.used = appending global [1 x ptr] [ptr @0], section "llvm.metadata"
           @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @f, ptr null }]
           define internal void @f() { ret void }
           define available_externally void @elsewhere() { ret void }
           declare extern_weak i32 @setjmp(ptr) returns_twice"#,
    )
    .unwrap();
    let item = |name| &unit[unit.find(name).unwrap()];
    let (odd, unnamed) = (item("odd name"), unit.find("__unnamed_0").unwrap());
    assert_eq!(
        (odd.linkage, odd.visibility, odd.section.as_deref()),
        (Linkage::Weak, Visibility::Hidden, Some("s"))
    );
    assert_eq!((odd.facts.tls, odd.facts.align_log2), (Some(TlsModel::InitialExec), 6));
    assert_eq!(unit.comdats[odd.comdat.unwrap().index()].name, "c");
    assert!(unit[unnamed].retained && unit[unnamed].linkage == Linkage::Private);
    assert_eq!(item("common").definition, Definition::Common(24));
    assert_eq!(item("second").definition, Definition::Alias { of: unnamed, offset: 3 });
    assert_eq!(
        (unit.constructors[0].priority, unit[unit.constructors[0].function].name()),
        (7, "f")
    );
    assert!(functions.len() == 1 && item("elsewhere").definition == Definition::Imported);
    assert!(item("setjmp").facts.returns_twice && item("setjmp").facts.extern_weak);
}
