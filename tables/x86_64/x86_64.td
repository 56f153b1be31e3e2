// x86-64 on Linux. docs/x86_64.md says what is covered.

include "machine.td"
include "calls.td"
