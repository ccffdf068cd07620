//! `=`, and `+=` and its kin.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{quote, quote_spanned};
use syn::{BinOp, Expr, parse_quote};

use super::regions::RISKY;
use super::{Form, Kind, Lowered, Lowering, refuse, syntax};

impl Lowering {
    pub(super) fn assignment(
        &mut self,
        place: &Expr,
        op: Option<&BinOp>,
        value: &Expr,
        span: Span,
    ) -> Lowered {
        let is_default = syntax::is_default(value);
        let value = self.expr(value);
        self.store(syntax::bare(place), op, value, is_default, span)
    }

    fn store(
        &mut self,
        place: &Expr,
        op: Option<&BinOp>,
        value: Lowered,
        is_default: bool,
        span: Span,
    ) -> Lowered {
        match place {
            Expr::Infer(_) => return Lowered::unit(quote!(_ = #value), span),
            Expr::Tuple(tuple) => {
                return self.store_each(
                    tuple.elems.iter(),
                    value,
                    |names| quote!((#(#names,)*)),
                    span,
                );
            }
            Expr::Array(array) => {
                return self.store_each(
                    array.elems.iter(),
                    value,
                    |names| quote!([#(#names),*]),
                    span,
                );
            }
            _ => {}
        }
        if self.root(place).is_none()
            && matches!(syntax::start(place), Expr::Path(start) if self.copies.iter().any(|name| start.path.is_ident(name)))
        {
            return refuse(
                span,
                "this is part of an effect, which runs after the entity's turn, so it can't write the kernel's variables or components; move it before the effect, and pass what it reads as a `#[uniform]`",
            );
        }
        let mut target = place.clone();
        if let Some(scattered) = self.scatter(&mut target, op, &value, span) {
            return scattered;
        }

        let (variable, target) = (self.root(place).cloned(), self.writable(place));
        let is_at_home = variable.as_ref().is_some_and(|it| it.home == self.regions.len())
            || self.is_scratch(place);
        let blends = !(self.region().is_whole || is_at_home && self.named(place).is_some());
        match &variable {
            Some(variable) if value.varies() || target.varies() || !is_at_home => {
                self.widen_variable(variable)
            }
            None if !self.region().is_whole => {
                return refuse(
                    span,
                    "under a branch, a kernel can assign only to its variables and components; reach anything else through an `#[act]` parameter",
                );
            }
            _ => {}
        }
        let operator = op.map_or(quote_spanned!(span=> =), |op| quote!(#op));
        if !target.varies() {
            self.cost.may_overflow |= op.is_some();
            self.spend(if op.is_some_and(syntax::divides) { RISKY } else { 0 });
            return Lowered::unit(quote!(#target #operator #value), span);
        }

        self.spend(1 + u32::from(op.is_some()));
        let mask = self.region().mask.clone();
        let [new, old] = [(); 2].map(|()| self.temporary(span));
        let check = op.and_then(|op| self.divisor_check(op, &value, &new));
        let tokens = match op {
            None if is_default => {
                quote_spanned!(span=> __flow::assign_default(#mask, &mut #target))
            }
            None if blends => {
                let value = self.surely_lanes(&value);
                // Lanes may leave while the value is worked out, so the mask is read after it.
                quote_spanned!(span=> ({ let #new = #value; __flow::assign(#mask, #new, &mut #target) }))
            }
            None => {
                let value = self.lanes(&value);
                quote!(#target #operator #value)
            }
            Some(_) if blends => quote_spanned!(span=> ({
                let #new = #value;
                #check
                let #old = &mut #target;
                let mut changed = *#old;
                changed #operator #new;
                __flow::assign(#mask, changed, #old)
            })),
            // The value comes first, as it does for plain numbers, so it may borrow the target.
            Some(_) if check.is_some() || value.varies() => {
                quote!(({ let #new = #value; #check #target #operator #new }))
            }
            Some(_) => quote!(#target #operator #value),
        };
        Lowered::unit(tokens, span)
    }

    /// `(a, b) = value`.
    fn store_each<'a>(
        &mut self,
        places: impl ExactSizeIterator<Item = &'a Expr>,
        value: Lowered,
        pattern: impl FnOnce(&[syn::Ident]) -> Tokens,
        span: Span,
    ) -> Lowered {
        let names = Vec::from_iter((0..places.len()).map(|_| self.temporary(span)));
        let stores =
            Vec::from_iter(places.zip(&names).enumerate().map(|(index, (place, name))| {
                let kind = if let Kind::Tuple(kinds) = &value.kind {
                    kinds.get(index).cloned()
                } else {
                    None
                };
                self.store(
                    syntax::bare(place),
                    None,
                    Lowered::new(quote!(#name), kind.unwrap_or(value.kind.item()), span),
                    false,
                    span,
                )
            }));
        let pattern = pattern(&names);
        Lowered::unit(quote!(({ let #pattern = #value; #(#stores;)* })), span)
    }

    /// If an index in `place` differs by lane: a store to each element, in the lanes that name it.
    fn scatter(
        &mut self,
        place: &mut Expr,
        op: Option<&BinOp>,
        value: &Lowered,
        span: Span,
    ) -> Option<Lowered> {
        let [element, position] = [(); 2].map(|()| self.temporary(span));
        let mut earlier = Tokens::new();
        let (array, index) = self.take_index(place, &element, &mut earlier)?;
        let (array, index, running) = (self.expr(&array), self.position(&index), self.running());
        self.spend(RISKY);
        let kept = self.temporary(span);
        let value = if value.form == Form::None {
            Lowered::new(self.lanes(value), Kind::Lanes, span)
        } else {
            value.clone()
        };
        let each = self.under(Some(quote!(#position.is(#element))), |this| {
            this.declare(&element, false, Kind::Uniform, &[]);
            let (store, _) = this.measured(|this| {
                this.store(
                    place,
                    op,
                    Lowered { tokens: quote!(#kept), ..value.clone() },
                    false,
                    span,
                )
            });
            quote!(#store;)
        });
        let tokens = quote_spanned!(span=> ({
            let #kept = #value;
            #earlier
            let #position = __flow::Position::new(#running, #index, #array.len());
            for #element in 0..#array.len() #each
        }));
        Some(Lowered::unit(tokens, span))
    }

    /// Replaces the first index that differs by lane, and gives it with what it indexes. The indices before it are
    /// evaluated once, in `earlier`.
    fn take_index(
        &mut self,
        place: &mut Expr,
        element: &syn::Ident,
        earlier: &mut Tokens,
    ) -> Option<(Expr, (Lowered, bool))> {
        match place {
            Expr::Field(field) => self.take_index(&mut field.base, element, earlier),
            Expr::Paren(inner) => self.take_index(&mut inner.expr, element, earlier),
            Expr::Index(indexed) => {
                self.take_index(&mut indexed.expr, element, earlier).or_else(|| {
                    let index = self.index(&indexed.index);
                    if !index.0.varies() {
                        if syntax::may_act(&indexed.index) {
                            let (name, value) = (self.temporary(index.0.span), index.0);
                            earlier.extend(quote!(let #name = #value;));
                            *indexed.index = parse_quote!(#name);
                        }
                        return None;
                    }
                    *indexed.index = parse_quote!(#element);
                    Some(((*indexed.expr).clone(), index))
                })
            }
            _ => None,
        }
    }
}
