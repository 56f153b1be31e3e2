// RUN: gisel compile %s -o %t.gmt
// RUN: gisel disasm examples/sum.mir
// RUN: gisel select examples/sum.mir --table %s
def broken : Missing<1>;
