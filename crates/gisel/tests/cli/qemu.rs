//! `gisel run` and `gisel lower` against qemu, on one program that applies each operation to boundary values.
//!
//! LLVM translates the program to generic MIR for the evaluator, and compiles it by SelectionDAG
//! for qemu.

use gisel::BundledTarget;
use std::fmt::Write;
use std::process::Command;
use std::{env, fs};

/// Lines of IR that make `%r`, of type `T`, from `%a`, `%b` and `%c`. `W` is the width of a lane,
/// `B` is `T` with lanes of one bit, and `K(5)` is that constant in every lane. None makes poison.
const INTEGER: &[&str] = &[
    "%r = {add,sub,mul,and,or,xor} T %a, %b",
    "%n = urem T %b, K(W); %r = {shl,lshr,ashr} T %a, %n",
    "%n = or T %b, K(1); %r = {udiv,urem} T %a, %n",
    "%n = or T %b, K(2); %m = or T %a, K(1); %r = {sdiv,srem} T %m, %n",
    "%t = icmp {eq,ult,uge,slt,sle,sgt} T %a, %b; %r = select B %t, T %c, T %b",
    "%r = call T @llvm.{smin,smax,umin,umax,uadd.sat,sadd.sat,usub.sat,ssub.sat}(T %a, T %b)",
    "%r = call T @llvm.{ucmp,scmp}(T %a, T %b)",
    "%n = urem T %b, K(W); %r = call T @llvm.{ushl,sshl}.sat(T %a, T %n)",
    "%r = call T @llvm.{fshl,fshr}(T %a, T %b, T %c)",
    "%r = call T @llvm.{ctlz,cttz,abs}(T %a, i1 false)",
    "%r = call T @llvm.{ctpop,bitreverse}(T %a)",
    "%p = call P @llvm.{uadd,sadd,usub,ssub,umul,smul}.with.overflow(T %a, T %b); \
     %v = extractvalue P %p, 0; %o = extractvalue P %p, 1; %m = sext B %o to T; %r = xor T %v, %m",
];

const WORDS: &[&str] = &[
    "%r = call T @llvm.bswap(T %a)",
    "%r = call T @llvm.{smul,umul}.fix.sat(T %a, T %b, i32 5)",
    "store T %a, ptr @cell; %o = atomicrmw {add,nand,max,umin,xchg,uinc_wrap,udec_wrap,usub_cond} ptr @cell, T %b seq_cst; \
     %n = load T, ptr @cell; %m = mul T %o, 3; %r = xor T %m, %n",
    "store T %a, ptr @cell; %o = cmpxchg ptr @cell, T %b, T %c seq_cst seq_cst; %r = load T, ptr @cell",
    "%f = {sitofp,uitofp} T %a to float; %i = bitcast float %f to i32; %r = zext i32 %i to T",
];

const VECTOR: &[&str] = &[
    "%r = shufflevector T %a, T %b, <4 x i32> <i32 7, i32 0, i32 5, i32 2>",
    "%e = extractelement T %b, i64 0; %n = and i16 %e, 3; %x = extractelement T %a, i16 %n; \
     %r = insertelement T %c, i16 %x, i16 %n",
    "%x = call i16 @llvm.vector.reduce.{add,mul,xor,smax,umin}(T %a); %r = insertelement T %c, i16 %x, i64 1",
    "%w = bitcast T %a to <2 x i32>; %s = lshr <2 x i32> %w, splat (i32 7); %r = bitcast <2 x i32> %s to T",
    "%t = icmp slt T %a, %b; %m = bitcast B %t to i4; %w = zext i4 %m to i64; %r = bitcast i64 %w to T",
    "%t = icmp slt T %a, %b; %r = call T @llvm.experimental.vector.compress(T %a, B %t, T %c)",
];

const FLOAT: &[&str] = &[
    "%r = {fadd,fsub,fmul,fdiv} T %a, %b",
    "%r = fneg T %a",
    "%t = fcmp {oeq,olt,oge,one,ord,ugt,ule} T %a, %b; %r = select B %t, T %c, T %b",
    "%r = call T @llvm.{sqrt,fabs,ceil,floor,trunc,rint,round,roundeven}(T %a)",
    "%r = call T @llvm.copysign(T %a, T %b)",
    "%r = call T @llvm.fma(T %a, T %b, T %c)",
];

