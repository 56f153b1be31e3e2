//! The metadata that bears on code: module flags and branch weights.

use super::Module;
use crate::cursor::Cursor;

/// A module flag whose value is a number or a string.
#[derive(Clone)]
pub(crate) struct Flag {
    pub(crate) name: String,
    pub(crate) value: String,
    /// Where it is written, unless it was [set](Module::set_flag).
    pub(crate) at: Option<usize>,
}

impl Module {
    /// The value of a module flag, such as `PIC Level`, if it is a number or a string.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.flags.iter().find(|flag| flag.name == name).map(|flag| flag.value.as_str())
    }

    /// Sets a module flag, or takes it away.
    pub fn set_flag(&mut self, name: &str, value: Option<&str>) {
        self.flags.retain(|flag| flag.name != name);
        self.flags.extend(value.map(|value| Flag {
            name: name.into(),
            value: value.into(),
            at: None,
        }));
    }

    /// A cursor at a node, after its `!`.
    pub(super) fn node(&self, number: u64) -> Option<Cursor<'_>> {
        let near = usize::try_from(number).ok().and_then(|number| self.nodes.get(number));
        let at = *near.or_else(|| self.far_nodes.get(&number)).filter(|&&at| at != 0)?;
        Some(self.cursor(at as usize))
    }

    /// A cursor at the first operand of a node that is a plain list.
    fn list(&self, number: u64) -> Option<Cursor<'_>> {
        let mut c = self.node(number)?;
        c.eat(b'{').then_some(c)
    }

    /// The flags of the lists whose opening braces lie at these places.
    pub(super) fn read_flags(&self, lists: &[usize]) -> Vec<Flag> {
        let mut nodes = Vec::new();
        for mut c in lists.iter().map(|&at| self.cursor(at)) {
            while (c.eat(b'{') || c.eat(b','))
                && let Some(node) = c.short_digits(1)
            {
                nodes.push(node);
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        nodes.into_iter().filter_map(|node| read_flag(self.list(node)?)).collect()
    }

    /// The weights in a node that `!prof` names, one for each of `count` successors.
    pub(crate) fn branch_weights(&self, node: u64, count: usize) -> Option<Vec<u64>> {
        let mut c = self.list(node)?;
        (c.eat(b'!') && c.eat_string("branch_weights")).then_some(())?;
        let mut weights = Vec::new();
        while weights.len() < count && c.eat(b',') {
            match c.eat(b'!') {
                true => c.eat_string("expected").then_some(())?,
                false => {
                    weights.push(u64::from(c.eat_word("i32").then(|| c.short_integer())?? as u32))
                }
            }
        }
        (weights.len() == count && c.eat(b'}')).then_some(weights)
    }
}

fn read_flag(mut c: Cursor<'_>) -> Option<Flag> {
    (c.eat_word("i32") && c.short_digits(0).is_some() && c.eat(b',') && c.eat(b'!'))
        .then_some(())?;
    let (at, name) = (Some(c.at), c.string().ok()?.into());
    c.eat(b',').then_some(())?;
    let value = match c.eat(b'!') {
        true => c.string().ok()?.into(),
        false => [c.word(), c.word()].into_iter().nth(1).filter(|it| !it.is_empty())?.into(),
    };
    Some(Flag { name, value, at })
}
