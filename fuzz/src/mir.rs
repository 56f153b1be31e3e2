//! Any text gives an error that can be shown, or functions that survive both passes and printing.

use crate::text;
use fastrand::Rng;
use gisel::combine::{self, Combiner, Helpers, Machine};
use gisel::mir::{Error, Function, Reader};
use gisel::targets::{TargetHooks, lowering};
use gisel::vm::ir::Standard;
use gisel::vm::{Feature, Scratch, Selector, Target};
use gisel::{BundledTarget, baseline_features, combine_table, function_features};
use std::sync::{Arc, LazyLock};

const NAMES: &str = "s1 s8 s16 s32 s64 s128 p0 p1 i1 i8 i16 i32 i64 i128 half float double fp128 \
    gprb fprb vrb gpr fpr cc gpr32 gpr64 gpr64sp fpr32 fpr64 fpr128 $noreg $x0 $x2 $x10 $w0 $wzr $sp \
    $d0 $q0 $f10_d $nzcv load store volatile invariant acquire seq_cst monotonic align addrspace \
    eq ne slt ult sge oeq une uno true false nsw nuw exact nnan nofpexcept implicit dead killed \
    undef selected legalized failedISel frameInfo stack fixedStack constants jumpTable registers \
    liveins successors thread_local dso_local extern_weak optsize optnone";

const PHRASES: &[&str] = &[
    "%0",
    "%1",
    "$noreg",
    "0",
    "i64 -1",
    "i128 1",
    "float 1.0",
    "@g",
    "@g + 8",
    "&f",
    "%bb.0",
    "%bb.1",
    "%stack.0",
    "%fixed-stack.0",
    "%const.0",
    "%jump-table.0",
    "intpred(eq)",
    "floatpred(oeq)",
    "shufflemask(0, undef)",
    "intrinsic(@llvm.trap)",
    "!0",
    "s1",
    "s64",
    "p0",
    "<2 x _ >",
    "<4 x _ >",
    "<vscale x 2 x _ >",
    "<2 x s64>",
    "<8 x s8>",
    "undef _ ",
    "implicit _ ",
    "implicit-def _ ",
    "killed _ ",
    " _ .sub_32",
    " _ (tied-def 0)",
    "target-flags(riscv-hi) _ ",
    "target-flags(aarch64-page) _ ",
    "\" _ \"",
    "' _ '",
    "[ _ ]",
    "{ _ }",
    "unknown-size",
];

struct Passes {
    target: Arc<Target>,
    selectors: [Selector<TargetHooks>; 2],
    combiner: Combiner,
}

impl Passes {
    /// Linking for each function's own features would take most of the time.
    fn new(bundled: BundledTarget) -> Passes {
        let table = bundled.table().unwrap();
        let target = table.target();
        let (baseline, mut all) = (baseline_features(target), baseline_features(target));
        let features = (0..).map(Feature).map_while(|it| Some((it, target.feature_name(it)?)));
        for (feature, _) in features.filter(|(_, name)| name.starts_with('z') || *name == "optsize")
        {
            all.enable(target, feature);
        }
        all.apply(target, "-pic").unwrap();
        let machine = Machine::new(target, &baseline).lowering(lowering(target, &baseline));
        Passes {
            target: Arc::new(target.clone()),
            selectors: [baseline, all].map(|features| {
                Selector::new(&table, &features, TargetHooks::new(target)).unwrap().partial(true)
            }),
            combiner: Combiner::new(&combine_table().unwrap(), machine, Helpers::library())
                .unwrap(),
        }
    }

    fn run(&self, function: &mut Function) -> Result<(), Error> {
        let has_more = function_features(function) != baseline_features(&self.target);
        self.read_back(function);
        function.verify().inspect_err(|_| self.survive(function))?;

        let mut combined = function.clone();
        self.combiner.combine(&mut combined, &mut combine::Scratch::new()).unwrap();
        combined.repair_variadic_index();
        self.verify(&combined);

        function.verify_banks()?;
        if self.selectors[usize::from(has_more)].select(function, &mut Scratch::new()).is_ok() {
            self.verify(function);
            function.allow_reselection();
            self.verify(function);
        }
        Ok(())
    }

    /// A program need not verify what it gives the passes. They may then do anything but panic.
    fn survive(&self, malformed: &Function) {
        _ = self.combiner.combine(&mut malformed.clone(), &mut combine::Scratch::new());
        _ = self.selectors[0].select(&mut malformed.clone(), &mut Scratch::new());
    }

    fn read_back(&self, function: &Function) -> Function {
        let mut text = function.module().text().to_owned();
        function.write(&mut text);
        Function::parse(&text, self.target.clone())
            .unwrap_or_else(|error| panic!("our own output is refused: {error}\n{text}"))
    }

    fn verify(&self, function: &Function) {
        let verified = self.read_back(function).verify();
        verified.unwrap_or_else(|error| panic!("our own output is malformed: {error}\n{function}"));
    }
}

/// Takes each function through the combiner and the selector of the target whose banks it names.
pub fn run(input: &[u8]) {
    static RISCV64: LazyLock<Passes> = LazyLock::new(|| Passes::new(BundledTarget::Riscv64));
    static AARCH64: LazyLock<Passes> = LazyLock::new(|| Passes::new(BundledTarget::Aarch64));
    let passes = if input.windows(3).any(|it| it == b"prb") { &*RISCV64 } else { &*AARCH64 };
    let mut function = Function::new(passes.target.clone());
    let each = |document| {
        function.read(document?)?;
        if function.is_selected() || function.is_failed() {
            Ok(())
        } else {
            passes.run(&mut function)
        }
    };
    if let Err(error) = Reader::new(input).and_then(|mut reader| reader.try_for_each(each)) {
        assert!(!error.message().is_empty());
        if let Some(place) = error.place() {
            assert!(place.text.get(place.range.clone()).is_some() && place.column() > 0, "{error}");
        }
    }
}

/// Changes a token or a phrase.
pub fn mutate(input: &[u8], rng: &mut Rng) -> Option<String> {
    static WORDS: LazyLock<Vec<&str>> =
        LazyLock::new(|| text::vocabulary(Standard::ALL.iter().map(|it| it.name).chain([NAMES])));
    text::mutate(input, &WORDS, PHRASES, rng)
}