const SCALAR_FLOAT: &[&str] = &[
    "%r = frem T %a, %b",
    "%r = call T @llvm.{minimum,maximum}(T %a, T %b)",
    "%m = call T @llvm.{minnum,maxnum}(T %a, T %b); %r = fadd T %m, 0.0",
    "%i = call i32 @llvm.{fptosi,fptoui}.sat(T %a); %r = sitofp i32 %i to T",
    "%h = fptrunc T %a to half; %r = fpext half %h to T",
    "%i = call i8 @llvm.fptosi.sat(T %b); %n = sext i8 %i to i32; %r = call T @llvm.ldexp(T %a, i32 %n)",
    "%t = call i1 @llvm.is.fpclass(T %a, i32 {3,516,96,144,60}); %r = uitofp i1 %t to T",
];

/// A lane's type and width, the lanes, and the operations.
const GROUPS: &[(&str, u32, u32, &[&[&str]])] = &[
    ("i7", 7, 1, &[INTEGER]),
    ("i64", 64, 1, &[INTEGER, WORDS]),
    ("i128", 128, 1, &[INTEGER]),
    ("i16", 16, 4, &[INTEGER, VECTOR]),
    ("half", 16, 1, &[FLOAT]),
    ("float", 32, 2, &[FLOAT]),
    ("double", 64, 1, &[FLOAT, SCALAR_FLOAT]),
    ("fp128", 128, 1, &[FLOAT]),
];

const ROWS: usize = 24;

/// Each choice from the braces of `template`.
fn variants(template: &str) -> Vec<String> {
    let Some((head, rest)) = template.split_once('{') else { return vec![template.into()] };
    let (choices, tail) = rest.split_once('}').unwrap();
    choices.split(',').map(|choice| format!("{head}{choice}{tail}")).collect()
}

/// The bits of one input. For a float, `exponent` is the width of that field.
pub(crate) fn input(rng: &mut fastrand::Rng, bits: u32, exponent: Option<u32>) -> u128 {
    let (sign, any) = (1_u128 << (bits - 1), rng.u128(..) >> (128 - bits));
    let Some(exponent) = exponent else {
        let choices =
            [0, 1, 2, sign - 1, sign, sign | (sign - 1), any >> rng.u32(..bits), any, any];
        return choices[rng.usize(..choices.len())];
    };
    let fraction = bits - 1 - exponent;
    let (infinity, low) = (((1 << exponent) - 1) << fraction, any & ((1 << fraction) - 1));
    let near_one = ((1 << (exponent - 1)) - 3 + rng.u128(..8)) << fraction;
    let (short, quiet) = (low >> (fraction - 3) << (fraction - 3), 1 << (fraction - 1));
    let choices = [
        0,
        low,
        infinity,
        infinity | quiet,
        infinity - 1,
        near_one | short,
        near_one | short,
        near_one | low,
        near_one | low,
    ];
    choices[rng.usize(..choices.len())] | any & sign
}

