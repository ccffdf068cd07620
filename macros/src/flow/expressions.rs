//! The choice by the kind of expression, and the kinds that only compute.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprPath, ExprStruct, Ident, Type, UnOp};

use super::regions::RISKY;
use super::{Dialect, Form, Handle, Kind, Lowered, Lowering, names, refuse, syntax};

impl Lowering {
    pub(super) fn expr(&mut self, expr: &Expr) -> Lowered {
        match expr {
            Expr::Lit(literal) => {
                Lowered::new(expr.to_token_stream(), Kind::Uniform, literal.lit.span())
            }
            Expr::Path(path) => self.path(path),
            Expr::Paren(syn::ExprParen { expr: inner, .. })
            | Expr::Group(syn::ExprGroup { expr: inner, .. }) => {
                let inner = self.expr(inner);
                Lowered { tokens: quote_spanned!(inner.span=> (#inner)), ..inner }
            }
            Expr::Field(_) | Expr::Index(_) => self.place(expr),
            Expr::Unary(_) if self.term_of(expr).is_some() => self.place(expr),
            Expr::Reference(reference) => {
                if reference.mutability.is_some() {
                    self.borrow(&reference.expr);
                }
                let (and, mutability) = (reference.and_token, reference.mutability);
                let inner = if mutability.is_some() {
                    self.writable(&reference.expr)
                } else {
                    self.expr(&reference.expr)
                };
                Lowered::new(quote!(#and #mutability #inner), inner.kind, and.span)
            }
            Expr::Unary(unary) => {
                let (inner, op) = (self.expr(&unary.expr), unary.op);
                let keeps = matches!(op, UnOp::Deref(_)) && !matches!(inner.kind, Kind::Optional);
                self.spend(u32::from(!keeps && inner.varies()));
                Lowered::new(
                    quote!(#op #inner),
                    if keeps { inner.kind } else { Kind::of(inner.varies()) },
                    op.span(),
                )
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => {
                self.assignment(&assign.left, None, &assign.right, assign.eq_token.span)
            }
            Expr::Cast(cast) => {
                let value = self.expr(&cast.expr);
                self.cast(value, &cast.ty)
            }
            Expr::Tuple(tuple) => {
                let (parts, span) = (self.exprs(&tuple.elems), tuple.paren_token.span.join());
                let kind = Kind::tuple(parts.iter().map(|part| part.kind.clone()).collect());
                let form = if parts.is_empty() { Form::Unit } else { Form::Value };
                Lowered { form, ..Lowered::new(quote_spanned!(span=> (#(#parts,)*)), kind, span) }
            }
            Expr::Array(array) => {
                let (parts, span) = (self.exprs(&array.elems), array.bracket_token.span.join());
                let varies = parts.iter().any(Lowered::varies);
                let parts = parts
                    .iter()
                    .map(|part| if varies { self.lanes(part) } else { part.tokens.clone() });
                Lowered::new(quote_spanned!(span=> [#(#parts),*]), Kind::of(varies), span)
            }
            Expr::Repeat(repeat) => {
                let (value, len, span) =
                    (self.expr(&repeat.expr), &repeat.len, repeat.bracket_token.span.join());
                let element =
                    if value.varies() { self.lanes(&value) } else { value.tokens.clone() };
                Lowered::new(
                    quote_spanned!(span=> [#element; #len]),
                    Kind::of(value.varies()),
                    span,
                )
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Range(range) => {
                let [start, end] =
                    [&range.start, &range.end].map(|end| end.as_ref().map(|end| self.expr(end)));
                if start.iter().chain(&end).any(Lowered::varies) {
                    return refuse(
                        expr.span(),
                        "a range that differs between entities works only as it is: in `for i in a..b`, `for x in &table[a..b]` or `(a..b).contains(&x)`",
                    );
                }
                let limits = range.limits;
                Lowered::new(quote!(#start #limits #end), Kind::Uniform, expr.span())
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method(call, false),
            Expr::Closure(closure) => self.closure(closure, &[]),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Try(tried) => self.question_mark(tried),
            Expr::Block(block) => {
                let block = self.labelled_block(block);
                Lowered { tokens: quote_spanned!(block.span=> (#block)), ..block }
            }
            Expr::Unsafe(syn::ExprUnsafe { unsafe_token, block, .. }) => {
                let block = self.block(block);
                Lowered { tokens: quote!((#unsafe_token { #block })), ..block }
            }
            Expr::If(branch) => self.if_else(branch),
            Expr::Match(branch) => self.match_arms(branch),
            Expr::Loop(repeated) => self.endless_loop(repeated),
            Expr::While(repeated) => self.while_loop(repeated),
            Expr::ForLoop(repeated) => self.for_loop(repeated),
            Expr::Break(exit) => {
                self.exit("break", exit.label.as_ref(), exit.expr.as_deref(), exit.break_token.span)
            }
            Expr::Continue(exit) => {
                self.exit("continue", exit.label.as_ref(), None, exit.continue_token.span)
            }
            Expr::Return(exit) => {
                self.exit("return", None, exit.expr.as_deref(), exit.return_token.span)
            }
            _ if self.mentions_lanes(expr.to_token_stream()) => refuse(
                expr.span(),
                "a kernel can't do this with values that differ between entities",
            ),
            _ => Lowered::new(expr.to_token_stream(), Kind::Uniform, expr.span()),
        }
    }

    pub(super) fn exprs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Lowered> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn path(&mut self, path: &ExprPath) -> Lowered {
        let (tokens, span) = (path.to_token_stream(), path.path.segments[0].ident.span());
        let name = path.path.get_ident().filter(|_| path.qself.is_none());
        let Some(variable) = name.and_then(|name| self.variable(&name.to_string())).cloned() else {
            let form = if names::last(&path.path) == "None" { Form::None } else { Form::Value };
            return Lowered { form, ..Lowered::new(tokens, Kind::Uniform, span) };
        };
        if let Some(term) = variable.term {
            self.write(term, super::writes::WHOLE);
        }
        if !variable.aliases.is_empty() && self.regions.len() > variable.home {
            self.widen_variable(&variable);
        }
        self.borrowed.extend(variable.aliases.iter().cloned());
        if let Some((count, result)) = variable.closure.clone() {
            return self.closure_value(&variable, count, result, span);
        }
        let mask = &self.region().mask;
        let tokens = match variable.kind {
            Kind::Target(_) => {
                return refuse(
                    span,
                    "this runs after the entity's turn, so its result can't be used here; make it a statement of its own, or a `let`",
                );
            }
            _ if self.region().is_whole => tokens,
            Kind::Handle(Handle::Mutable) => {
                quote_spanned!(span=> (&mut #tokens.__under(#mask)))
            }
            Kind::Handle(Handle::Shared) => quote_spanned!(span=> (&#tokens.__under(#mask))),
            Kind::Handle(_) => quote_spanned!(span=> #tokens.__under(#mask)),
            _ => tokens,
        };
        if variable.kind == Kind::Handle(Handle::Extractor) && self.exits.len() > 1 {
            self.repeated.insert(variable.name.to_string());
        }
        Lowered::new(tokens, variable.kind, span)
    }

    fn binary(&mut self, binary: &ExprBinary) -> Lowered {
        let ExprBinary { left, op, right, .. } = binary;
        let span = op.span();
        if matches!(op, BinOp::And(_) | BinOp::Or(_)) {
            return self.logical(binary);
        } else if syntax::assigns(op) {
            return self.assignment(left, Some(op), right, span);
        }
        let literals = [left, right].map(|side| syntax::literal(side));
        let (left, right) = (self.expr(left), self.expr(right));
        if !left.varies() && !right.varies() {
            if !literals.iter().any(|it| matches!(it, Some(syn::Lit::Float(_))))
                && syntax::comparison(op).is_none()
            {
                self.cost.may_overflow = true;
                self.spend(if syntax::divides(op) && literals[1].is_none() { RISKY } else { 0 });
            }
            return Lowered::new(quote!(#left #op #right), Kind::Uniform, span);
        }
        self.spend(if syntax::divides(op) { 4 } else { 1 });
        let (level, divisor) = (self.level(span), self.temporary(span));
        let tokens = if let Some(name) = syntax::comparison(op) {
            let name = Ident::new(name, span);
            let [left, right] = [left, right].map(|side| match (side.form, &side.kind) {
                (Form::None, _) | (_, Kind::Found) => self.lanes(&side),
                _ => side.tokens,
            });
            quote_spanned!(span=> __flow::#name::<#level, _>(#left, #right))
        } else if let Some(check) = self.divisor_check(op, &right, &divisor) {
            let dividend = self.temporary(span);
            quote!(({ let (#dividend, #divisor) = (#left, #right); #check #dividend #op #divisor }))
        } else if matches!(op, BinOp::Shl(_) | BinOp::Shr(_)) {
            let left = self.lanes(&left);
            quote!(#left #op #right)
        } else {
            quote!(#left #op #right)
        };
        Lowered::new(tokens, Kind::Lanes, span)
    }

    /// A statement that panics if `name`, which holds `value`, is an integer 0 that `op` would divide by.
    pub(super) fn divisor_check(
        &self,
        op: &BinOp,
        value: &Lowered,
        name: &Ident,
    ) -> Option<Tokens> {
        let is_literal = syn::parse2::<syn::Lit>(value.tokens.clone()).is_ok();
        (syntax::divides(op) && !is_literal).then(|| self.zero_check(name, op.span())).flatten()
    }

    /// A helper that is generic in the level may be called on padding, so it keeps the lanes' own division.
    pub(super) fn zero_check(&self, name: &Ident, span: Span) -> Option<Tokens> {
        let (running, level) = (self.running(), self.level(span));
        (self.dialect != Dialect::Lanes)
            .then(|| quote_spanned!(span=> #name.__divisor::<#level>().__check(#running);))
    }

    pub(super) fn cast(&mut self, value: Lowered, ty: &Type) -> Lowered {
        let (level, span) = (self.level(value.span), value.span);
        if !value.varies() {
            return Lowered::new(quote_spanned!(span=> #value as #ty), Kind::Uniform, span);
        }
        self.spend(2);
        Lowered::new(quote_spanned!(span=> __flow::cast::<#level, #ty>(#value)), Kind::Lanes, span)
    }

    fn struct_literal(
        &mut self,
        ExprStruct { path, fields, rest, brace_token, .. }: &ExprStruct,
    ) -> Lowered {
        let span = brace_token.span.join();
        let values = self.exprs(fields.iter().map(|field| &field.expr));
        let mut base = rest.as_ref().map(|rest| self.expr(rest));
        let members = fields.iter().map(|field| &field.member);
        let varies = values.iter().chain(&base).any(Lowered::varies);
        if !varies || self.is_lanes_type(path) {
            let (kind, base) = (Kind::of(varies || self.mentions_level(path)), base.into_iter());
            return Lowered::new(
                quote_spanned!(span=> #path { #(#members: #values,)* #(..#base)* }),
                kind,
                span,
            );
        }
        if rest.as_deref().is_some_and(syntax::is_default) {
            base = Some(Lowered::new(
                quote_spanned!(span=> <#path as ::core::default::Default>::default()),
                Kind::Uniform,
                span,
            ));
        }
        let (path, values, base) = (
            self.lanes_path(path),
            values.iter().map(|it| self.lanes(it)),
            base.iter().map(|it| self.lanes(it)),
        );
        Lowered::new(
            quote_spanned!(span=> #path { #(#members: #values,)* #(..#base)* }),
            Kind::Lanes,
            span,
        )
    }

    pub(super) fn mentions_level(&self, path: &impl ToTokens) -> bool {
        self.dialect != Dialect::Effect
            && names::mentions_level(path.to_token_stream(), &self.level)
    }

    /// Whether a type that is given lanes already is the type of those lanes.
    pub(super) fn is_lanes_type(&self, path: &impl ToTokens) -> bool {
        self.dialect == Dialect::Lanes || self.mentions_level(path)
    }
}
