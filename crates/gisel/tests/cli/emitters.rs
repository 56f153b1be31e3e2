//! Tables with a `GIEmitter`: a stored one emits known bytes, and a faulty one is refused with the cure.

use gisel::emit::{Arg, Referent};
use gisel::ir::calls::Signature;
use gisel::ir::{Booleans, Global, TargetFlags, Type};
use gisel::vm::{Table, bytecode::checksum};
use gisel::{Backend, compiler};

const SOURCE: &str = include_str!("../stored/v2/emitter.td");

fn compile(text: &str) -> Result<Table, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("emitter.td");
    std::fs::write(&file, text).unwrap();
    let compiled = compiler::compile_file(file, &Default::default());
    compiled.map(|it| it.table).map_err(|error| error.render(false))
}

fn emits_known_bytes(table: Table) {
    let target = table.target().clone();
    assert_eq!(target.description().booleans, Booleans::ZeroOrAllOnes);
    let backend = Backend::for_table(table).unwrap();
    let [r1, r2] = ["r1", "r2"].map(|name| Arg::Reg(target.reg(name).unwrap()));
    let assemble = |name, operands: &[Arg]| {
        backend.emitter().assemble(target.opcode(name).unwrap(), operands).ok()
    };
    let bytes = |name, operands: &[Arg]| assemble(name, operands).map(|it| it.bytes);
    assert_eq!(bytes("ADDI", &[r1, r2, Arg::Imm(-2)]), Some(vec![1, 0x21, 0xfe, 0xff]));
    assert_eq!(bytes("ADDI", &[r2, r2, Arg::Imm(-2)]), Some(vec![9, 0xe2]));
    assert_eq!(bytes("ADDI", &[r1, r2, Arg::Imm(0x8000)]), None);
    assert_eq!(bytes("LOAD", &[r1, r2, Arg::Imm(6)]), Some(vec![2, 0x21, 3, 0]));
    assert_eq!(bytes("LOAD", &[r1, r2, Arg::Imm(7)]), None);

    let symbol = Arg::Symbol { to: Referent::Name(0), addend: 0, flags: TargetFlags::NONE };
    let wait = assemble("WAIT", &[r2, symbol]).unwrap();
    assert_eq!(wait.bytes, [1, 2, 0, 0, 7, 0, 0, 0, 6, 2, 0xf8, 0xff]);
    let relocations: Vec<_> = wait.relocations.iter().map(|it| (it.offset, it.elf_type)).collect();
    assert_eq!(relocations, [(0, 9), (0, 2), (4, 1)]);

    let (mut b, word) = (backend.builder("answer"), Type::scalar(32));
    b.parameters(&Signature::new([], [word.into()])).unwrap();
    let answer = b.int(word, 42).unwrap();
    b.ret(&[answer]).unwrap();
    let mut program = backend.program();
    assert_eq!(program.define(b.finish().unwrap()).unwrap().text, [1, 1, 42, 0, 0xc0, 0xde]);
    let mut b = backend.builder("forward");
    b.parameters(&Signature::default()).unwrap();
    let callee = b.global("answer", Global::function()).unwrap();
    b.tail_call(callee, &Signature::default(), &[]).unwrap();
    assert_eq!(program.define(b.finish().unwrap()).unwrap().text, [10, 0, 0, 0]);
    let object = program.object().unwrap();
    assert_eq!((&object[18..20], object[36]), (&[0x34, 0x12][..], 5), "e_machine and e_flags");
}

#[test]
fn a_version_2_table_keeps_its_emitter() {
    let stored = include_bytes!("../stored/v2/emitter.gmt");
    assert_eq!(checksum(stored), 4630286905547642484, "a stored table was written again");
    emits_known_bytes(Table::from_bytes(stored).unwrap());
    emits_known_bytes(compile(SOURCE).unwrap());
}

#[test]
fn what_an_emitter_lacks_or_would_get_wrong_is_named() {
    for (right, wrong, message) in [
        ("let Scratch = R5;", "", "lacks `Scratch`; add `let Scratch = …;`"),
        ("let Scratch = R5;", "let Scratch = R1;", "passes or keeps a value in `R1`"),
        ("let Scratch = R5;", "let Scratch = R3;", "passes or keeps a value in `R3`"),
        ("R3, R4]>]", "R3, R4, R7]>]", "`R7` is the `StackPointer`; take it out"),
        ("let HWEncoding = n;", "", "encodes `R1` and `R2` alike"),
        ("{ by, d, 0b0", "{ by, 0, 0, 0, d{0}, 0b0", "`BUMP` encodes `R2` and `R4` alike"),
        ("<[R1]>]", "<[R1]>, CCAssignToStack<4, 4>]", "set its `CallFrameSetup`"),
        ("let FramePointer = R4;", "let FramePointer = R2;", "`R2` is the `FramePointer`"),
        ("let BasePointer = R3;", "let BasePointer = R4;", "must differ"),
        ("CalleeSaved = [R3,", "CalleeSaved = [R1, R3,", "`R1` carries a result"),
        ("let TailCall = TAIL;", "let TailCall = CALL;", "`CALL` needs `let isReturn = true;`"),
        ("let isCall = true, a = 0", "let a = 0", "needs `let isCall = true;`"),
        ("def GPRBank", "// def GPRBank", "add a `RegisterBank`"),
        ("(ins Half:$imm)", "(ins Even:$imm)", "the callee of `CALL` cannot be a symbol"),
        ("def : GIEmitAs<(GIJump", "// ", "add `def : GIEmitAs<(GIJump $block), […]>;`"),
        ("def : GIEmitAs<(RET)", "// ", "`RET` is used, and cannot be emitted"),
        (
            "def : GIEmitAs<(GISpill",
            "let ChangesFlags = 1 in def : GIEmitAs<(GISpill",
            "without changing the flags",
        ),
    ] {
        assert!(SOURCE.contains(right), "{right}");
        let error = compile(&SOURCE.replacen(right, wrong, 1)).expect_err(message);
        assert!(error.contains(message), "{error}");
    }
}
