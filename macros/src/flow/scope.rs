//! The variables in scope, and what each holds.

use proc_macro2::{Span, TokenStream as Tokens, TokenTree};
use quote::quote_spanned;
use syn::{Expr, Ident};

use super::{Lowering, syntax};

/// What an expression holds, as far as its syntax shows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A plain value that is the same for every entity.
    Uniform,
    /// Lanes, or a reference to them.
    Lanes,
    /// A tuple of which some part isn't uniform.
    Tuple(Vec<Kind>),
    /// A plain iterator, option or list of this.
    Holder(Box<Kind>),
    /// A reference to the lanes of an optional component.
    Optional,
    /// The values and the mask that a lookup gives.
    Found,
    /// Something that acts on the active lanes, and must be narrowed under a branch.
    Handle(Handle),
    /// What effects are done to. It is behind this many references.
    Target(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Handle {
    Active,
    Lookup,
    /// One that is only pushed to.
    Extractor,
    Value,
    Shared,
    Mutable,
}

impl Kind {
    pub(super) fn tuple(parts: Vec<Kind>) -> Kind {
        if parts.iter().all(|part| *part == Kind::Uniform) {
            Kind::Uniform
        } else {
            Kind::Tuple(parts)
        }
    }

    pub(super) fn of(varies: bool) -> Kind {
        if varies { Kind::Lanes } else { Kind::Uniform }
    }

    /// The kind of an element or a field.
    pub(super) fn item(&self) -> Kind {
        match self {
            Kind::Uniform => Kind::Uniform,
            Kind::Holder(item) => (**item).clone(),
            _ => Kind::Lanes,
        }
    }

    pub(super) fn holder(self) -> Kind {
        Kind::Holder(Box::new(self))
    }
}

/// Names a place in the source, in the same way in every run of the pass.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(String, usize, usize);

impl Key {
    pub(super) fn new(name: &str, span: Span) -> Self {
        let span = span.unwrap();
        Self(name.into(), span.line(), span.column())
    }

    /// The key of something that belongs to this.
    pub(super) fn part(&self, part: impl std::fmt::Display) -> Self {
        Self(format!("{} {part}", self.0), self.1, self.2)
    }
}

/// Whether a variable is a `&mut`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lent {
    Yes,
    No,
    Perhaps,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: Ident,
    pub(super) key: Key,
    pub(super) kind: Kind,
    /// How many regions were open where it was declared.
    pub(super) home: usize,
    pub(super) is_mutable: bool,
    pub(super) lent: Lent,
    /// The uniform variables that it may borrow mutably.
    pub(super) aliases: Vec<Key>,
    /// The number of parameters and the kind of the result, if it is a closure.
    pub(super) closure: Option<(usize, Kind)>,
    /// As for a `Parameter`.
    pub(super) term: Option<usize>,
}

impl Variable {
    pub(super) fn can_change(&self) -> bool {
        self.is_mutable || !self.aliases.is_empty()
    }
}

impl Lowering {
    pub(super) fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().rev().find(|variable| variable.name == name)
    }

    /// The variable that an expression is, if it is one.
    pub(super) fn named(&self, expr: &Expr) -> Option<&Variable> {
        match syntax::bare(expr) {
            Expr::Path(path) if path.qself.is_none() => {
                self.variable(&path.path.get_ident()?.to_string())
            }
            _ => None,
        }
    }

    /// The variable that a place, or a chain of methods, starts from.
    pub(super) fn root(&self, expr: &Expr) -> Option<&Variable> {
        self.named(syntax::start(expr))
    }

    /// Brings a variable into scope. It returns the statement that widens it, if lanes come to decide it.
    pub(super) fn declare(
        &mut self,
        name: &Ident,
        is_mutable: bool,
        mut kind: Kind,
        aliases: &[Key],
    ) -> Tokens {
        let key = Key::new(&name.to_string(), name.span());
        let mut widening = Tokens::new();
        if is_mutable && self.facts.contains(&key) && name != "self" {
            let marker = self.marker(name.span());
            widening = quote_spanned!(name.span()=> let mut #name = __flow::Widening(#name, #marker).__lanes(););
            if matches!(kind, Kind::Uniform | Kind::Tuple(_)) {
                kind = Kind::Lanes;
            }
        }
        let borrowed = self.variables.iter().filter(|variable| aliases.contains(&variable.key));
        let home = borrowed.map(|variable| variable.home).min().unwrap_or(self.regions.len());
        let aliases = aliases.to_vec();
        self.variables.push(Variable {
            name: name.clone(),
            key,
            kind,
            home,
            is_mutable,
            lent: Lent::Perhaps,
            aliases,
            closure: None,
            term: None,
        });
        widening
    }

    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let count = self.variables.len();
        let result = work(self);
        self.variables.truncate(count);
        result
    }

    /// Notes that lanes decide a variable.
    pub(super) fn widen_variable(&mut self, variable: &Variable) {
        self.facts.insert(variable.key.clone());
        self.facts.extend(variable.aliases.iter().cloned());
    }

    /// Notes that an expression may write the variable that it starts from.
    pub(super) fn borrow(&mut self, place: &Expr) {
        let Some(variable) = self.root(place).filter(|it| it.can_change()).cloned() else { return };
        if self.regions.len() > variable.home {
            self.widen_variable(&variable);
        } else if matches!(variable.kind, Kind::Uniform | Kind::Tuple(_)) {
            self.borrowed.push(variable.key);
        }
    }

    /// The variables that some tokens may use, each once.
    pub(super) fn mentioned(&self, tokens: Tokens) -> Vec<Variable> {
        let mut found: Vec<Variable> = Vec::new();
        for (name, span) in words(tokens) {
            if let Some(variable) = self.variable(&name)
                && !found.iter().any(|other| other.name == name)
            {
                let mut name = variable.name.clone();
                name.set_span(name.span().located_at(span));
                found.push(Variable { name, ..variable.clone() });
            }
        }
        found
    }

    pub(super) fn mentions_lanes(&self, tokens: Tokens) -> bool {
        self.mentioned(tokens).iter().any(|variable| variable.kind != Kind::Uniform)
    }
}

/// The names in some tokens that could be variables, with those in format strings.
pub(super) fn words(tokens: Tokens) -> Vec<(String, Span)> {
    let trees = Vec::from_iter(tokens);
    let is = |index: Option<usize>, mark: char| matches!(index.and_then(|index| trees.get(index)), Some(TokenTree::Punct(punct)) if punct.as_char() == mark);
    let mut found = Vec::new();
    for (index, tree) in trees.iter().enumerate() {
        match tree {
            TokenTree::Group(group) => found.extend(words(group.stream())),
            TokenTree::Ident(name) => {
                let is_member = is(index.checked_sub(1), '.') && !is(index.checked_sub(2), '.');
                if !is_member && !is(Some(index + 1), ':') {
                    found.push((name.to_string(), name.span()));
                }
            }
            TokenTree::Literal(literal) => {
                let text = literal.to_string();
                let named =
                    text.split('{').skip(1).filter_map(|rest| rest.split([':', '}']).next());
                found.extend(named.map(|name| (name.to_owned(), literal.span())));
            }
            TokenTree::Punct(_) => {}
        }
    }
    found
}
