//! A table's numbers for what hooks build, looked up by name once.

use alloc::format;
use gisel_vm::{Feature, Features, Refusal};

/// Something that a table may lack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Named<T> {
    pub(crate) name: &'static str,
    pub(crate) found: Option<T>,
}

impl<T: Copy> Named<T> {
    pub(crate) fn get(self) -> Result<T, Refusal> {
        self.found.ok_or_else(|| format!("the table does not define {}", self.name).into())
    }

    pub(crate) fn found(self) -> Option<T> {
        self.found
    }
}

impl Named<Feature> {
    pub(crate) fn is_in(self, features: &Features) -> bool {
        self.found.is_some_and(|feature| features.contains(feature))
    }
}

/// Declares the struct `Names`, with a field for each name.
macro_rules! names {
    ($($lookup:ident -> $ty:ty { $($field:ident $name:literal)* })*) => {
        #[derive(Debug)]
        pub(super) struct Names {
            $($(pub(super) $field: crate::names::Named<$ty>,)*)*
        }

        impl Names {
            pub(super) fn new(target: &gisel_vm::Target) -> Names {
                Names { $($($field: crate::names::Named { name: $name, found: target.$lookup($name) },)*)* }
            }
        }
    };
}

pub(crate) use names;
