//! Hooks for the targets that gisel bundles.
