// A name with quotes in it stays text.
// RUN: gisel disasm %s --dot G_ADD
// RUN: gisel disasm %s --dot G_CONSTANT
// RUN: gisel disasm %s --dot G_NONESUCH
include "rules.td"
