//! Turns a body that is written about one entity into one about lanes.
//!
//! The pass carries a mask of the lanes that are running. A branch that lanes decide opens a region with a
//! narrower mask, an assignment there becomes a blend, and an exit takes its lanes out of each mask that it
//! leaves. Code that no lane has touched stays as it is.
//!
//! A macro sees no types, so what differs by lane is worked out from the syntax. A later line can decide that
//! for an earlier one, as `n += 1` under a branch does for `let mut n = 0`. So the pass notes such facts, and
//! runs again until it learns no more.

mod assignments;
mod blocks;
mod branches;
mod calls;
mod closures;
mod effects;
mod expressions;
mod loops;
mod methods;
pub(crate) mod names;
mod neighbours;
mod patterns;
mod places;
mod regions;
mod scope;
mod spans;
mod statements;
mod sugar;
pub(crate) mod syntax;
mod writes;

use std::collections::{BTreeSet, HashSet};

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Ident, Pat};

pub(crate) use neighbours::{later, postponement};
use regions::{Cost, Exit, Region};
pub(crate) use scope::{Handle, Kind};
use scope::{Key, Variable};
pub(crate) use writes::written;

/// What a body belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Kernel,
    /// A helper with a plain signature.
    Plain,
    /// A helper that is generic in the level.
    Lanes,
    /// Statements that run for one entity at a time. Only their maths changes.
    Effect,
}

/// A value that the body starts with.
pub(crate) struct Parameter {
    pub(crate) pattern: Pat,
    pub(crate) value: Tokens,
    pub(crate) kind: Kind,
    /// Whether it is a `&mut`.
    pub(crate) is_lent: bool,
    /// Its place among the terms, if it is a component that is stored only when it has been written.
    pub(crate) term: Option<usize>,
}

/// A lowered body. It needs the mask [`active`] in scope.
#[derive(Default)]
pub(crate) struct Body {
    pub(crate) tokens: Tokens,
    /// Whether it may hold a closure of the user's, which has the target features only of the function that it is
    /// written in.
    pub(crate) has_closures: bool,
    /// Whether it may gather many times for one entity.
    pub(crate) may_diverge: bool,
    /// Whether it spends its time on operations that each wait for the last: in a sine or the like, or in a loop
    /// that lanes leave one by one and that has no gather.
    pub(crate) has_chain: bool,
    /// The members of components that it writes by name. It notes its writes in [`written`].
    pub(crate) members: Vec<String>,
    /// Whether it has effects or prints, so that the order of its entities can be seen.
    pub(crate) is_ordered: bool,
    /// Whether it may leave some lanes to [`later`], which it then needs in scope.
    pub(crate) postpones: bool,
}

/// What an expression is, other than its value.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Value,
    Unit,
    Diverges,
    /// It takes the type that is expected of it, as `x.into()` does.
    Inferred,
    None,
}

#[derive(Clone)]
struct Lowered {
    tokens: Tokens,
    kind: Kind,
    form: Form,
    span: Span,
}

impl Lowered {
    fn new(tokens: Tokens, kind: Kind, span: Span) -> Self {
        Self { tokens, kind, form: Form::Value, span }
    }

    fn unit(tokens: Tokens, span: Span) -> Self {
        Self { tokens, kind: Kind::Uniform, form: Form::Unit, span }
    }

    fn varies(&self) -> bool {
        self.kind != Kind::Uniform
    }

    fn has_value(&self) -> bool {
        !matches!(self.form, Form::Unit | Form::Diverges)
    }
}

impl ToTokens for Lowered {
    fn to_tokens(&self, tokens: &mut Tokens) {
        self.tokens.to_tokens(tokens);
    }
}

/// One run of the pass.
struct Lowering {
    dialect: Dialect,
    level: Ident,
    /// The variables that lanes decide, and the loops and blocks that lanes leave one by one.
    facts: HashSet<Key>,
    variables: Vec<Variable>,
    /// The uniform variables that the current expression has borrowed mutably.
    borrowed: Vec<Key>,
    regions: Vec<Region>,
    exits: Vec<Exit>,
    cost: Cost,
    /// How many exits have narrowed a mask so far.
    narrowings: usize,
    temporaries: usize,
    has_closures: bool,
    has_effects: bool,
    calls_helpers: bool,
    repeats_gathers: bool,
    has_chain: bool,
    postpones: bool,
    members: Vec<String>,
    /// Whether it prints, which has an order too.
    prints: bool,
    /// If the current statement is a loop: how many exits are outside it, and the variables that end with it.
    scratch: Option<(usize, Vec<Key>)>,
    /// The extractors whose pushes must be put in the order of rows.
    repeated: BTreeSet<String>,
    /// The methods that must be helpers.
    helpers: BTreeSet<methods::Unknown>,
    /// Those that are called on what may be a `&mut`, where a hint would hide a helper that takes `&self`.
    unhinted: BTreeSet<String>,
    /// The macros that the body declares, which can reach its variables without naming them.
    macros: Vec<String>,
    /// In an effect: the variables of the kernel, of which it has only copies.
    copies: Vec<Ident>,
}

