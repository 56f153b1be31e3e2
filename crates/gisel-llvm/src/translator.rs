//! Checks a module's top-level lines, and makes what all its functions share.

mod data;
pub(crate) mod settings;
mod symbols;

use crate::body::{Worker, intrinsics::Intrinsic};
use crate::error::{Error, Fault, Result};
use crate::module::{GlobalId, Module, locations::Files};
use gisel_ir::unit::{ItemId, Label, Unit};
use gisel_ir::{Name, Target};
use rustc_hash::FxHashMap;
use settings::CallFacts;
use std::{fmt, sync::Arc};

/// A module that is ready to have its functions translated. Threads can share it; each needs a
/// [`Worker`] of its own.
pub struct Translator<'m> {
    pub(crate) module: &'m Module,
    pub(crate) target: Arc<Target>,
    pub(crate) unit: Unit,
    /// By [`GlobalId`].
    pub(crate) roles: Vec<Role>,
    bodies: Vec<Body>,
    /// The functions such as `setjmp`.
    pub(crate) returning_twice: Vec<ItemId>,
    /// For each function, the names of the blocks that data names, with their labels.
    pub(crate) labels: FxHashMap<GlobalId, FxHashMap<Box<str>, Label>>,
    /// What each group of attributes says of a call.
    pub(crate) groups: FxHashMap<u64, Result<CallFacts>>,
    /// The module flags that each function gets.
    pub(crate) flags: Vec<(&'m str, &'m str)>,
    pub(crate) files: Files,
    /// How many bytes of data are stored.
    data_bytes: u64,
}

/// What a global has become.
#[derive(Clone)]
pub(crate) enum Role {
    /// A symbol, and what its attributes say of a call to it.
    Item(ItemId, Result<CallFacts>),
    /// An intrinsic of the target's, by the name that its rules know it by.
    TargetIntrinsic(Name),
    /// Any other intrinsic, if it is supported.
    Intrinsic(Option<Intrinsic>),
    /// A list such as `llvm.used`, or data for the optimiser alone.
    Special,
}

/// A function that a module defines.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub(crate) global: GlobalId,
    item: ItemId,
    bytes: usize,
}

impl Body {
    /// Its symbol in the [unit](Translator::unit).
    pub fn item(self) -> ItemId {
        self.item
    }

    /// The length of its text, which is a measure of the work that it will be.
    pub fn bytes(self) -> usize {
        self.bytes
    }
}

impl<'m> Translator<'m> {
    /// Reads all of `module` but the bodies of its functions, which are to be for `target`.
    pub fn new(
        module: &'m Module,
        target: impl Into<Arc<Target>>,
    ) -> std::result::Result<Translator<'m>, Error> {
        let mut translator = Translator {
            module,
            target: target.into(),
            unit: Unit::new(),
            roles: Vec::with_capacity(module.globals.len()),
            bodies: Vec::new(),
            returning_twice: Vec::new(),
            labels: FxHashMap::default(),
            groups: FxHashMap::default(),
            flags: Vec::new(),
            files: Files::default(),
            data_bytes: 0,
        };
        translator.read().map_err(|fault| fault.within(module.text()))?;
        let twice = translator.unit.items().filter(|it| it.1.facts.returns_twice);
        translator.returning_twice = twice.map(|it| it.0).collect();
        Ok(translator)
    }

    fn read(&mut self) -> Result<()> {
        let module = self.module;
        let (own, wanted) = (module.pointer_bits(0), self.target.pointer_bits());
        if own != wanted {
            let what = format_args!(
                "a data layout with pointers of {own} bits, where the target's have {wanted},"
            );
            return Err(Fault::unsupported(what).at(0));
        }
        let comdats = self.read_other_lines()?;
        if let Some(at) = module.redefinition {
            return Err(Fault::malformed("this is defined twice").at(at));
        }
        if module.layout.big_endian {
            return Err(Fault::unsupported("a big-endian target"));
        }
        module.check_types_and_groups()?;
        self.flags = settings::module_flags(module)?;
        self.files = module.read_files(&mut self.unit.files);
        for number in module.group_numbers() {
            self.groups.insert(number, CallFacts::of(module.group(number)?));
        }
        let globals = (0..module.globals.len() as u32).map(GlobalId);
        let place =
            |global: GlobalId| move |it: Fault| it.at(module.globals[global.index()].name_at);
        globals.clone().try_for_each(|it| self.declare(it, &comdats).map_err(place(it)))?;
        globals.into_iter().try_for_each(|it| self.define(it).map_err(place(it)))
    }

    /// The module's symbols and data.
    pub fn unit(&self) -> &Unit {
        &self.unit
    }

    /// The target, which each function shares.
    pub fn target(&self) -> &Arc<Target> {
        &self.target
    }

    /// The functions that it defines, in the order of the text.
    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }

    /// What translates those, on one thread.
    pub fn worker(&self) -> Worker<'_> {
        Worker::new(self)
    }

    /// The symbol of a global whose address is taken.
    pub(crate) fn item(&self, global: GlobalId) -> Result<ItemId> {
        match self.roles[global.index()] {
            Role::Item(item, _) => Ok(item),
            _ => Err(Fault::malformed("an intrinsic or a list of LLVM's has no address")),
        }
    }
}

impl fmt::Debug for Translator<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Translator({:?})", self.module)
    }
}
