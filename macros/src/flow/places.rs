//! Fields and indexing, as values.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Member};

use super::regions::RISKY;
use super::{Kind, Lowered, Lowering, refuse, syntax};

/// A read from a uniform value that is made once for each lane.
#[derive(Default)]
pub(super) struct Gather {
    /// The indices, as lanes.
    pub(super) keys: Vec<Tokens>,
    /// What one lane of each is called.
    pub(super) names: Vec<syn::Ident>,
}

impl Lowering {
    /// A chain of fields and indices. A read that differs by lane is a copy, and can't be borrowed mutably.
    pub(super) fn place(&mut self, expr: &Expr) -> Lowered {
        let place = self.projection(expr);
        match self.term_of(expr) {
            Some(_) => Lowered { tokens: quote_spanned!(place.span=> (*&#place)), ..place },
            None => place,
        }
    }

    /// The same, for a caller that has noted what it writes.
    pub(super) fn projection(&mut self, expr: &Expr) -> Lowered {
        let mut gather = Gather::default();
        let place = self.chain(expr, &mut gather);
        if gather.keys.is_empty() {
            return place;
        }
        let gathered = self.gathered(gather, &place);
        Lowered::new(quote!((*&#gathered)), Kind::Lanes, place.span)
    }

    pub(super) fn gathered(&mut self, Gather { keys, names }: Gather, read: &Lowered) -> Tokens {
        let (running, level) = (self.running(), self.level(read.span));
        self.spend(RISKY);
        self.may_repeat();
        quote_spanned!(read.span=> __flow::gather::<#level, _, _>(#running, (#(#keys,)*), #[inline(always)] |(#(#names,)*)| #read))
    }

    /// Notes a gather, which is repeated if it is in a loop or a closure.
    pub(super) fn may_repeat(&mut self) {
        self.repeats_gathers |= self.exits.len() > 1;
    }

    /// An index, without an `as usize` that would only make its lanes wider. It says whether there was one.
    pub(super) fn index(&mut self, index: &Expr) -> (Lowered, bool) {
        let narrowings = self.narrowings;
        let lowered = self.uncast(index);
        if self.narrowings > narrowings {
            let message =
                "an index can't have an exit that only some entities take; work it out in a `let`";
            return (refuse(index.span(), message), false);
        }
        lowered
    }

    fn uncast(&mut self, index: &Expr) -> (Lowered, bool) {
        if let Expr::Cast(cast) = syntax::bare(index)
            && cast.ty.to_token_stream().to_string() == "usize"
        {
            let mut inner = self.expr(&cast.expr);
            if !inner.varies() {
                inner.tokens = quote_spanned!(inner.span=> #inner as usize);
            }
            return (inner, true);
        }
        (self.expr(index), false)
    }

    /// The plain index of one lane, which it adds to `gather`.
    pub(super) fn key(&mut self, (index, is_cast): (Lowered, bool), gather: &mut Gather) -> Tokens {
        let name = self.temporary(index.span);
        let tokens = if is_cast { quote!(#name as usize) } else { quote!(#name) };
        gather.keys.push(index.tokens);
        gather.names.push(name);
        tokens
    }

    /// The lanes of an index into an array of lanes.
    pub(super) fn position(&self, (index, is_cast): &(Lowered, bool)) -> Tokens {
        let level = self.level(index.span);
        match is_cast {
            true => {
                quote_spanned!(index.span=> __flow::Cast::<#level>::to_index(__flow::widen::<#level, _>(#index)))
            }
            false => quote_spanned!(index.span=> __flow::widen::<#level, _>(#index)),
        }
    }

    fn chain(&mut self, expr: &Expr, gather: &mut Gather) -> Lowered {
        match expr {
            Expr::Field(field) => {
                let (base, member) = (self.chain(&field.base, gather), &field.member);
                let kind = match (&base.kind, member) {
                    (Kind::Tuple(parts), Member::Unnamed(index)) => {
                        parts.get(index.index as usize).cloned().unwrap_or(Kind::Lanes)
                    }
                    (kind, _) => kind.item(),
                };
                let dot = field.dot_token;
                Lowered::new(quote!(#base #dot #member), kind, expr.span())
            }
            Expr::Index(indexed) => {
                let (base, span) = (self.chain(&indexed.expr, gather), expr.span());
                let index = self.index(&indexed.index);
                self.spend(if matches!(&*indexed.index, Expr::Lit(_)) && base.varies() {
                    0
                } else {
                    RISKY
                });
                let brackets = indexed.bracket_token.span.join();
                if !index.0.varies() {
                    let (index, is_range) = (index.0, matches!(&*indexed.index, Expr::Range(_)));
                    let kind = if is_range { base.kind.clone() } else { base.kind.item() };
                    Lowered::new(quote_spanned!(brackets=> #base[#index]), kind, span)
                } else if base.varies() {
                    let (running, position) = (self.running(), self.position(&index));
                    Lowered::new(
                        quote_spanned!(span=> (*&__flow::pick(#running, &#base[..], #position))),
                        Kind::Lanes,
                        span,
                    )
                } else {
                    let key = self.key(index, gather);
                    Lowered::new(quote_spanned!(brackets=> #base[#key]), Kind::Uniform, span)
                }
            }
            Expr::Unary(unary) if self.term_of(expr).is_some() => {
                let (inner, op) = (self.chain(&unary.expr, gather), unary.op);
                Lowered::new(quote!((#op #inner)), Kind::Lanes, inner.span)
            }
            Expr::Paren(syn::ExprParen { expr: inner, .. })
            | Expr::Group(syn::ExprGroup { expr: inner, .. })
                if syntax::is_chain(inner) =>
            {
                let inner = self.chain(inner, gather);
                Lowered { tokens: quote!((#inner)), ..inner }
            }
            other => match self.named(other).filter(|variable| variable.term.is_some()) {
                Some(_) => Lowered::new(other.to_token_stream(), Kind::Lanes, other.span()),
                None => self.expr(other),
            },
        }
    }
}