/// The mask of the lanes that hold entities.
pub(crate) fn active() -> Ident {
    Ident::new("__active", Span::mixed_site())
}

impl Lowering {
    fn new(dialect: Dialect, level: &Ident, facts: HashSet<Key>) -> Self {
        Self {
            dialect,
            level: level.clone(),
            facts,
            variables: Vec::new(),
            borrowed: Vec::new(),
            regions: Vec::new(),
            exits: Vec::new(),
            cost: Cost::default(),
            narrowings: 0,
            temporaries: 0,
            has_closures: false,
            has_effects: false,
            calls_helpers: false,
            repeats_gathers: false,
            has_chain: false,
            postpones: false,
            scratch: None,
            members: Vec::new(),
            prints: false,
            repeated: BTreeSet::new(),
            helpers: BTreeSet::new(),
            unhinted: BTreeSet::new(),
            macros: Vec::new(),
            copies: Vec::new(),
        }
    }

    fn temporary(&mut self, span: Span) -> Ident {
        self.temporaries += 1;
        Ident::new(&format!("__t{}", self.temporaries), span)
    }

    fn level(&self, span: Span) -> Ident {
        let mut level = self.level.clone();
        level.set_span(level.span().located_at(span));
        level
    }

    /// The level as a value, for a method that can't name it.
    fn marker(&self, span: Span) -> Tokens {
        let level = self.level(span);
        quote_spanned!(span=> ::core::marker::PhantomData::<#level>)
    }

    /// The expression as lanes, whatever parts of it are plain.
    fn lanes(&self, value: &Lowered) -> Tokens {
        let (level, span) = (self.level(value.span), value.span);
        match (value.form, &value.kind) {
            (Form::None, _) => quote_spanned!(span=> __flow::none::<#level, _>(#value)),
            (Form::Inferred | Form::Diverges, _) => value.tokens.clone(),
            (_, Kind::Uniform | Kind::Tuple(_)) => {
                quote_spanned!(span=> __flow::widen::<#level, _>(#value))
            }
            (_, Kind::Found) => quote_spanned!(span=> __flow::found(#value)),
            _ => value.tokens.clone(),
        }
    }

    /// The same, also for what only looks like lanes.
    fn surely_lanes(&self, value: &Lowered) -> Tokens {
        match value.kind {
            Kind::Found => self.lanes(value),
            _ => self.lanes(&Lowered { kind: Kind::Uniform, ..value.clone() }),
        }
    }
}

fn refuse(span: Span, message: &str) -> Lowered {
    let error = syn::Error::new(span, message).into_compile_error();
    Lowered { form: Form::Diverges, ..Lowered::new(quote!((#error)), Kind::Uniform, span) }
}

pub(crate) fn lower(
    block: &Block,
    parameters: &[Parameter],
    dialect: Dialect,
    level: &Ident,
    kernels: &Tokens,
) -> Body {
    let (mut facts, mut repeated) = (HashSet::new(), BTreeSet::new());
    loop {
        let known = (facts.len(), repeated.len());
        let mut pass = Lowering { repeated, ..Lowering::new(dialect, level, facts) };
        let tokens = pass.function(block, parameters);
        if (pass.facts.len(), pass.repeated.len()) == known {
            let hints = pass
                .helpers
                .iter()
                .filter(|it| !pass.unhinted.contains(&it.name))
                .enumerate()
                .map(methods::hint);
            let tokens = spans::located(tokens, block.brace_token.span.open());
            let tokens = quote! {
                #[allow(
                    unused_imports, unused_parens, unused_braces, unused_mut, unused_labels, unused_assignments,
                    unreachable_code, non_camel_case_types, non_shorthand_field_patterns, dead_code, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
                )]
                {
                    use #kernels::__private::flow::{self as __flow, methods::*};
                    #(#hints)*
                    #tokens
                }
            };
            return Body {
                tokens,
                is_ordered: pass.has_effects || pass.prints,
                has_closures: pass.has_closures,
                may_diverge: pass.calls_helpers || pass.repeats_gathers,
                has_chain: pass.has_chain && !pass.repeats_gathers,
                members: pass.members,
                postpones: pass.postpones,
            };
        }
        (facts, repeated) = (pass.facts, pass.repeated);
    }
}
