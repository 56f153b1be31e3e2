//! Table-driven instruction selection and combining, after LLVM GlobalISel.
