//! A TableGen evaluator: text to records.