/// The program, and what each of its functions does. It leaves out the operations that have one of
/// the words in `without`.
fn program(without: &[&str]) -> (String, Vec<String>) {
    let mut text = String::from(
        "@format = constant [15 x i8] c\"%016llx%llx\\0A\\00\\00\\00\"\n@cell = global i64 0\n\
         declare i32 @printf(ptr, ...)\n",
    );
    let (mut rng, mut operations) = (fastrand::Rng::with_seed(1), Vec::new());
    for (group, &(lane, bits, lanes, lists)) in GROUPS.iter().enumerate() {
        let exponent = ["half", "float", "double", "fp128"]
            .iter()
            .position(|it| *it == lane)
            .map(|at| [5, 8, 11, 15][at]);
        let count = 3 * ROWS * lanes as usize;
        let inputs: Vec<_> =
            (0..count).map(|_| format!("i{bits} {}", input(&mut rng, bits, exponent))).collect();
        writeln!(
            text,
            "@inputs{group} = constant [{count} x i{bits}] [{}], align 16",
            inputs.join(", ")
        )
        .unwrap();
        let of = |lane: &str| if lanes == 1 { lane.into() } else { format!("<{lanes} x {lane}>") };
        let (ty, whole) = (of(lane), format!("i{}", bits * lanes));
        let canonical = match exponent {
            Some(_) => "%nan = fcmp uno T %r, %r; %out = select B %nan, T zeroinitializer, T %r",
            None => "%out = freeze T %r",
        };
        let widen = if bits * lanes < 128 { "zext" } else { "bitcast" };
        let all = lists.iter().copied().flatten().flat_map(|template| variants(template));
        for operation in all.filter(|it| !without.iter().any(|word| it.contains(word))) {
            let body = format!(
                "%pa = getelementptr [3 x T], ptr @inputs{group}, i64 %row, i64 0; %a = load T, ptr %pa; \
                 %pb = getelementptr T, ptr %pa, i64 1; %b = load T, ptr %pb; \
                 %pc = getelementptr T, ptr %pa, i64 2; %c = load T, ptr %pc; {operation}; {canonical}; \
                 %bits = bitcast T %out to {whole}; %wide = {widen} {whole} %bits to i128; ret i128 %wide"
            );
            let body = body
                .replace("K(", if lanes == 1 { "(" } else { "splat (L " })
                .replace("(W)", &bits.to_string());
            let body = body
                .replace("(1)", "1")
                .replace("(2)", "2")
                .replace('W', &bits.to_string())
                .replace('L', lane);
            let body = body
                .replace('P', "{T, B}")
                .replace('T', &ty)
                .replace('B', &of("i1"))
                .replace("; ", "\n");
            writeln!(text, "define i128 @f{}(i64 %row) {{\n{body}\n}}", operations.len()).unwrap();
            operations.push(format!("{ty}: {operation}"));
        }
    }
    let (count, list) = (operations.len(), (0..operations.len()).map(|at| format!("ptr @f{at}")));
    write!(
        text,
        "@functions = constant [{count} x ptr] [{}]
         define i32 @main() {{
           br label %loop
         loop:
           %at = phi i64 [0, %0], [%next, %loop]
           %which = udiv i64 %at, {ROWS}
           %row = urem i64 %at, {ROWS}
           %slot = getelementptr ptr, ptr @functions, i64 %which
           %function = load ptr, ptr %slot
           %result = call i128 %function(i64 %row)
           %shifted = lshr i128 %result, 64
           %high = trunc i128 %shifted to i64
           %low = trunc i128 %result to i64
           call i32 (ptr, ...) @printf(ptr @format, i64 %high, i64 %low)
           %next = add i64 %at, 1
           %done = icmp eq i64 %next, {}
           br i1 %done, label %end, label %loop
         end:
           ret i32 0
         }}",
        list.collect::<Vec<_>>().join(", "),
        count * ROWS,
    )
    .unwrap();
    (text, operations)
}

/// llc, gcc and qemu for one target, and a folder to run them in.
pub(crate) struct Tools {
    target: BundledTarget,
    folder: tempfile::TempDir,
}

impl Tools {
    /// `None` if one is missing.
    pub(crate) fn find(target: BundledTarget) -> Option<Tools> {
        let tools = [
            ("llc-22".into(), "llvm-22".into()),
            ("clang-22".into(), "clang-22".into()),
            (format!("{target}-linux-gnu-gcc"), format!("gcc-{target}-linux-gnu")),
            (format!("qemu-{target}"), "qemu-user".into()),
        ];
        let lacks = |it: &&(String, String)| Command::new(&it.0).arg("--version").output().is_err();
        if let Some((_, package)) = tools.iter().find(lacks) {
            assert!(env::var_os("CI").is_none(), "CI needs {package}");
            println!("skipped: needs {package}");
            return None;
        }
        Some(Tools { target, folder: tempfile::tempdir().unwrap() })
    }

