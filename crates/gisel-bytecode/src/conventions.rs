//! How calling conventions are stored.

use crate::codec::{Field, Reader, Writer, read_fields};
use crate::error::Fault;
use core::mem::ManuallyDrop;
use gisel_ir::calls::{Choice, Convention, ListField, SaveArea, Step, ValueType};

crate::sources::fields! {
    Choice { reg, units, shadows }
    ValueType { shape, is_float }
    SaveArea { regs, slot }
}

/// Each is a number and then its fields. The numbers never change.
macro_rules! variants {
    ($($kind:ident { $($number:literal $name:ident { $($field:ident),* })* })*) => {$(
        impl Field for $kind {
            fn write(&self, out: &mut Writer) {
                match self {
                    $($kind::$name { $($field),* } => {
                        out.byte($number);
                        $($field.write(out);)*
                    })*
                    #[allow(unreachable_patterns, reason = "only another crate's enums are open")]
                    _ => unreachable!("each has a number"),
                }
            }

            fn read(input: &mut Reader<'_>) -> Self {
                // After a fault the next byte reads as 0, which every list has.
                loop {
                    match input.byte() {
                        $($number => return $crate::codec::read_fields!(input, $kind::$name { $($field),* }),)*
                        _ => input.fail(Fault::Unknown(stringify!($kind))),
                    }
                }
            }
        }
    )*};
}

pub(crate) use variants;

variants! {
    Step {
        0 IfType { types, steps }
        1 IfWiderThan { bits, steps }
        2 IfFlag { flag, holds, steps }
        3 ChangeType { change, to }
        4 AssignToReg { regs }
        5 AssignToStack { size, align, shadows }
        6 PassByValue { size, align }
        7 KeepTogether { regs, align, shadows }
    }
    ListField {
        0 NextOnStack {}
        1 SavedAt { offset }
        2 ReadOfArea { area, offset }
    }
}

macro_rules! convention {
    ($($field:ident)*) => {
        impl Field for Convention {
            fn write(&self, out: &mut Writer) {
                $(self.$field.write(out);)*
            }

            fn read(input: &mut Reader<'_>) -> Self {
                let convention = ManuallyDrop::new(read_fields!(input, Convention { $($field),* }));
                input.require(convention.is_within_limits(), "a calling convention is over a limit");
                ManuallyDrop::into_inner(convention)
            }
        }
    };
}

convention! {
    name features arguments results stack_pointer stack_align_log2 call indirect_call ret
    callee_flags callee_class call_frame preserved_mask trusts_extensions returns_sret save_areas
    va_list saved_count
}
