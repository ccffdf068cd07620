//! Closures. One that has a name may be called under another mask, so it takes the mask as an argument.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{ExprCall, ExprClosure, Pat, PatIdent, ReturnType, Stmt};

use super::regions::RISKY;
use super::scope::{Key, Variable};
use super::{Dialect, Kind, Lowered, Lowering};

impl Lowering {
    /// A closure where it is written. Its parameters have these kinds, and then the last of them.
    pub(super) fn closure(&mut self, closure: &ExprClosure, kinds: &[Kind]) -> Lowered {
        let kinds = Vec::from_iter(
            (0..closure.inputs.len())
                .map(|index| kinds.get(index).or(kinds.last()).cloned().unwrap_or(Kind::Lanes)),
        );
        let varies = self.mentions_lanes(closure.to_token_stream())
            || kinds.iter().any(|kind| *kind != Kind::Uniform);
        let (tokens, result) = self.closure_with(closure, &kinds, None);
        let kind = if varies || result != Kind::Uniform { result.holder() } else { Kind::Uniform };
        Lowered::new(tokens, kind, closure.inputs_begin.span)
    }

    pub(super) fn closure_with(
        &mut self,
        closure: &ExprClosure,
        kinds: &[Kind],
        mask: Option<&syn::Ident>,
    ) -> (Tokens, Kind) {
        let ExprClosure { attrs, capture, inputs, output, body, inputs_begin, .. } = closure;
        let (span, level) = (inputs_begin.span, self.level.clone());
        let is_whole = mask.is_none() && self.region().is_whole || self.dialect == Dialect::Effect;
        let is_plain = !self.mentions_lanes(closure.to_token_stream())
            && kinds.iter().all(|kind| *kind == Kind::Uniform);
        let start = match mask {
            Some(mask) => quote!(#mask),
            None if is_whole || is_plain => quote!(__flow::all::<#level>()),
            None => self.region().mask.to_token_stream(),
        };
        let (mut parameters, mut widenings, mut result_type) = (Vec::new(), Tokens::new(), None);
        let narrowings = self.narrowings;
        self.has_closures = true;
        let body = self.scoped(|this| {
            this.body(Key::new("closure", span), start, is_whole, span, |this| {
                for (input, kind) in inputs.iter().zip(kinds) {
                    let mut value = Lowered::new(Tokens::new(), kind.clone(), span);
                    let (pattern, ty) = match input {
                        Pat::Type(typed) => (&*typed.pat, Some(this.typed(&typed.ty, &mut value))),
                        other => (other, None),
                    };
                    let (lanes, ty) = (this.lanes_pattern(pattern, &value.kind), ty.into_iter());
                    parameters.push(quote!(#lanes #(: #ty)*));
                    widenings.extend(this.declare_all(pattern, &value.kind, &[]));
                }
                let mut body = this.statements(&[Stmt::Expr((**body).clone(), None)], body.span());
                if let ReturnType::Type(_, ty) = output {
                    result_type = Some(this.typed(ty, &mut body));
                }
                body
            })
        });
        self.narrowings = narrowings;
        let (mask, result_type) = (mask.into_iter(), result_type.into_iter());
        let tokens = quote!(#(#attrs)* #capture |#(#mask: __flow::Mask<#level>,)* #(#parameters),*| #(-> #result_type)* { #widenings #body });
        (tokens, body.kind)
    }

    /// A closure without parameters that is called where it is written.
    pub(super) fn called_at_once(
        &mut self,
        ExprClosure { body, inputs_begin, .. }: &ExprClosure,
    ) -> Lowered {
        let (span, mask, narrowings) =
            (inputs_begin.span, self.region().mask.to_token_stream(), self.narrowings);
        let value = self.scoped(|this| {
            this.body(Key::new("closure", span), mask, false, span, |this| {
                this.statements(&[Stmt::Expr((**body).clone(), None)], body.span())
            })
        });
        self.narrowings = narrowings;
        Lowered { tokens: quote!((#value)), ..value }
    }

    /// `let name = |…| …;`. A parameter is lanes if any call gives it lanes.
    pub(super) fn named_closure(&mut self, binding: &PatIdent, closure: &ExprClosure) -> Tokens {
        let key = Key::new(&binding.ident.to_string(), binding.ident.span());
        let kinds = Vec::from_iter(
            (0..closure.inputs.len()).map(|index| Kind::of(self.facts.contains(&key.part(index)))),
        );
        let has_lanes = kinds.contains(&Kind::Lanes)
            || self.mentions_lanes(closure.to_token_stream())
            || self.mentions_level(closure);
        let mask = self.temporary(binding.ident.span());

        let (tokens, result) = self.closure_with(closure, &kinds, has_lanes.then_some(&mask));

        self.declare(
            &binding.ident,
            false,
            if has_lanes { result.clone().holder() } else { Kind::Uniform },
            &[],
        );
        self.variables.last_mut().expect("it was declared").closure = Some((kinds.len(), result));
        quote!(let #binding = #tokens;)
    }

    pub(super) fn closure_call(
        &mut self,
        closure: &Variable,
        result: Kind,
        call: &ExprCall,
    ) -> Lowered {
        let (function, borrowed, mut arguments) = (&call.func, self.borrowed.len(), Vec::new());
        for (index, argument) in self.exprs(&call.args).iter().enumerate() {
            let key = closure.key.part(index);
            if argument.varies() {
                self.facts.insert(key.clone());
            }
            arguments.push(if self.facts.contains(&key) {
                self.lanes(argument)
            } else {
                argument.tokens.clone()
            });
        }
        self.called(borrowed, closure.kind != Kind::Uniform);
        self.spend(RISKY);
        let mask = (closure.kind != Kind::Uniform).then_some(&self.region().mask).into_iter();
        Lowered::new(quote!(#function(#(#mask,)* #(#arguments),*)), result, function.span())
    }

    /// A named closure that is passed on. If it takes the mask, its parameters are taken for lanes.
    pub(super) fn closure_value(
        &mut self,
        closure: &Variable,
        count: usize,
        result: Kind,
        span: Span,
    ) -> Lowered {
        let name = &closure.name;
        if closure.kind == Kind::Uniform {
            return Lowered::new(quote!(#name), Kind::Uniform, span);
        }
        let arguments = Vec::from_iter((0..count).map(|_| self.temporary(span)));
        let mask = &self.region().mask;
        Lowered::new(
            quote!((|#(#arguments),*| #name(#mask, #(#arguments),*))),
            result.holder(),
            span,
        )
    }
}