    fn call(&self, line: &str) -> String {
        let words: Vec<_> = line.split_whitespace().collect();
        let mut command = Command::new(words[0]);
        let output = command.args(&words[1..]).current_dir(&self.folder).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs llc on a file of this name and text.
    fn llc(&self, name: &str, text: &str, flags: &str) -> String {
        fs::write(self.folder.path().join(name), text).unwrap();
        let features =
            if self.target == BundledTarget::Riscv64 { "-mattr=+m,+a,+f,+d,+c" } else { "" };
        let triple = format!("-mtriple={}-linux-gnu -relocation-model=pic", self.target);
        self.call(&format!("llc-22 {triple} {features} {name} {flags}"))
    }

    fn translate(&self, module: &str) -> String {
        self.llc(
            "p.ll",
            module,
            "-O0 -global-isel -global-isel-abort=1 -stop-after=irtranslator -o -",
        )
    }

    /// Links `p.o` with the C code `c`, and gives what the program prints.
    fn link_and_run(&self, c: &str) -> String {
        fs::write(self.folder.path().join("c.c"), c).unwrap();
        self.call(&format!("{}-linux-gnu-gcc -static -O1 p.o c.c -lm -o p", self.target));
        self.call(&format!("qemu-{} -s 200M p", self.target))
    }

    /// The same for selected MIR.
    pub(crate) fn run_selected(&self, mir: &str, c: &str) -> String {
        let resume =
            "-global-isel -global-isel-abort=1 -start-after=instruction-select -no-stack-coloring";
        self.llc("p.mir", mir, &format!("{resume} -filetype=obj -o p.o"));
        self.link_and_run(c)
    }

    /// The LLVM IR of a program in C.
    pub(crate) fn clang(&self, source: &str, flags: &str) -> String {
        fs::write(self.folder.path().join("p.c"), source).unwrap();
        self.call(&format!(
            "clang-22 --target={}-linux-gnu {flags} -S -emit-llvm p.c -o -",
            self.target
        ))
    }

    fn emit(&self, module: &str, options: &[&str]) {
        let object = self.folder.path().join("p.o").display().to_string();
        let words = ["emit", "-", "--verify", "--target", &self.target.to_string(), "-o", &object];
        let run = crate::run(&[&words, options].concat(), module);
        assert_eq!((run.code, &*run.errors), (0, ""));
    }

    /// What a module prints that `gisel emit` compiles with these options.
    pub(crate) fn run_emitted(&self, module: &str, options: &[&str]) -> String {
        self.emit(module, options);
        self.link_and_run("")
    }

    /// The same for two modules, of which llc compiles the second.
    pub(crate) fn run_halves(&self, ours: &str, theirs: &str) -> String {
        self.emit(ours, &[]);
        self.llc("q.ll", theirs, "-filetype=obj -o q.o");
        self.call(&format!("{}-linux-gnu-gcc -static p.o q.o -lm -o p", self.target));
        self.call(&format!("qemu-{} p", self.target))
    }

    /// The same for a module that SelectionDAG compiles.
    fn run_module(&self, module: &str) -> String {
        self.llc("p.ll", module, "-O0 -global-isel=false -fast-isel=false -filetype=obj -o p.o");
        self.link_and_run("")
    }
}

/// Each line of `output` is the result of one of the `operations` on one row of inputs.
fn assert_agrees(output: &str, expected: &str, operations: &[String]) {
    let pairs = output.lines().zip(expected.lines()).enumerate();
    let wrong: Vec<_> = pairs
        .filter(|(_, (ours, theirs))| ours != theirs)
        .map(|(at, (ours, theirs))| {
            format!("{}, row {}: {ours}, not {theirs}", operations[at / ROWS], at % ROWS)
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(output, expected);
    assert_eq!(output.lines().count(), operations.len() * ROWS);
}

#[test]
fn the_evaluator_agrees_with_qemu() {
    let Some(tools) = Tools::find(BundledTarget::Aarch64) else { return };
    let (module, operations) = program(&[]);
    let run = crate::run(&["run", "-"], &tools.translate(&module));
    assert_eq!(run.code, 0, "{}", run.errors);
    let output = run.output.strip_suffix("$w0 = 0\n").unwrap();
    assert_agrees(output, &tools.run_module(&module), &operations);
}

#[test]
fn each_operation_is_lowered_to_code_that_agrees_with_llvms() {
    let Some(tools) = Tools::find(BundledTarget::Aarch64) else { return };
    // The legalizer has no expansion for this one.
    let (module, operations) = program(&["vector.compress"]);
    let (mir, expected) = (tools.translate(&module), tools.run_module(&module));
    for level in ["-O0", "-O2"] {
        let run = crate::run(&["lower", "-", level], &mir);
        assert_eq!((run.code, &*run.errors), (0, ""));
        assert_agrees(&tools.run_selected(&run.output, ""), &expected, &operations);
        assert_agrees(&tools.run_emitted(&module, &[level]), &expected, &operations);
    }
}

#[test]
fn frames_far_branches_atomics_and_thread_local_variables_are_emitted_right() {
    let Some(tools) = Tools::find(BundledTarget::Aarch64) else { return };
    let threads = include_str!("../../../gisel-targets/tests/threads.c");
    let builds = [
        (include_str!("programs/frames.c"), ["-O0", "-O2"]),
        (threads, ["-O1 -fPIC", "-O1 -fPIE"]),
    ];
    for (source, each) in builds {
        for flags in each {
            tools.run_emitted(&tools.clang(source, flags), &[]);
        }
    }
}
