//! What the name of an opcode that no table describes says about control flow.

/// Whether it is a name that LLVM's targets give to a return, a tail call or a jump.
pub(crate) fn ends_flow(name: &str) -> bool {
    ["RET", "Ret", "TAIL"].iter().any(|part| name.contains(part))
        || ["JMP", "PseudoBR", "S_ENDPGM", "BLR8"].iter().any(|start| name.starts_with(start))
        || matches!(name, "B" | "BR" | "J")
}
