//! The match-table bytecode and the .gmt format of gisel.
