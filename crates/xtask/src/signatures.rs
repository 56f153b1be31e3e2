//! `cargo xtask signatures`: functions of generated signatures call, and are called by, gcc's code.
//!
//! One C file is compiled by each side. For each signature it has a function that checks its arguments and
//! returns a known value, and one that calls the other side's and checks that value.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fastrand::Rng;

use crate::cache::{Artifact, Step};
use crate::llvm::{Build, Level, Target};
use crate::process::Call;
use crate::tally::Tally;
use crate::{packages, workspace};

const PER_FILE: u64 = 100;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[arg(long, value_delimiter = ',', default_value = "x86_64,aarch64,riscv64,riscv32")]
    target: Vec<Target>,
    /// How many signatures, in hundreds. Every other hundred goes through clang -O2
    #[arg(long, default_value_t = 10)]
    hundreds: u64,
    /// The binary to try [default: a build of --profile]
    #[arg(long, value_name = "PATH")]
    gisel: Option<PathBuf>,
    #[arg(long, default_value = "release")]
    profile: String,
}

/// A C type, with the way from a value of it to each of its scalars, and the type of that.
#[derive(Clone)]
struct Shape {
    name: String,
    scalars: Vec<(String, &'static str)>,
}

struct Generator {
    rng: Rng,
    target: Target,
    text: String,
    structs: usize,
}

impl Generator {
    /// An argument for `...` has none of the types that C would promote.
    fn scalar(&mut self, is_unnamed: bool) -> Shape {
        let mut names = vec!["int", "unsigned", "long", "long long", "char *", "double", "double"];
        if !is_unnamed {
            names.extend([
                "_Bool",
                "signed char",
                "unsigned char",
                "short",
                "unsigned short",
                "float",
                "float",
            ]);
        }
        names.extend((self.target != Target::Riscv32).then_some("__int128"));
        names.push(if self.target == Target::X86_64 { "__float128" } else { "long double" });
        let name = names[self.rng.usize(..names.len())];
        Shape { name: name.into(), scalars: vec![(String::new(), name)] }
    }

    fn shape(&mut self, depth: u32, is_unnamed: bool) -> Shape {
        if depth == 2 || self.rng.u32(..10) >= 3 {
            return self.scalar(is_unnamed);
        }
        // Members of one type are what goes in float registers.
        let common = (self.rng.u32(..3) == 0).then(|| self.scalar(false));
        let (mut members, mut scalars) = (String::new(), Vec::new());
        for at in 0..self.rng.usize(1..5) {
            let member = common.clone().unwrap_or_else(|| self.shape(depth + 1, false));
            let places = match self.rng.usize(..12) {
                length @ 1..=3 => {
                    _ = write!(members, "{} m{at}[{length}]; ", member.name);
                    Vec::from_iter((0..length).map(|index| format!(".m{at}[{index}]")))
                }
                _ => {
                    _ = write!(members, "{} m{at}; ", member.name);
                    vec![format!(".m{at}")]
                }
            };
            // gcc and clang disagree on where x86-64 passes a structure with a quad.
            let is_disputed = member.name == "__float128";
            members = if is_disputed { members.replace("__float128", "double") } else { members };
            for place in places {
                let each = member.scalars.iter().map(|(way, ty)| {
                    (format!("{place}{way}"), if is_disputed { "double" } else { ty })
                });
                scalars.extend(each);
            }
        }
        self.structs += 1;
        let name = format!("struct s{}", self.structs);
        let align = if self.rng.u32(..16) == 0 { "__attribute__((aligned(64)))" } else { "" };
        _ = writeln!(self.text, "{name} {{ {members}}} {align};");
        Shape { name, scalars }
    }

    /// Defines a constant, and gives the condition that `value` equals it.
    fn constant(&mut self, shape: &Shape, name: &str, value: &str) -> String {
        let mut initializers = Vec::new();
        for (way, ty) in &shape.scalars {
            let number = match *ty {
                "float" | "double" | "long double" | "__float128" => {
                    format!("{} / 7.0", self.rng.i32(..))
                }
                "__int128" => {
                    format!("(__int128) {}ll << 64 | {}ull", self.rng.i32(..), self.rng.u64(..))
                }
                _ => format!("{}ull", self.rng.u64(..)),
            };
            initializers
                .push(format!("{way}{}({ty}) ({number})", if way.is_empty() { "" } else { " = " }));
        }
        _ = writeln!(
            self.text,
            "static {} const {name} = {{ {} }};",
            shape.name,
            initializers.join(", ")
        );
        Vec::from_iter(shape.scalars.iter().map(|(way, _)| format!("{value}{way} == {name}{way}")))
            .join(" && ")
    }

