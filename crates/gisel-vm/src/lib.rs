//! The match-table interpreter and instruction selector of gisel.
