//! Register classes, arranged for quick answers.

use crate::{Reg, SelectHost};
use alloc::{vec, vec::Vec};
use gisel_ir::{Bank, Class, DefaultClass, Features, Target, Type};

#[derive(Clone, Copy, Debug)]
struct Info {
    bank: Option<Bank>,
    /// The class itself, or its largest sub-class that a virtual register may have.
    allocatable: Option<Class>,
}

#[derive(Clone, Debug)]
pub(super) struct Classes {
    infos: Vec<Info>,
    /// For each class, a bit for each of its allocatable sub-classes.
    subs: Vec<u64>,
    words: usize,
    defaults: Vec<DefaultClass>,
}

impl Classes {
    pub(super) fn new(target: &Target, features: &Features) -> Classes {
        let description = target.description();
        let all = &description.classes;
        let words = all.len().div_ceil(64);
        let mut subs = vec![0; all.len() * words];
        let mut infos = Vec::with_capacity(all.len());
        for (at, class) in all.iter().enumerate() {
            let mut allocatable =
                class.sub_classes.iter().copied().filter(|sub| all[sub.index()].allocatable);
            allocatable
                .clone()
                .for_each(|sub| subs[at * words + sub.index() / 64] |= 1 << (sub.0 % 64));
            infos.push(Info { bank: class.bank, allocatable: allocatable.next() });
        }
        let applies = |default: &&DefaultClass| {
            default.features.iter().all(|&feature| features.contains(feature))
        };
        Classes {
            infos,
            subs,
            words,
            defaults: description.default_classes.iter().filter(applies).cloned().collect(),
        }
    }

    /// The class to give a new register that must be in `class`.
    #[inline]
    pub(super) fn allocatable(&self, class: Class) -> Option<Class> {
        self.infos.get(class.index())?.allocatable
    }

    /// `class` and its bank, if the class has a bank and is allocatable.
    pub(super) fn with_bank(&self, class: Class) -> Option<(Class, Bank)> {
        let info = self.infos.get(class.index())?;
        info.allocatable.filter(|&allocatable| allocatable == class).zip(info.bank)
    }

    /// The first sub-class of both.
    #[inline(always)]
    fn common(&self, a: Class, b: Class) -> Option<Class> {
        (0..self.words).find_map(|word| {
            let subs = |class: Class| self.subs.get(class.index() * self.words + word);
            let both = subs(a)? & subs(b)?;
            (both != 0).then(|| Class((word * 64) as u16 + both.trailing_zeros() as u16))
        })
    }

    /// Narrows `reg` to `class`. Returns false, and changes nothing, if its class or bank conflicts.
    #[inline(always)]
    pub(super) fn constrain(&self, host: &mut impl SelectHost, reg: Reg, class: Class) -> bool {
        let narrowed = match host.class(reg) {
            Some(current) if current == class => return true,
            Some(current) => self.common(current, class),
            None => self.infos.get(class.index()).and_then(|info| {
                info.allocatable
                    .filter(|_| info.bank.zip(host.bank(reg)).is_none_or(|(a, b)| a == b))
            }),
        };
        narrowed.map(|class| host.set_class(reg, class)).is_some()
    }

    #[inline]
    pub(super) fn default_for(&self, bank: Bank, ty: Type) -> Option<Class> {
        let fits = |default: &&DefaultClass| {
            default.bank == bank
                && ty.bits() <= default.bits.into()
                && default.scalable == ty.is_scalable()
        };
        self.defaults.iter().find(fits).map(|default| default.class)
    }

    /// Gives `reg` the default class of its bank unless it has a class. Returns false if there is none.
    #[inline(always)]
    pub(super) fn settle(&self, host: &mut impl SelectHost, reg: Reg) -> bool {
        host.class(reg).is_some() || {
            let class = host.bank(reg).and_then(|bank| self.default_for(bank, host.ty(reg)));
            class.map(|class| host.set_class(reg, class)).is_some()
        }
    }
}
