// Selection orders the steps of `apply` too, but moves none across a use of the flags.
// RUN: gisel witness %s -I %S/../patterns --rule triple | gisel select - --table %s -I %S/../patterns
// RUN: gisel compile %s -o %t.gmt -I %S/../patterns -D FLAGS
include "toy.td"

let Defs = [FLAGS] in def SUBS : Binary;
let Uses = [FLAGS] in def PICK : Binary;

def triple : GISelectRule<(match (G_MUL i32:$d, $a, 3)), (apply (ADD $d, $t, $a), (ADD $t, $a, $a))>;

#ifdef FLAGS
def : GISelectRule<(match (G_SMIN i32:$d, $a, $b)),
                   (apply (SUBS ?, $a, $b), (PICK $d, $t, $b), (SUBS $t, $b, $a))>;
#endif
