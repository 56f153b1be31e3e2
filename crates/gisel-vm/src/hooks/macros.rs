//! Macros that implement [`Hooks`](crate::Hooks), so that no target writes the dispatch by hand.

/// Implements [`Bind`](crate::Bind) and [`Hooks`](crate::Hooks) from a `match` on the names of the
/// hooks of each kind. Names are compared only when a table is linked.
///
/// The macro suits hooks that serve any table of a target. For one table that is built with the program,
/// `gisel-build` generates a trait, and a use of this macro.
///
/// | arm | binds |
/// |---|---|
/// | `"isEven" =>` | the hook of that name, unless the table has C++ for it |
/// | `"isEven", None \| Some(0x1f) =>` | the same, and also the C++ with that digest |
/// | `_, Some(0x1f) =>` | the C++ with that digest, whatever its name |
/// | `name if let Some(n) = f(name) =>` | each name for which `f` gives a `u32` below 8; the arm can read `n` |
///
/// An arm gives what its method of `Hooks` does. It may apply `?` to an `Option`: a predicate or
/// complex pattern then does not match, and a renderer or action refuses its arguments. Attributes
/// such as `#[inline]` go to the method that follows them.
///
/// ```
/// use gisel_vm::{Bind, HookDecl, HookKind, Ir, Query};
///
/// struct Toy {
///     word_bytes: i64,
/// }
///
/// gisel_vm::impl_hooks! {
///     impl Hooks<H> for Toy where [H: Ir];
///
///     predicate(toy, cx, args) {
///         match {
///             "isAligned" => cx.constant(args.reg(0)?)? % toy.word_bytes == 0,
///         }
///     }
///     complex(_, _cx, _operand, _out) { match {} }
///     render(_, _cx, _args, _out) { match {} }
///     act(_, _builder, _args) {
///         match {
///             "refuseVectors" => Err("vectors are not covered".into()),
///         }
///     }
/// }
///
/// let (toy, hook) = (Toy { word_bytes: 4 }, |kind| HookDecl::new("isAligned", kind, Vec::new()));
/// assert!(toy.bind(&hook(HookKind::Predicate)).is_some());
/// assert!(toy.bind(&hook(HookKind::Action)).is_none());
/// ```
#[macro_export]
macro_rules! impl_hooks {
    (
        $(#[$meta:meta])*
        impl Hooks<$host:ident> for $ty:ident $(<$generic:ident>)? where [$($bounds:tt)*];

        $(#[$p_meta:meta])*
        predicate($p_self:pat, $p_cx:ident, $p_args:ident) $predicates:tt
        $(#[$c_meta:meta])*
        complex($c_self:pat, $c_cx:ident, $c_operand:ident, $c_out:ident) $complexes:tt
        $(#[$r_meta:meta])*
        render($r_self:pat, $r_cx:ident, $r_args:ident, $r_out:ident) $renderers:tt
        $(#[$a_meta:meta])*
        act($a_self:pat, $a_builder:ident, $a_args:ident) $actions:tt
        $($other_methods:tt)*
    ) => {
        $(#[$meta])*
        impl$(<$generic>)? $crate::Bind for $ty$(<$generic>)? {
            fn bind(&self, decl: &$crate::HookDecl) -> ::core::option::Option<u32> {
                match decl.kind {
                    $crate::HookKind::Predicate => $crate::impl_hooks!(@bind decl $predicates),
                    $crate::HookKind::Complex => $crate::impl_hooks!(@bind decl $complexes),
                    $crate::HookKind::Renderer => $crate::impl_hooks!(@bind decl $renderers),
                    $crate::HookKind::Action => $crate::impl_hooks!(@bind decl $actions),
                    _ => ::core::option::Option::None,
                }
            }
        }

        $(#[$meta])*
        impl<$host, $($generic)?> $crate::Hooks<$host> for $ty$(<$generic>)? where $($bounds)* {
            $(#[$p_meta])*
            fn predicate(
                &self,
                hook: u32,
                $p_cx: &$crate::Context<'_, $host>,
                $p_args: &$crate::Args,
            ) -> bool {
                let $p_self = self;
                $crate::impl_hooks!(@run hook, bool, $predicates).unwrap_or(false)
            }

            $(#[$c_meta])*
            fn complex(
                &self,
                hook: u32,
                $c_cx: &$crate::Context<'_, $host>,
                $c_operand: $crate::Operand,
                $c_out: &mut $crate::Operands,
            ) -> ::core::option::Option<()> {
                let $c_self = self;
                $crate::impl_hooks!(@run hook, ::core::option::Option<()>, $complexes)?
            }

            $(#[$r_meta])*
            fn render(
                &self,
                hook: u32,
                $r_cx: &$crate::Context<'_, $host>,
                $r_args: &$crate::Args,
                $r_out: &mut $crate::Operands,
            ) -> ::core::result::Result<(), $crate::Refusal> {
                let $r_self = self;
                $crate::impl_hooks!(@run_or_refuse hook, $renderers)
            }

            $(#[$a_meta])*
            fn act(
                &self,
                hook: u32,
                $a_builder: &mut $crate::Builder<'_, $host>,
                $a_args: &$crate::Args,
            ) -> ::core::result::Result<(), $crate::Refusal> {
                let $a_self = self;
                $crate::impl_hooks!(@run_or_refuse hook, $actions)
            }

            $($other_methods)*
        }
    };

    // A hook's number is that of its arm times 8, plus the `n` of its guard. Arms are numbered 15
    // apart, so that they are found by comparisons and not by a jump table; see `branching_enum`.
    (@bind $decl:ident {
        $(let $local:pat = $value:expr;)*
        match { $($name:pat $(, $digest:pat)? $(if let Some($n:ident) = $guard:expr)? => $body:expr,)* }
    }) => {{
        let _arm = 0_u32;
        $(
            if let ($name, $crate::impl_hooks!(@digest $($digest)?)) = (&*$decl.name, $decl.digest) {
                let number = ::core::option::Option::Some(_arm * 8);
                $(let number = number.zip($guard.filter(|&n| n < 8)).map(|(arm, n)| arm + n);)?
                if number.is_some() {
                    return number;
                }
            }
            let _arm = _arm + 15;
        )*
        ::core::option::Option::None
    }};
    (@run $hook:ident, $result:ty, {
        $(let $local:pat = $value:expr;)*
        match { $($name:pat $(, $digest:pat)? $(if let Some($n:ident) = $guard:expr)? => $body:expr,)* }
    }) => {{
        // The closure gives `?` in an arm something to return from.
        let run = || -> ::core::option::Option<$result> {
            $(let $local = $value;)*
            let (_wanted, _arm) = ($hook / 8, 0_u32);
            $(
                if _wanted == _arm {
                    $(let $n = $hook % 8;)?
                    return ::core::option::Option::Some($body);
                }
                let _arm = _arm + 15;
            )*
            ::core::option::Option::None
        };
        ::core::convert::identity(run)()
    }};
    (@run_or_refuse $hook:ident, $arms:tt) => {
        $crate::impl_hooks!(@run $hook, ::core::result::Result<(), $crate::Refusal>, $arms)
            .ok_or("the rule gives the hook arguments that it does not take")?
    };
    (@digest) => { ::core::option::Option::None };
    (@digest $digest:pat) => { $digest };
}

/// Writes the methods of [`Hooks<H>`](crate::Hooks) that run a hook, for a type that passes each call
/// on. The body of each is `$call!(self.method(hook, ...))`.
#[macro_export]
macro_rules! forward_hooks {
    ($call:ident) => {
        #[inline]
        fn predicate(&self, hook: u32, cx: &$crate::Context<'_, H>, args: &$crate::Args) -> bool {
            $call!(self.predicate(hook, cx, args))
        }

        #[inline]
        fn complex(
            &self,
            hook: u32,
            cx: &$crate::Context<'_, H>,
            operand: $crate::Operand,
            out: &mut $crate::Operands,
        ) -> Option<()> {
            $call!(self.complex(hook, cx, operand, out))
        }

        #[inline]
        fn render(
            &self,
            hook: u32,
            cx: &$crate::Context<'_, H>,
            args: &$crate::Args,
            out: &mut $crate::Operands,
        ) -> Result<(), $crate::Refusal> {
            $call!(self.render(hook, cx, args, out))
        }

        #[inline]
        fn act(
            &self,
            hook: u32,
            builder: &mut $crate::Builder<'_, H>,
            args: &$crate::Args,
        ) -> Result<(), $crate::Refusal> {
            $call!(self.act(hook, builder, args))
        }
    };
}