    fn signature(&mut self, n: u64) {
        let (most, is_variadic) = (if self.rng.bool() { 6 } else { 22 }, self.rng.u32(..4) == 0);
        let count = self.rng.usize(1..most);
        let named = if is_variadic { self.rng.usize(1..=count) } else { count };
        let (mut parameters, mut body) = (Vec::new(), String::new());
        if is_variadic {
            body =
                format!("  __builtin_va_list list;\n  __builtin_va_start(list, a{});\n", named - 1);
        }
        for at in 0..count {
            let shape = self.shape(0, is_variadic && at + 1 >= named);
            let is_right = self.constant(&shape, &format!("c{n}_{at}"), &format!("a{at}"));
            match at < named {
                true => parameters.push(format!("{} a{at}", shape.name)),
                false => {
                    _ = writeln!(body, "  {0} a{at} = __builtin_va_arg(list, {0});", shape.name)
                }
            }
            _ = writeln!(body, "  CHECK({n}, {at}, {is_right});");
        }
        let parameters = parameters.join(", ") + if is_variadic { ", ..." } else { "" };
        let arguments = Vec::from_iter((0..count).map(|at| format!("c{n}_{at}"))).join(", ");
        let result = self.shape(0, false);
        let (is_right, ty) = (self.constant(&result, &format!("r{n}"), "result"), result.name);
        _ = writeln!(
            self.text,
            "{ty} THEIRS(f{n})({parameters});\n{ty} OURS(f{n})({parameters}) {{\n{body}  return r{n};\n}}\n\
             static void call{n}(void) {{\n  {ty} result = THEIRS(f{n})({arguments});\n  CHECK({n}, -1, {is_right});\n}}"
        );
    }
}

const PRELUDE: &str = r#"int printf(const char *, ...);
#ifdef GCC
#define OURS(name) gcc_##name
#define THEIRS(name) gisel_##name
#else
#define OURS(name) gisel_##name
#define THEIRS(name) gcc_##name
#endif
#define CHECK(function, argument, is_right) \
  if (!(is_right)) printf("%s: argument %d of f%d is wrong\n", __func__, argument, function)
"#;

fn source(target: Target, file: u64) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(file), target, text: PRELUDE.into(), structs: 0 };
    let numbers = file * PER_FILE..(file + 1) * PER_FILE;
    numbers.clone().for_each(|n| generator.signature(n));
    let calls = String::from_iter(numbers.map(|n| format!("call{n}(); ")));
    let main = "int main(void) { gcc_all(); gisel_all(); printf(\"done\\n\"); return 0; }";
    generator.text
        + &format!(
            "void THEIRS(all)(void);\nvoid OURS(all)(void) {{ {calls}}}\n#ifdef GCC\n{main}\n#endif\n"
        )
}

fn check(target: Target, file: u64, gisel: &Path, folder: &Path) -> Result<()> {
    let build = Build::new(target, if file.is_multiple_of(2) { Level::O0 } else { Level::O2 });
    let name = format!("{target}-signatures/{file}");
    let source = Artifact::text(&format!("sources/{name}.c"), &source(target, file));
    let text =
        build.clang().args(["-w", "-S", "-emit-llvm"]).input(&source).cached(&format!("{name}.ll"));
    let (gcc, flags, libraries) = build.linker()?;
    let machine = flags.iter().filter(|flag| flag.starts_with("-m"));
    let theirs =
        Step::new(&gcc).args(machine).args(["-DGCC", "-w", "-Wno-psabi", "-c"]).input(&source);
    let (theirs, ours) =
        (theirs.cached(&format!("{name}.gcc.o")), folder.join(format!("{target}-{file}.o")));
    Call::new(gisel).args(["emit", "--verify"]).arg(text.make()?).arg("-o").arg(&ours).run()?;
    let executable = ours.with_extension("exe");
    Call::new(gcc)
        .args(flags)
        .args([theirs.make()?, &ours])
        .args(libraries)
        .arg("-o")
        .arg(&executable)
        .run()?;
    let printed = Call::new(executable).under(build.emulator()).read()?;
    ensure!(printed == "done\n", "{}:\n{printed}", source.make()?.display());
    Ok(())
}

pub(crate) fn run(options: &Options) -> Result<Tally> {
    packages::require()?;
    let gisel = workspace::gisel(options.gisel.as_deref(), &options.profile)?;
    let (folder, mut tally) = (workspace::scratch("signatures")?, Tally::default());
    for &target in &options.target {
        for file in 0..options.hundreds {
            tally.count(
                &format!("signatures from {} on {target}", file * PER_FILE),
                check(target, file, &gisel, &folder),
            );
        }
    }
    if tally.failed == 0 {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(tally)
}
