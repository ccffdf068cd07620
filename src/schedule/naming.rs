//! How a function gets its name, and how one system refers to another.

#![forbid(unsafe_code)]

use std::any::{TypeId, type_name};
use std::fmt;

use super::Label;
use super::function::Takes;
use crate::base::short_name;

/// A function's own name with its generic arguments, and no path. A closure or a pointer has none.
pub(super) fn name_of<G>() -> Option<String> {
    last_segment(type_name::<G>()).filter(|_| size_of::<G>() == 0)
}

fn last_segment(path: &str) -> Option<String> {
    let path = path.replace("->", "→");
    let (mut depth, mut start) = (0, None);
    for (index, letter) in path.char_indices() {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        if depth == 0 && path[index..].starts_with("::") {
            start = Some(index + 2);
        }
    }
    // Compilers differ in whether they print lifetimes.
    let name = short_name(&path[start?..]).replace("<'_>", "").replace("'_, ", "");
    (!name.starts_with('{')).then_some(name)
}

/// What a system comes before or after.
#[derive(Clone)]
pub enum Other {
    Named(Label),
    /// Each system that was made from this function.
    Function(TypeId, &'static str),
}

impl fmt::Display for Other {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Other::Named(name) => f.write_str(name),
            Other::Function(_, path) => {
                f.write_str(&last_segment(path).unwrap_or_else(|| path.to_string()))
            }
        }
    }
}

/// A function, a set, a sync point or a name. `M` tells those apart.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a system can't come before or after `{Self}`",
    note = "give one function, without calling it, or a `SystemSet`, a `SyncPoint` or a name"
)]
pub trait Refers<M> {
    fn other(self) -> Other;
}

impl<T: Into<Label>> Refers<()> for T {
    fn other(self) -> Other {
        Other::Named(self.into())
    }
}

impl<G: Takes<P> + 'static, P> Refers<(P,)> for G {
    fn other(self) -> Other {
        Other::Function(TypeId::of::<G>(), type_name::<G>())
    }
}
