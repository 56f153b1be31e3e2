//! Why a hook or a host refuses.

use alloc::{borrow::Cow, boxed::Box, string::String};
use core::fmt;

/// Why a hook will not do an instruction, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(
    // Boxed, so that a result that may be one fits a register.
    Box<Cow<'static, str>>,
);

impl From<&'static str> for Refusal {
    #[cold]
    fn from(reason: &'static str) -> Refusal {
        Refusal(Box::new(reason.into()))
    }
}

impl From<String> for Refusal {
    fn from(reason: String) -> Refusal {
        Refusal(Box::new(reason.into()))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for Refusal {}
