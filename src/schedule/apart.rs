//! The reasons for which neighbouring systems are not fused.

#![forbid(unsafe_code)]

use std::fmt;

use super::Label;
use crate::base::short_name;

/// Why a system is not fused with those before it.
pub(super) enum Apart {
    /// A barrier comes just before it.
    First,
    Off,
    Plain(Label),
    Routed(Label),
    /// With this system, over this thing.
    Resource(Label, &'static str),
    Random(Label, &'static str),
    NoColumn,
    /// Because of this parameter.
    Serial(&'static str),
}

impl fmt::Display for Apart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Apart::First => {
                write!(f, "nothing runs across a sync point, an exclusive system or a phase's end")
            }
            Apart::Off => write!(f, "fusion is off"),
            Apart::Plain(name) => write!(f, "`{name}` is a plain function, which owns its loops"),
            Apart::Routed(name) => write!(f, "`{name}` goes in the order of a spatial index"),
            Apart::Resource(other, what) => {
                write!(
                    f,
                    "it and `{other}` use the resource or event `{}`, and one writes it",
                    short_name(what)
                )
            }
            Apart::Random(other, what) => {
                write!(
                    f,
                    "of it and `{other}`, one writes `{}` and one reaches that at random",
                    short_name(what)
                )
            }
            Apart::NoColumn => write!(f, "they share no column"),
            Apart::Serial(why) => write!(f, "{why} keeps only one of them on one thread"),
        }
    }
}
