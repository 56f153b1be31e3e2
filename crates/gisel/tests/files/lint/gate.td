// What an edit adds to the findings of the file that it includes.
// RUN: gisel lint %S/findings.td --json -o %t.json
// RUN: gisel lint %S/findings.td --sarif -o %t.sarif
// RUN: gisel lint %s --baseline %t.json --deny
// RUN: gisel lint %s --baseline %t.sarif --deny=unused -o %t
// RUN: gisel lint %s --baseline %S/findings.td --file findings.td
// RUN: gisel lint %s --baseline %s --deny
// RUN: gisel lint %s --file lint/gate.td --baseline %t.json --sarif --deny=skipped
// RUN: gisel lint %s --file gates.td
// RUN: gisel lint %s --baseline %S/findings.out
include "findings.td"

multiclass Unary<SDNode node> {
  def : Pat<(i64 (node (i64 GPR:$a))), (R GPR:$a)>;
}
defm : Unary<ctlz>;
defm : Unary<ctlz>;
// Its cause has two patterns in the baseline.
def : Pat<(i64 (twiddle (twiddle GPR:$a))), (R GPR:$a)>;
