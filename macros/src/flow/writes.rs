//! Notes which members of which components a region may write, so that the driver stores only those.
//!
//! Every mention of such a component counts as a write, but for a read of a field. That is made through a shared
//! reference, so a write that is mistaken for a read doesn't compile.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote};
use syn::{Expr, Ident, UnOp};

use super::regions::{Construct, Region};
use super::{Lowered, Lowering, syntax};

/// The set that stands for a whole component.
pub(super) const WHOLE: u64 = 1 << 63;

/// The array with a set of members for each term.
pub(crate) fn written() -> Ident {
    Ident::new("__written", Span::mixed_site())
}

impl Region {
    /// The statements that note its writes.
    pub(super) fn notes(&self) -> Tokens {
        let (written, terms, sets) = (written(), self.writes.keys(), self.writes.values());
        quote!(#(#written[#terms] |= #sets;)*)
    }
}

impl Lowering {
    pub(super) fn write(&mut self, term: usize, members: u64) {
        // A closure must not capture the notes, so its writes are those of the region that it is written in.
        let closure = self.exits.iter().skip(1).find(|exit| exit.construct == Construct::Function);
        let index = closure.map_or(self.regions.len(), |closure| closure.depth) - 1;
        *self.regions[index].writes.entry(term).or_default() |= members;
    }

    /// For code that stays as it is written.
    pub(super) fn write_mentioned(&mut self, tokens: Tokens) {
        for term in self.mentioned(tokens).iter().filter_map(|variable| variable.term) {
            self.write(term, WHOLE);
        }
    }

    /// The term that a chain of fields and indices is inside, with its outermost member if it has one.
    pub(super) fn term_of(&self, place: &Expr) -> Option<(usize, Option<String>)> {
        let (base, member) = match syntax::bare(place) {
            Expr::Field(field) => (&field.base, Some(field.member.to_token_stream().to_string())),
            Expr::Index(index) => (&index.expr, None),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => (&unary.expr, None),
            _ => return None,
        };
        match self.named(base) {
            Some(variable) => Some((variable.term?, member)),
            None => self.term_of(base),
        }
    }

    /// An expression that may be written, or borrowed mutably.
    pub(super) fn writable(&mut self, place: &Expr) -> Lowered {
        let Some((term, member)) = self.term_of(place) else { return self.expr(place) };
        let index = member.map(|member| {
            self.members.iter().position(|known| *known == member).unwrap_or_else(|| {
                self.members.push(member);
                self.members.len() - 1
            })
        });
        self.members.truncate(63);
        self.write(term, index.filter(|index| *index < 63).map_or(WHOLE, |index| 1 << index));
        self.projection(syntax::bare(place))
    }
}
