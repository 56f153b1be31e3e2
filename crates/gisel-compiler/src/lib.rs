//! Compiles TableGen patterns to gisel match tables.
