//! Enums that are matched without an indirect jump.

/// Declares an enum whose variants are numbered too far apart for a jump table, so that a `match`
/// on it becomes a few comparisons.
///
/// Processors learn long patterns of those. Under some defences against speculation they expect an
/// indirect jump to go where it last went, and each miss costs as much as seventy instructions.
#[macro_export]
macro_rules! branching_enum {
    ($(#[$meta:meta])* $vis:vis enum $kind:ident: $repr:ident {
        $($(#[$doc:meta])* $name:ident $({ $($named:tt)* })? $(( $($plain:tt)* ))?,)*
    }) => {
        $crate::branching_enum! {
            @numbered { $($name),* } $(#[$meta])* $vis enum $kind: $repr {
                $($(#[$doc])* $name [$({ $($named)* })? $(( $($plain)* ))?],)*
            }
        }
    };
    (@numbered $all:tt $(#[$meta:meta])* $vis:vis enum $kind:ident: $repr:ident {
        $($(#[$doc:meta])* $name:ident [$($fields:tt)*],)*
    }) => {
        $(#[$meta])*
        #[repr($repr)]
        $vis enum $kind {
            $($(#[$doc])* $name $($fields)* = {
                #[allow(dead_code, reason = "each use wants the place of one variant")]
                enum Place $all
                Place::$name as $repr * 15
            },)*
        }
    };
}
