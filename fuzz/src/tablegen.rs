//! Any text gives an error that can be shown, or a table that loads, lists and links.

use crate::text;
use fastrand::Rng;
use gisel::compiler::{ErrorKind, Options, compile_text};
use gisel::tablegen::evaluate_text;
use std::{io, sync::LazyLock};

/// What `include "toy.td"` finds.
const TOY: &str = include_str!("../seeds/tablegen/toy.td");

const OPERATORS: &str = "!add !and !cast !con !cond !dag !div !empty !eq !exists !filter !find \
    !foldl !foreach !ge !getdagarg !getdagname !getdagop !getdagopname !gt !head !if !initialized \
    !instances !interleave !isa !le !listconcat !listflatten !listremove !listsplat !logtwo !lt \
    !match !mul !ne !not !or !range !repr !setdagarg !setdagname !setdagop !setdagopname !shl !size \
    !sra !srl !strconcat !sub !subst !substr !tail !tolower !toupper !xor assert defset deftype \
    defvar dump field foreach multiclass code bits NAME";

const PHRASES: &[&str] = &[
    "?",
    "[]",
    "\"\"",
    "[{}]",
    "{}",
    "(ops)",
    "$x",
    "?:$a",
    "[ _ ]",
    "{ _ }",
    " _ [0]",
    " _ [1...0]",
    " _ {63-0}",
    " _ # _ ",
    " _ .Size",
    " _ :$a",
    "(i32 _ )",
    "(add _ , _ )",
    "(load _ )",
    "(shl _ , 1)",
    "(rotl _ , -1)",
    "(decimate _ , 0)",
    "(G_ADD _ , _ )",
    "(ADD _ , _ )",
    "(COPY_TO_REGCLASS _ , W)",
    "(EXTRACT_SUBREG _ , low)",
    "(GIWhere \"any($x > index) || mask(width($x)) == 1 << $c\")",
    "(GIValue \"log2($c) / at($c, 1)\")",
    "GIType<\"halved($x)\">",
    "GIList<\"count($lanes)\">",
    "GIVariadic<>",
    "GIInts",
    "(GINth _ , \"1\")",
    "(GIYield _ )",
    "(GIInstruction _ , ?)",
    "(GIKeepFlags _ , NoSWrap)",
    "!if(1, _ , ?)",
    "!repr( _ )",
    "!cast<string>( _ )",
    "!cast<int>( _ )",
    "!cast<bits<3>>( _ )",
    "!listsplat( _ , 300)",
    "!foreach(x, _ , x)",
    "!con( _ , _ )",
    "!head( _ )",
    "!size( _ )",
    "- _ ",
    "~ _ ",
    " _ / 0",
    " _ << 64",
    " _ ? _ : 0",
    "isUInt<0>( _ )",
    "(uint8_t)( _ )",
];

/// Evaluates `input`, and compiles it if it includes the prelude or the toy target.
pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    // An `include` is not to leave the folder that the fuzzer runs in.
    if text.contains("\"/") || text.contains("../") {
        return;
    }
    let text = text.replacen("include \"toy.td\"", TOY, 1);
    let mut options = Options::new();
    if !text.contains("prelude/") {
        match evaluate_text("fuzz.td", &text, options.tablegen()) {
            Ok(records) => {
                records.write_json(io::sink()).and(records.write_text(io::sink())).unwrap()
            }
            Err(error) => assert!(error.render(false).contains("error")),
        }
        return;
    }
    if text.contains("GICombineRule") {
        options = options.combiner("");
    }
    match compile_text("fuzz.td", &text, &options) {
        Ok(compiled) => {
            compiled.table.sources().expect("the compiler wrote sources that do not load");
            crate::table::exercise(&compiled.table);
        }
        Err(error) => {
            let is_ours = error.kind() == ErrorKind::Table && !error.message().contains("limit");
            assert!(!is_ours, "the compiler wrote what the verifier refuses: {error}");
            assert!(error.render(false).contains("error"));
        }
    }
}

/// Changes a token or a phrase.
pub fn mutate(input: &[u8], rng: &mut Rng) -> Option<String> {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        text::vocabulary(gisel_prelude::FILES.iter().map(|file| file.1).chain([OPERATORS, TOY]))
    });
    text::mutate(input, &NAMES, PHRASES, rng)
}
