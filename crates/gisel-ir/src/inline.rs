//! Lists and names that need no allocation while they are short. A table has thousands.

use alloc::{boxed::Box, string::String, vec::Vec};
use arrayvec::{ArrayString, ArrayVec};
use core::{cmp::Ordering, fmt, hash, ops};

/// A list that holds up to `N` items in itself.
#[derive(Clone)]
pub struct List<T, const N: usize>(Storage<ArrayVec<T, N>, [T]>);

/// A name that holds up to 16 bytes in itself.
#[derive(Clone)]
pub struct Name(Storage<ArrayString<16>, str>);

enum Storage<Short, Long: ?Sized> {
    Short(Short),
    Long(Box<Long>),
}

impl<Short: Clone, Long: ?Sized> Clone for Storage<Short, Long>
where
    Box<Long>: Clone,
{
    fn clone(&self) -> Self {
        match self {
            Storage::Short(short) => Storage::Short(short.clone()),
            Storage::Long(long) => Storage::Long(long.clone()),
        }
    }
}

/// Makes a type stand for what it holds.
macro_rules! transparent {
    ($([$($generics:tt)*] $ty:ty => $target:ty;)*) => {$(
        impl<$($generics)*> ops::Deref for $ty {
            type Target = $target;

            #[inline]
            fn deref(&self) -> &$target {
                match &self.0 {
                    Storage::Short(short) => short,
                    Storage::Long(long) => long,
                }
            }
        }

        impl<$($generics)*> Default for $ty {
            fn default() -> Self {
                Self(Storage::Short(Default::default()))
            }
        }

        impl<$($generics)*> fmt::Debug for $ty where $target: fmt::Debug {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(f)
            }
        }

        impl<$($generics)*> PartialEq for $ty where $target: PartialEq {
            fn eq(&self, other: &Self) -> bool {
                **self == **other
            }
        }

        impl<$($generics)*> Eq for $ty where $target: Eq {}

        impl<$($generics)*> PartialOrd for $ty where $target: Ord {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl<$($generics)*> Ord for $ty where $target: Ord {
            fn cmp(&self, other: &Self) -> Ordering {
                (**self).cmp(other)
            }
        }

        impl<$($generics)*> hash::Hash for $ty where $target: hash::Hash {
            fn hash<H: hash::Hasher>(&self, state: &mut H) {
                (**self).hash(state);
            }
        }
    )*};
}

transparent! {
    [T, const N: usize] List<T, N> => [T];
    [] Name => str;
}

impl<T, const N: usize> List<T, N> {
    /// `length` items from `next`.
    #[inline]
    pub fn from_fn(length: usize, mut next: impl FnMut() -> T) -> Self {
        let items = (0..length).map(|_| next());
        List(if length <= N {
            Storage::Short(items.collect())
        } else {
            Storage::Long(items.collect())
        })
    }
}

impl<T, const N: usize> ops::DerefMut for List<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Storage::Short(short) => short,
            Storage::Long(long) => long,
        }
    }
}

impl<T, const N: usize> From<Vec<T>> for List<T, N> {
    fn from(items: Vec<T>) -> Self {
        List(Storage::Long(items.into()))
    }
}

impl<T, const N: usize> FromIterator<T> for List<T, N> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<'a, T, const N: usize> IntoIterator for &'a List<T, N> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl From<&str> for Name {
    #[inline]
    fn from(text: &str) -> Name {
        Name(ArrayString::from(text).map_or_else(|_| Storage::Long(text.into()), Storage::Short))
    }
}

impl From<String> for Name {
    fn from(text: String) -> Name {
        text.as_str().into()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}
