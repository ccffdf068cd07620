//! Statements that run as plain code, once for each running lane: commands, events and other side effects.
//!
//! Each is put in a log with a copy of the variables that it names. At the end of the block the log is played
//! one lane after another, so the order is that of a plain loop, however the statements were reached.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Span, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Ident, Macro, Pat, Stmt};

use super::patterns::bindings;
use super::regions::RISKY;
use super::scope::{Key, Variable, words};
use super::{Dialect, Form, Kind, Lowered, Lowering, names, refuse, syntax};

/// The part of an expression that every lane evaluates.
fn head(expr: &Expr) -> Option<&Expr> {
    match syntax::bare(expr) {
        Expr::If(branch) => Some(&branch.cond),
        Expr::Match(branch) => Some(&branch.expr),
        Expr::While(repeated) => Some(&repeated.cond),
        Expr::ForLoop(repeated) => Some(&repeated.expr),
        Expr::Block(_) | Expr::Loop(_) | Expr::Unsafe(_) => None,
        other => Some(other),
    }
}

/// Some tokens, without the blocks of the branches among them. Those have statements of their own.
fn without_arms(tokens: Tokens) -> Tokens {
    let mut is_branch = false;
    let kept = tokens.into_iter().flat_map(|tree| match tree {
        TokenTree::Group(group) if is_branch && group.delimiter() == Delimiter::Brace => {
            Tokens::new()
        }
        TokenTree::Group(group) => {
            let inside = without_arms(group.stream());
            quote!((#inside))
        }
        other => {
            is_branch |=
                matches!(&other, TokenTree::Ident(word) if word == "if" || word == "match");
            other.into()
        }
    });
    kept.collect()
}

fn log() -> Ident {
    Ident::new("__log", Span::mixed_site())
}

impl Lowering {
    fn names_target(&self, expr: &Expr) -> bool {
        let variables = head(expr).map(|head| self.mentioned(without_arms(head.to_token_stream())));
        variables.into_iter().flatten().any(|variable| matches!(variable.kind, Kind::Target(_)))
    }

    /// Whether a statement can only be there to change something that all entities share.
    fn has_side_effect(&self, expr: &Expr, has_semicolon: bool) -> bool {
        let is_shared = |place: &Expr| {
            self.root(place).is_none_or(|it| it.kind == Kind::Uniform && !it.can_change())
        };
        let lends = |argument: &Expr| match (syntax::bare(argument), self.root(argument)) {
            (Expr::Reference(reference), Some(variable)) => {
                reference.mutability.is_some()
                    && (variable.kind != Kind::Uniform || variable.can_change())
            }
            (_, Some(variable)) => {
                matches!(variable.kind, Kind::Handle(_)) || !variable.aliases.is_empty()
            }
            _ => false,
        };
        match syntax::bare(expr) {
            Expr::MethodCall(call)
                if has_semicolon || names::only_writes(&call.method.to_string()) =>
            {
                // Anything else may be a helper that writes its argument.
                let is_known = names::is_plain_mutator(&call.method.to_string())
                    || matches!(*call.receiver, Expr::MethodCall(_))
                    || !self.mentions_lanes(call.to_token_stream());
                // That is a loop, and its statements are looked at one by one.
                let is_loop = call.method == "for_each"
                    && self
                        .mentioned(call.to_token_stream())
                        .iter()
                        .any(|it| it.kind != Kind::Uniform || it.can_change());
                is_known
                    && !is_loop
                    && is_shared(&call.receiver)
                    && !call.args.iter().any(lends)
                    && !self.mentions_level(call)
            }
            Expr::Call(call) if has_semicolon => {
                !self.mentions_lanes(call.to_token_stream())
                    && !call.args.iter().any(lends)
                    && !self.mentions_level(call)
                    && self.named(&call.func).is_none_or(|it| it.closure.is_none())
            }
            Expr::Assign(assign) => self.is_shared(&assign.left),
            Expr::Binary(binary) if syntax::assigns(&binary.op) => self.is_shared(&binary.left),
            Expr::Macro(call) if has_semicolon => self.is_effect_macro(&call.mac),
            _ => false,
        }
    }

    /// Whether a place, or a chain of methods, starts from something that all entities share.
    fn is_shared(&self, place: &Expr) -> bool {
        self.root(place)
            .map_or(syntax::is_global(place), |it| it.kind == Kind::Uniform && !it.can_change())
    }

    /// Whether a macro that is a statement can only be there for its side effect, as one that logs is.
    fn is_effect_macro(&self, call: &Macro) -> bool {
        let name = names::last(&call.path);
        !self.region().is_whole
            && !names::is_known_macro(&name)
            && !self.macros.contains(&name)
            && self
                .mentioned(call.tokens.clone())
                .iter()
                .all(|it| it.kind == Kind::Uniform && !it.can_change())
    }

    /// Whether a `let` changes something that all entities share, or takes a guard to do so.
    fn takes_turn(&self, pattern: &Pat, value: &Expr) -> bool {
        let is_mutable = bindings(pattern).iter().any(|it| it.mutability.is_some());
        self.is_shared(value)
            && syntax::calls(value, |name| {
                name.starts_with("fetch_") && names::is_plain_mutator(name)
                    || is_mutable && names::locks(name)
            })
    }

    /// Takes the first statement if it is an effect, with those after it that use what it gives.
    pub(super) fn effect_in(&mut self, rest: &mut &[Stmt]) -> Option<Lowered> {
        let first = rest.first().filter(|_| self.dialect != Dialect::Effect)?;
        let is_effect = match first {
            Stmt::Local(local) => local.init.as_ref().is_some_and(|init| {
                self.names_target(&init.expr) || self.takes_turn(&local.pat, &init.expr)
            }),
            Stmt::Expr(expr, semicolon) => {
                self.names_target(expr) || self.has_side_effect(expr, semicolon.is_some())
            }
            Stmt::Macro(call) => {
                self.mentioned(call.mac.tokens.clone())
                    .iter()
                    .any(|it| matches!(it.kind, Kind::Target(_)))
                    || call.semi_token.is_some() && self.is_effect_macro(&call.mac)
            }
            Stmt::Item(_) => false,
        };
        if !is_effect || (self.dialect == Dialect::Lanes && self.region().is_whole) {
            return None;
        }
        let (mut count, mut results) = (1, HashSet::new());
        for index in 0..rest.len() {
            if index >= count
                && words(rest[index].to_token_stream()).iter().any(|word| results.contains(&word.0))
            {
                count = index + 1;
            }
            let patterns = rest[..count]
                .iter()
                .filter_map(|it| if let Stmt::Local(local) = it { Some(&local.pat) } else { None });
            results.extend(patterns.flat_map(bindings).map(|binding| binding.ident.to_string()));
        }
        let (span, statements) = (first.span(), rest.split_off(..count).expect("it is inside"));
        if self.dialect != Dialect::Kernel {
            return Some(refuse(
                span,
                "a helper can't have a side effect, whose order would depend on the number of lanes; return a value, and act on it in the kernel",
            ));
        }

        let [lane, targets] = [(); 2].map(|()| self.temporary(span));
        let mut plain = Lowering::new(Dialect::Effect, &self.level, HashSet::new());
        let own = self.mentioned(quote!(#(#statements)*)).into_iter();
        plain.copies = own
            .filter(|it| it.kind == Kind::Lanes || it.can_change() && it.kind == Kind::Uniform)
            .map(|it| it.name)
            .collect();
        let body = plain.body(Key::new("effect", span), quote!(()), true, span, |plain| {
            plain.statements(statements, span)
        });
        let (copies, mut variables) = self.captured(quote!(#(#statements)*), &lane);
        let all =
            Vec::from_iter(self.variables.iter().filter(|it| matches!(it.kind, Kind::Target(_))));
        for Variable { name, kind, .. } in self.mentioned(quote!(#(#statements)*)) {
            if let Kind::Target(references) = kind {
                let index = syn::Index::from(
                    all.iter().position(|it| it.name == name).expect("it is a target"),
                );
                let stars = vec![quote!(*); references];
                variables.extend(quote!(#[allow(unused_variables)] let mut #name = &mut #(#stars)* *#targets.#index;));
            }
        }
        // The closure takes lanes apart, so it needs the instructions of the level.
        (self.has_effects, self.has_closures) = (true, true);
        self.spend(RISKY);
        let (log, running) = (log(), self.running());
        let tokens = quote_spanned!(span=> ({
            #copies
            #log.push(__flow::bits(#running), move |#lane, #targets| { #variables let _ = #body; });
        }));
        Some(Lowered::unit(tokens, span))
    }

    /// The statements that copy the lanes that some tokens name, and those that give each name one `lane` of its copy.
    fn captured(&mut self, tokens: Tokens, lane: &Ident) -> (Tokens, Tokens) {
        let (mut copies, mut variables) = (Tokens::new(), Tokens::new());
        for Variable { name, kind, is_mutable, .. } in self.mentioned(tokens) {
            let (span, copy, marker) =
                (name.span(), self.temporary(name.span()), self.marker(name.span()));
            match kind {
                // A write to the copy would be lost, so it must not compile.
                Kind::Uniform if is_mutable => {
                    copies.extend(quote_spanned!(span=> #[allow(unused_variables)] let #name = #name.clone();));
                    continue;
                }
                Kind::Uniform | Kind::Target(_) => continue,
                Kind::Handle(_) => copies.extend(refuse(span, "this works only on lanes, and this statement runs as plain code; use it in a `let` before the statement").tokens.into_iter().chain(quote!(;))),
                Kind::Found => copies.extend(quote_spanned!(span=> let #copy = __flow::Capture(&__flow::found(#name), #marker).__copy();)),
                _ => copies.extend(quote_spanned!(span=> let #copy = __flow::Capture(&#name, #marker).__copy();)),
            }
            if !matches!(kind, Kind::Handle(_)) {
                variables.extend(quote_spanned!(span=> let #copy = #copy.lane(#lane); #[allow(unused_variables)] let #name = #copy.variable();));
            }
        }
        (copies, variables)
    }

    /// Wraps a kernel's body in the log of its effects on these targets, if it has any.
    pub(super) fn with_log(&mut self, body: Tokens, targets: &[Ident]) -> Tokens {
        if !self.has_effects {
            return body;
        }
        let (log, ecs) = (log(), crate::paths::ecs());
        let (arena, owned) = (
            Ident::new("__arena", Span::mixed_site()),
            targets.iter().map(|name| quote!(#name.__target())),
        );
        quote! {
            #(let mut #targets = #owned;)*
            let #arena = #ecs::__private::Arena::default();
            let mut #log = #ecs::__private::Log::new(&#arena, (#(&mut #targets,)*));
            #body;
            #log.play();
        }
    }

    /// A panic, with the values of the first running lane.
    pub(super) fn panic(&mut self, call: &Macro) -> Lowered {
        let span = call.path.span();
        let (lane, running) = (self.temporary(span), self.running());
        let (copies, variables) = self.captured(call.tokens.clone(), &lane);
        let lane =
            (!variables.is_empty()).then(|| quote!(let #lane = __flow::first_running(#running);));
        Lowered {
            form: Form::Diverges,
            ..Lowered::unit(quote!(({ #copies #lane #variables #call })), span)
        }
    }

    /// Prints at once, for each running lane.
    pub(super) fn for_each_lane(&mut self, call: &Macro) -> Lowered {
        self.prints = true;
        let span = call.path.span();
        let (lane, running) = (self.temporary(span), self.running());
        let (copies, variables) = self.captured(call.tokens.clone(), &lane);
        Lowered::unit(
            quote!(({ #copies for #lane in __flow::each_running(#running) { #variables #call; } })),
            span,
        )
    }
}
