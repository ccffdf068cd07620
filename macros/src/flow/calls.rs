//! Calls of functions and of the constructors of tuple structs.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, Path, PathArguments, parse_quote_spanned};

use super::regions::RISKY;
use super::{Dialect, Form, Kind, Lowered, Lowering, names, refuse, syntax};

impl Lowering {
    /// The arguments of a call. A closure among them gets parameters of these kinds.
    pub(super) fn arguments<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a Expr>,
        kinds: &[Kind],
    ) -> Vec<Lowered> {
        let mut argument = |argument: &Expr| match argument {
            Expr::Closure(closure) => self.closure(closure, kinds),
            _ => self.expr(argument),
        };
        arguments.into_iter().map(&mut argument).collect()
    }

    /// A call is given the running lanes before its arguments. So if lanes may leave in those, this moves them into
    /// the `let`s that it returns.
    pub(super) fn hoist<'a>(&mut self, arguments: impl Iterator<Item = &'a mut Expr>) -> Tokens {
        let mut lets = Tokens::new();
        for argument in arguments {
            let is_copied = syntax::is_place(argument)
                && self.named(argument).is_none_or(|it| it.is_mutable && it.closure.is_none());
            if is_copied || syntax::may_act(argument) && !matches!(argument, Expr::Closure(_)) {
                let name = self.temporary(argument.span());
                lets.extend(quote!(let #name = #argument;));
                *argument = syn::parse_quote!(#name);
            }
        }
        lets
    }

    /// Ends a call, which may write what its arguments have borrowed since `borrowed`.
    pub(super) fn called(&mut self, borrowed: usize, varies: bool) {
        if varies {
            self.facts.extend(self.borrowed.split_off(borrowed.min(self.borrowed.len())));
        }
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> Lowered {
        let span = call.func.span();
        if self.dialect != Dialect::Effect && call.args.iter().any(syntax::may_leave) {
            let mut call = call.clone();
            let lets = self.hoist(call.args.iter_mut());
            return self.expr(&parse_quote_spanned!(span=> { #lets #call }));
        }
        if let Some(variable) = self.named(&call.func).cloned()
            && let Some((_, result)) = &variable.closure
        {
            return self.closure_call(&variable, result.clone(), call);
        } else if let Expr::Closure(closure) = syntax::bare(&call.func)
            && closure.inputs.is_empty()
            && self.dialect != Dialect::Effect
            && syntax::may_return(quote!(#closure))
        {
            return self.called_at_once(closure);
        } else if let Some(plain) = self.desugared_call(call) {
            return plain;
        }
        let path = match syntax::bare(&call.func) {
            Expr::Path(path) if self.named(&call.func).is_none() => Some(path),
            _ => None,
        };
        let name = path.map_or(String::new(), |path| names::last(&path.path));
        let (borrowed, has_lanes) = (self.borrowed.len(), self.mentions_lanes(quote!(#call)));
        let kinds = [Kind::of(has_lanes && name != "from_fn")];
        let arguments = self.arguments(&call.args, &kinds);
        let has_level = path.is_some_and(|path| self.mentions_level(path));
        let varies = has_level || arguments.iter().any(Lowered::varies);
        self.called(borrowed, varies);

        let Some(path) = path.filter(|path| path.qself.is_none()).map(|path| &path.path) else {
            let function = self.expr(&call.func);
            let is_lent = |argument: &Expr| match syntax::bare(argument) {
                Expr::Reference(reference) => reference.mutability.is_some(),
                other => self.named(other).is_some_and(|it| it.term.is_some()),
            };
            // A closure has the mask of the place where it was written or renamed.
            let has_other_mask =
                matches!(function.kind, Kind::Holder(_)) && self.root(&call.func).is_some();
            if !self.region().is_whole
                && (has_other_mask || varies && call.args.iter().any(is_lent))
            {
                return refuse(
                    span,
                    "under a branch, this call could write for the entities that didn't take it; call a `#[helper]`, or a closure by the name that its `let` gave it",
                );
            }
            self.spend(RISKY);
            return Lowered::new(
                quote!(#function(#(#arguments),*)),
                Kind::of(varies || function.varies()),
                span,
            );
        };
        let owner = names::owner(path);
        let as_it_is =
            Lowered::new(quote_spanned!(span=> #path(#(#arguments),*)), Kind::of(varies), span);
        if !varies {
            self.spend(
                if names::is_capitalised(&name)
                    || (names::is_builtin(&name)
                        && owner.as_ref().is_some_and(names::has_own_maths))
                {
                    0
                } else {
                    RISKY
                },
            );
            return self.uniform_call(as_it_is, path, &arguments);
        }
        self.spend(2);
        let level = self.level(span);
        match &*name {
            "Some"
                if arguments.len() == 1
                    && !matches!(arguments[0].kind, Kind::Holder(_) | Kind::Handle(_)) =>
            {
                let value = self.lanes(&arguments[0]);
                Lowered::new(
                    quote_spanned!(span=> __flow::some::<#level, _>(#value)),
                    Kind::Lanes,
                    span,
                )
            }
            "Some" | "Ok" | "Err" => Lowered { kind: Kind::Lanes.holder(), ..as_it_is },
            _ if names::is_capitalised(&name) && self.is_lanes_type(path) => as_it_is,
            _ if names::is_capitalised(&name) => {
                let (members, values) =
                    ((0..).map(syn::Index::from), arguments.iter().map(|it| self.lanes(it)));
                let path = self.lanes_path(path);
                Lowered::new(
                    quote_spanned!(span=> #path { #(#members: #values),* }),
                    Kind::Lanes,
                    span,
                )
            }
            _ if names::takes_anything(path) => Lowered { form: names::form_of(&name), ..as_it_is },
            _ => match owner {
                Some(owner) => self.associated_call(&owner, path, &arguments, span),
                None => self.helper_call(path, &arguments, span),
            },
        }
    }

    /// A call with only uniform arguments, which takes Harrow's maths in place of the system's.
    fn uniform_call(&self, call: Lowered, path: &Path, arguments: &[Lowered]) -> Lowered {
        let last = path.segments.last().expect("a path has a segment");
        match names::owner(path) {
            Some(owner)
                if names::uses_system_maths(&last.ident.to_string())
                    && names::has_own_maths(&owner) =>
            {
                let lanes = match arguments {
                    [first, rest @ ..] if names::is_primitive(&owner) => {
                        quote!(__flow::widen::<__flow::Scalar, #owner>(#first).#last(#(#rest),*))
                    }
                    _ => quote!(<__flow::Of<#owner, __flow::Scalar>>::#last(#(#arguments),*)),
                };
                Lowered {
                    tokens: quote_spanned!(call.span=> __flow::Lower(#lanes).__lower()),
                    ..call
                }
            }
            _ => Lowered { form: names::form_of(&last.ident.to_string()), ..call },
        }
    }

    fn associated_call(
        &mut self,
        owner: &Path,
        path: &Path,
        arguments: &[Lowered],
        span: Span,
    ) -> Lowered {
        let last = path.segments.last().expect("a path has a segment");
        let (name, generics, level) = (&last.ident, &last.arguments, self.level(span));
        let is_lanes = self.is_lanes_type(owner);
        let tokens = if names::is_builtin(&name.to_string()) {
            let running = self.running();
            let owner = if is_lanes {
                quote!(#owner)
            } else {
                quote_spanned!(span=> <__flow::Of<#owner, #level>>)
            };
            self.spend(names::cost(&name.to_string()));
            quote_spanned!(span=> #owner::#last(#(#arguments),*).__finish(#running))
        } else {
            let (helper, caller) =
                (self.helper_name(name, arguments.len(), false), self.caller(span));
            quote_spanned!(span=> #owner::#helper #generics(#caller, #(#arguments),*))
        };
        Lowered::new(tokens, Kind::Lanes, span)
    }

    /// A helper has a type of its own name, which a `use` brings along, and which has its lanes.
    fn helper_call(&mut self, path: &Path, arguments: &[Lowered], span: Span) -> Lowered {
        let (mut name, caller, level) = (path.clone(), self.caller(span), self.level(span));
        let last = name.segments.last_mut().expect("a path has a segment");
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
        self.spend(RISKY);
        self.calls_helpers = true;
        let function = quote_spanned!(span=> {
            use __flow::unknown::*;
            use #name as __callee;
            __callee::<#level>::check();
            __callee::in_lanes #generics
        });
        let arguments = arguments.iter().map(|it| {
            if it.form == Form::None && self.dialect == Dialect::Plain {
                self.lanes(it)
            } else {
                it.tokens.clone()
            }
        });
        Lowered::new(
            quote_spanned!(span=> (#function)(#caller, #(#arguments),*)),
            Kind::Lanes,
            span,
        )
    }

    /// The functions of `std` and glam that stand for other syntax, if they are given lanes.
    fn desugared_call(&mut self, call: &ExprCall) -> Option<Lowered> {
        let Expr::Path(syn::ExprPath { path, qself: None, .. }) = syntax::bare(&call.func) else {
            return None;
        };
        let (span, name) = (path.span(), &path.segments.last()?.ident);
        let module =
            path.segments.iter().nth_back(1).map_or(String::new(), |it| it.ident.to_string());
        let arguments = Vec::from_iter(&call.args);
        let is_memory = module == "mem";
        if is_memory && (!self.region().is_whole || self.mentions_lanes(quote!(#call))) {
            let old = self.temporary(span);
            let place = |argument: &Expr| -> Tokens {
                match syntax::bare(argument) {
                    Expr::Reference(syn::ExprReference { expr, .. }) => quote!(#expr),
                    reference => quote!(*#reference),
                }
            };
            let places = Vec::from_iter(arguments.iter().map(|argument| place(argument)));
            let plain: Option<Expr> = match (&*name.to_string(), &places[..]) {
                ("swap", [a, b]) => Some(parse_quote_spanned!(span=> (#a, #b) = (#b, #a))),
                ("take", [a]) => Some(
                    parse_quote_spanned!(span=> { let #old = #a; #a = Default::default(); #old }),
                ),
                ("replace", [a, _]) => {
                    let value = arguments[1];
                    Some(
                        parse_quote_spanned!(span=> { let #old = (#a, #value); #a = #old.1; #old.0 }),
                    )
                }
                _ => None,
            };
            if let Some(plain) = plain {
                return Some(self.expr(&plain));
            }
        }
        if !self.mentions_lanes(quote!(#call)) {
            return None;
        }
        let owner = names::owner(path);
        let plain: Expr = match (&*name.to_string(), &arguments[..]) {
            ("from", [value]) if owner.as_ref().is_some_and(names::is_primitive) => {
                parse_quote_spanned!(span=> (#value) as #owner)
            }
            ("from_bits", _) => return None,
            ("min" | "max", [a, b]) if module == "cmp" => {
                let pair = self.temporary(span);
                let (less, more) =
                    if name == "min" { (quote!(1), quote!(0)) } else { (quote!(0), quote!(1)) };
                parse_quote_spanned!(span=> { let #pair = (#a, #b); if #pair.1 < #pair.0 { #pair.#less } else { #pair.#more } })
            }
            (method, [first, rest @ ..])
                if names::is_builtin(method)
                    && (module == "math" || owner.as_ref().is_some_and(names::is_primitive))
                    && method != "from" =>
            {
                let is_ours = module != "math" || names::uses_system_maths(method);
                is_ours.then(|| parse_quote_spanned!(span=> (#first).#name(#(#rest),*)))?
            }
            (function, _) => {
                let owner = syn::Ident::new(names::glam_shorthand(function)?, span);
                let glam = path.segments.iter().take(path.segments.len() - 1);
                if module.is_empty() {
                    return Some(refuse(span, &format!("in a kernel, write `{owner}::new`")));
                }
                parse_quote_spanned!(span=> #(#glam::)* #owner::new(#(#arguments),*))
            }
        };
        Some(self.expr(&plain))
    }
}
