//! LLVM machine IR as a host for gisel.
