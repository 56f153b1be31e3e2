// In each pair the second pattern must win, although the first is written earlier.
// RUN: gisel select %S/priority.mir --table %s
include "toy.td"

foreach name = ["PLAIN", "WINS"] in def name : Binary;

// More nodes.
def : Pat<(and W:$a, W:$b), (PLAIN $a, $b)>;
def : Pat<(and W:$a, (not W:$b)), (WINS $a, $b)>;
// AddedComplexity.
def : Pat<(mul W:$a, (not W:$b)), (PLAIN $a, $b)>;
let AddedComplexity = 9 in def : Pat<(mul W:$a, (xor W:$b, imm)), (WINS $a, $b)>;
// One more condition, where both have some.
def or_once : PatFrag<(ops node:$a, node:$b), (or_disjoint node:$a, node:$b)> { let HasOneUse = 1; }
def : Pat<(or_disjoint W:$a, W:$b), (PLAIN $a, $b)>;
def : Pat<(or_once W:$a, W:$b), (WINS $a, $b)>;
// One name twice.
def : Pat<(sub W:$a, W:$b), (PLAIN $a, $b)>;
def : Pat<(sub W:$a, W:$a), (WINS $a, $a)>;
// A bank.
def : Pat<(smin i32:$a, i32:$b), (PLAIN $a, $b)>;
def : Pat<(smin W:$a, W:$b), (WINS $a, $b)>;
// Between equals the earlier wins, whatever their names.
def z : Pat<(umin W:$a, W:$b), (WINS $a, $b)>;
def a : Pat<(umin W:$a, W:$b), (PLAIN $a, $b)>;
