//! The methods and macros of `std` that hide a branch. On lanes they are written out.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, ExprTry, Macro, Pat, RangeLimits, Token, parse_quote_spanned};

use super::regions::RISKY;
use super::{Dialect, Kind, Lowered, Lowering, names, refuse, syntax};

/// The body of a closure, to be written in place of a call. A `return` in it leaves only that body.
fn inlined(syn::ExprClosure { body, inputs_begin, .. }: &syn::ExprClosure) -> Expr {
    match syntax::may_return(body.to_token_stream()) {
        true => parse_quote_spanned!(inputs_begin.span=> (|| #body)()),
        false => (**body).clone(),
    }
}

/// The pattern and the body of a closure of one parameter. Any other function is called on `name`.
fn unary(function: &Expr, name: &syn::Ident) -> (Pat, Expr) {
    match function {
        Expr::Closure(closure) if closure.inputs.len() == 1 => match &closure.inputs[0] {
            Pat::Type(typed) => ((*typed.pat).clone(), inlined(closure)),
            pattern => (pattern.clone(), inlined(closure)),
        },
        _ => (
            Pat::Ident(syn::PatIdent {
                attrs: Vec::new(),
                by_ref: None,
                mutability: None,
                ident: name.clone(),
                subpat: None,
            }),
            parse_quote_spanned!(function.span()=> #function(#name)),
        ),
    }
}

/// The body of a closure of no parameters, or a call.
fn nullary(function: &Expr) -> Expr {
    match function {
        Expr::Closure(closure) => inlined(closure),
        _ => parse_quote_spanned!(function.span()=> #function()),
    }
}

impl Lowering {
    /// The methods that are known by their names alone.
    pub(super) fn desugared_method(&mut self, call: &ExprMethodCall) -> Option<Lowered> {
        let (receiver, span, name) = (&call.receiver, call.method.span(), call.method.to_string());
        if !names::hides_branch(&name) || !self.mentions_lanes(call.to_token_stream()) {
            return None;
        }
        let ([first, second], arguments) =
            ([(); 2].map(|()| self.temporary(span)), Vec::from_iter(&call.args));
        let of = |function: &Expr| unary(function, &first);
        let plain: Expr = match (&*name, &arguments[..]) {
            ("contains", [Expr::Reference(syn::ExprReference { expr: value, .. })]) => {
                let Expr::Range(syn::ExprRange { start, limits, end, .. }) = syntax::bare(receiver)
                else {
                    return None;
                };
                let (start, end) = (start.iter(), end.iter());
                let below =
                    if matches!(limits, RangeLimits::Closed(_)) { quote!(<=) } else { quote!(<) };
                parse_quote_spanned!(span=> { let #first = #value; true #(& ((#start) <= #first))* #(& (#first #below (#end)))* })
            }
            ("any" | "all", [test @ Expr::Closure(_)]) => {
                let ((pattern, test), found) = (of(test), name == "any");
                let (label, test) = (
                    syn::Lifetime::new(&format!("'{second}"), span),
                    if found { quote!((#test)) } else { quote!(!(#test)) },
                );
                parse_quote_spanned!(span=> #label: { for #pattern in #receiver { if #test { break #label #found; } } !#found })
            }
            ("fold", [start, Expr::Path(function)]) if self.named(arguments[1]).is_none() => {
                parse_quote_spanned!(span=> #receiver.fold(#start, |#first, #second| #function(#first, #second)))
            }
            ("try_normalize", []) => parse_quote_spanned!(span=> {
                let #second = (#receiver).clone();
                let #first = #second.length_recip();
                if #first.is_finite() && #first > 0.0 { Some(#second * #first) } else { None }
            }),
            ("then_some", [value]) => {
                parse_quote_spanned!(span=> { let #first = (#receiver, #value); if #first.0 { Some(#first.1) } else { None } })
            }
            ("then", [value]) => {
                let value = nullary(value);
                parse_quote_spanned!(span=> if (#receiver) { Some(#value) } else { None })
            }
            ("unwrap_or_else", [default]) => {
                let default = nullary(default);
                parse_quote_spanned!(span=> match #receiver { Some(#first) => #first, None => #default })
            }
            // The default is evaluated for every entity.
            ("map_or", [default, function]) if syntax::may_act(default) => {
                parse_quote_spanned!(span=> { let #first = #receiver; let #second = #default; #first.map_or(#second, #function) })
            }
            (_, [defaults @ .., function]) => {
                let (pattern, value) = of(function);
                let default = match (&*name, defaults) {
                    ("map_or", [default]) => quote!(#default),
                    ("is_some_and" | "is_ok_and", []) => quote!(false),
                    ("is_none_or", []) => quote!(true),
                    ("and_then", []) => quote_spanned!(span=> None),
                    _ => return None,
                };
                let present = if name == "is_ok_and" {
                    quote_spanned!(span=> Ok)
                } else {
                    quote_spanned!(span=> Some)
                };
                parse_quote_spanned!(span=> match #receiver { #present(#pattern) => #value, _ => #default })
            }
            _ => return None,
        };
        Some(self.expr(&plain))
    }

    /// The methods of an option whose names others have too.
    pub(super) fn optional_method(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Lowered,
    ) -> Option<Lowered> {
        let (span, name, method) = (call.method.span(), call.method.to_string(), &call.method);
        let is_known = matches!(receiver.kind, Kind::Found | Kind::Optional);
        let is_search =
            matches!(syntax::bare(&call.receiver), Expr::MethodCall(it) if self.is_nearest(it));
        let lanes = self.lanes(receiver);
        match (&*name, &Vec::from_iter(&call.args)[..]) {
            ("ok" | "as_ref" | "as_mut" | "as_deref" | "as_deref_mut", []) if is_known => {
                Some(receiver.clone())
            }
            ("is_ok" | "is_some", []) if is_known => {
                Some(Lowered::new(quote_spanned!(span=> #lanes.is_some()), Kind::Lanes, span))
            }
            ("is_err" | "is_none", []) if is_known => {
                Some(Lowered::new(quote_spanned!(span=> #lanes.is_none()), Kind::Lanes, span))
            }
            ("copied" | "cloned", []) if is_known => {
                Some(Lowered::new(quote_spanned!(span=> #lanes.copied()), Kind::Lanes, span))
            }
            ("unwrap_or", [default]) if is_known || receiver.kind == Kind::Lanes => {
                // In plain code, the default for a borrowed component is borrowed too.
                let (default, and) = match default {
                    Expr::Reference(reference) => (&*reference.expr, Some(reference.and_token)),
                    other => (*other, None),
                };
                let (default, running) = (self.expr(default), self.running());
                let default = self.lanes(&default);
                Some(Lowered::new(
                    quote_spanned!(span=> (#and #lanes.#method(#default).__finish(#running))),
                    Kind::Lanes,
                    span,
                ))
            }
            ("filter", [test @ Expr::Closure(_)]) if is_known || receiver.kind == Kind::Lanes => {
                let name = self.temporary(span);
                let ((pattern, test), receiver) = (unary(test, &name), &call.receiver);
                Some(self.expr(&parse_quote_spanned!(span=> match #receiver {
                    Some(#name) if { let #pattern = &#name; #test } => Some(#name),
                    _ => None,
                })))
            }
            ("map", [function]) if is_known || is_search => {
                let name = self.temporary(span);
                let ((pattern, value), receiver) = (unary(function, &name), &call.receiver);
                Some(self.expr(&parse_quote_spanned!(span=> match #receiver { Some(#pattern) => Some(#value), None => None })))
            }
            ("unwrap", []) | ("expect", [_]) if is_known || receiver.kind == Kind::Lanes => {
                let message = call.args.first().map_or(
                    quote!("called `unwrap` on an entity that has no value"),
                    ToTokens::to_token_stream,
                );
                let (option, running, and) =
                    (self.temporary(span), self.running(), is_known.then(|| quote!(&)));
                self.spend(2);
                let tokens = quote_spanned!(span=> (#and {
                    let #option = #lanes.copied();
                    ::core::assert!(!__flow::any(#option.is_none() & #running), "{}", #message);
                    #option.value
                }));
                Some(Lowered::new(tokens, Kind::Lanes, span))
            }
            _ => None,
        }
    }

    pub(super) fn question_mark(
        &mut self,
        ExprTry { expr, question_token, .. }: &ExprTry,
    ) -> Lowered {
        let span = question_token.span;
        if self.dialect == Dialect::Plain
            || self.mentions_lanes(expr.to_token_stream())
            || !self.region().is_whole
        {
            let name = self.temporary(span);
            return self.expr(&parse_quote_spanned!(span=> match #expr { Some(#name) => #name, None => return None }));
        }
        let value = self.expr(expr);
        Lowered::new(quote!(#value #question_token), value.kind, span)
    }

    pub(super) fn macro_call(&mut self, call: &Macro) -> Lowered {
        let (name, span) = (names::last(&call.path), call.path.span());
        let has_lanes = self.mentions_lanes(call.tokens.clone());
        self.spend(if name == "matches" || name == "cfg" { 0 } else { RISKY });
        let may_write = has_lanes && name != "vec"
            || self.macros.contains(&name)
            || !names::is_known_macro(&name)
                && self
                    .mentioned(call.tokens.clone())
                    .iter()
                    .any(|it| it.can_change() && it.home < self.regions.len());
        let written_out = match &*name {
            "panic" | "unreachable" | "todo" | "unimplemented" => return self.panic(call),
            "print" | "println" | "eprint" | "eprintln" if self.dialect != Dialect::Effect => {
                return self.for_each_lane(call);
            }
            "matches" if has_lanes => {
                call.parse_body_with(|input: ParseStream<'_>| matches(input, span))
            }
            _ if name.trim_start_matches("debug_").starts_with("assert") && has_lanes => {
                assertion(call, &name, span)
            }
            _ if may_write && !self.region().is_whole => {
                return refuse(
                    span,
                    "under a branch, a kernel can't see what this macro does; write it out, or make it a `#[helper]`",
                );
            }
            _ => {
                self.has_closures = true;
                self.write_mentioned(call.tokens.clone());
                let kind = Kind::of(has_lanes || self.mentions_level(&call.tokens));
                return Lowered::new(
                    call.to_token_stream(),
                    if name == "vec" && has_lanes { kind.holder() } else { kind },
                    span,
                );
            }
        };
        written_out.map_or_else(
            |error| refuse(error.span(), &error.to_string()),
            |plain| self.expr(&plain),
        )
    }
}

fn matches(input: ParseStream<'_>, span: Span) -> syn::Result<Expr> {
    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse::<Expr>())
        .transpose()?
        .into_iter();
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote_spanned!(span=> match #value { #pattern #(if #guard)* => true, _ => false }))
}

fn assertion(call: &Macro, name: &str, span: Span) -> syn::Result<Expr> {
    let arguments =
        Vec::from_iter(call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?);
    let (test, message) = match (name.rsplit('_').next(), &arguments[..]) {
        (Some("eq"), [left, right, rest @ ..]) => (quote!((#left) == (#right)), rest),
        (Some("ne"), [left, right, rest @ ..]) => (quote!((#left) != (#right)), rest),
        (_, [test, rest @ ..]) => (quote!(#test), rest),
        _ => return Err(syn::Error::new(span, "this has nothing to assert")),
    };
    let text = format!("assertion failed: {test}");
    let message = if message.is_empty() { quote!("{}", #text) } else { quote!(#(#message),*) };
    let debug = name.starts_with("debug_").then(|| quote!(::core::cfg!(debug_assertions) &&));
    Ok(parse_quote_spanned!(span=> if #debug !(#test) { ::core::panic!(#message) }))
}
