//! A pattern on lanes is two things: a test that gives a mask, and a pattern that always matches.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Index, Pat, PatIdent, Path, RangeLimits, Token};

use super::scope::Key;
use super::{Dialect, Kind, Lowering, names, refuse};

type Elements = Punctuated<Pat, Token![,]>;

/// The pattern inside `Some` or `Ok`.
fn present(pattern: &Pat) -> Option<&Pat> {
    let Pat::TupleStruct(tuple) = pattern else { return None };
    tuple.elems.first().filter(|_| ["Some", "Ok"].contains(&&*names::last(&tuple.path)))
}

fn is_absent(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(binding) => binding.ident == "None",
        Pat::Path(path) => names::last(&path.path) == "None",
        Pat::TupleStruct(tuple) => names::last(&tuple.path) == "Err",
        _ => false,
    }
}

fn is_constant(binding: &PatIdent) -> bool {
    binding.mutability.is_none()
        && binding.subpat.is_none()
        && names::is_capitalised(&binding.ident.to_string())
}

fn parts(pattern: &Pat) -> Vec<&Pat> {
    match pattern {
        Pat::Ident(binding) => Vec::from_iter(binding.subpat.iter().map(|it| &*it.1)),
        Pat::Or(or) => or.cases.iter().collect(),
        Pat::Paren(inner) => vec![&inner.pat],
        Pat::Reference(inner) => vec![&inner.pat],
        Pat::Type(inner) => vec![&inner.pat],
        Pat::Slice(slice) => slice.elems.iter().collect(),
        Pat::Tuple(tuple) => tuple.elems.iter().collect(),
        Pat::TupleStruct(tuple) => tuple.elems.iter().collect(),
        Pat::Struct(fields) => fields.fields.iter().map(|field| &*field.pat).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn bindings(pattern: &Pat) -> Vec<&PatIdent> {
    let own = if let Pat::Ident(binding) = pattern {
        Some(binding).filter(|it| !is_constant(it))
    } else {
        None
    };
    own.into_iter().chain(parts(pattern).into_iter().flat_map(bindings)).collect()
}

fn is_rest(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Rest(_))
        || matches!(pattern, Pat::Ident(_) if parts(pattern).into_iter().any(is_rest))
}

/// The kind of each part of a pattern, for a value of this kind.
fn kinds_of_parts(pattern: &Pat, kind: &Kind) -> Vec<Kind> {
    let parts = parts(pattern);
    match (pattern, kind) {
        (Pat::Tuple(_), Kind::Tuple(kinds)) if kinds.len() == parts.len() => kinds.clone(),
        (Pat::Ident(_) | Pat::Or(_) | Pat::Paren(_) | Pat::Reference(_) | Pat::Type(_), _) => {
            vec![kind.clone(); parts.len()]
        }
        _ => vec![kind.item(); parts.len()],
    }
}

/// The same pattern for the plain value of one lane, without its names.
pub(super) fn plain_pattern(pattern: &Pat) -> Tokens {
    let inner = parts(pattern).into_iter().map(plain_pattern);
    match pattern {
        _ if is_absent(pattern) => quote_spanned!(pattern.span()=> ::core::option::Option::None),
        _ if present(pattern).is_some() => {
            quote_spanned!(pattern.span()=> ::core::option::Option::Some(#(#inner)*))
        }
        Pat::Ident(binding) if binding.subpat.is_none() && !is_constant(binding) => quote!(_),
        Pat::Ident(binding) if !is_constant(binding) => quote!(#(#inner)*),
        Pat::Paren(_) | Pat::Reference(_) => quote!((#(#inner)*)),
        Pat::Or(_) => quote!(#(#inner)|*),
        Pat::Slice(_) => quote!([#(#inner),*]),
        Pat::Tuple(_) => quote!((#(#inner,)*)),
        Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => quote!(#path(#(#inner),*)),
        Pat::Struct(syn::PatStruct { path, fields, .. }) => {
            let members = fields.iter().map(|field| &field.member);
            quote!(#path { #(#members: #inner,)* .. })
        }
        other => other.to_token_stream(),
    }
}

impl Lowering {
    /// Brings a pattern's variables into scope, and returns the statements that widen them.
    pub(super) fn declare_all(&mut self, pattern: &Pat, kind: &Kind, aliases: &[Key]) -> Tokens {
        let mut widenings = Tokens::new();
        if let Pat::Ident(binding) = pattern
            && !is_constant(binding)
        {
            let is_mutable = binding.mutability.is_some() && binding.by_ref.is_none();
            widenings = self.declare(&binding.ident, is_mutable, kind.clone(), aliases);
        }
        // Each side of a `|` has the same variables.
        let count = if matches!(pattern, Pat::Or(_)) { 1 } else { usize::MAX };
        for (part, kind) in
            parts(pattern).into_iter().zip(kinds_of_parts(pattern, kind)).take(count)
        {
            widenings.extend(self.declare_all(part, &kind, aliases));
        }
        widenings
    }

    /// The lanes of a plain struct, as a path.
    pub(super) fn lanes_path(&self, path: &Path) -> Tokens {
        if self.dialect == Dialect::Lanes
            || names::mentions_level(path.to_token_stream(), &self.level)
        {
            return path.to_token_stream();
        }
        let level = self.level(path.span());
        quote_spanned!(path.span()=> __flow::Of::<#path, #level>)
    }

    /// The pattern that binds the same variables in a value of this kind. On lanes it always matches.
    pub(super) fn lanes_pattern(&self, pattern: &Pat, kind: &Kind) -> Tokens {
        let kinds = kinds_of_parts(pattern, kind);
        let inner = Vec::from_iter(
            parts(pattern)
                .into_iter()
                .zip(&kinds)
                .map(|(part, kind)| self.lanes_pattern(part, kind)),
        );
        let is_real = matches!(kind, Kind::Holder(_));
        match pattern {
            _ if *kind == Kind::Uniform => pattern.to_token_stream(),
            Pat::Rest(_) => pattern.to_token_stream(),
            _ if bindings(pattern).is_empty() => if is_real { pattern.to_token_stream() } else { quote!(_) },
            Pat::Ident(PatIdent { by_ref, mutability, ident, .. }) => quote!(#by_ref #mutability #ident #(@ #inner)*),
            Pat::Paren(_) => quote!((#(#inner)*)),
            Pat::Reference(syn::PatReference { mutability, .. }) => quote!(&#mutability #(#inner)*),
            Pat::Slice(_) => quote!([#(#inner),*]),
            Pat::Tuple(_) => quote_spanned!(pattern.span()=> (#(#inner,)*)),
            Pat::TupleStruct(syn::PatTupleStruct { path, .. }) if is_real => quote!(#path(#(#inner),*)),
            _ if present(pattern).is_some() => quote_spanned!(pattern.span()=> __flow::Optional { value: #(#inner)*, .. }),
            Pat::TupleStruct(tuple) if !is_absent(pattern) && !tuple.elems.iter().rev().skip(1).any(is_rest) => {
                let named = inner.iter().zip(&tuple.elems).filter(|it| !is_rest(it.1)).map(|it| it.0);
                let (path, members) = (self.lanes_path(&tuple.path), (0..).map(Index::from));
                quote!(#path { #(#members: #named,)* .. })
            }
            Pat::Struct(syn::PatStruct { path, fields, .. }) => {
                let (path, members) = (self.lanes_path(path), fields.iter().map(|field| &field.member));
                quote!(#path { #(#members: #inner,)* .. })
            }
            _ if is_real => pattern.to_token_stream(),
            _ => syn::Error::new(
                pattern.span(),
                "in a kernel, this pattern can't bind a variable; give each side of a `|` an arm of its own, write `Err(_)`, and put `..` last",
            )
            .into_compile_error(),
        }
    }

    /// The lanes in which `place` matches, unless it always does.
    pub(super) fn pattern_test(&mut self, pattern: &Pat, place: &Tokens) -> Option<Tokens> {
        let span = pattern.span();
        let (level, marker) = (self.level(span), self.marker(span));
        let compare = |this: &mut Self, name: &str, constant: &dyn ToTokens| {
            let name = syn::Ident::new(name, span);
            this.spend(1);
            quote_spanned!(span=> __flow::#name::<#level, _>((#place).__widened(#marker), #constant))
        };
        let tests: Vec<Tokens> = match pattern {
            _ if is_absent(pattern) => vec![quote_spanned!(span=> (#place).is_none())],
            _ if present(pattern).is_some() => {
                let inner =
                    self.pattern_test(present(pattern)?, &quote_spanned!(span=> (#place).value));
                [quote_spanned!(span=> (#place).is_some())].into_iter().chain(inner).collect()
            }
            Pat::Ident(binding) if is_constant(binding) => vec![compare(self, "eq", pattern)],
            Pat::Lit(_) | Pat::Path(_) | Pat::Const(_) | Pat::Macro(_) => {
                vec![compare(self, "eq", pattern)]
            }
            Pat::Range(range) => {
                let below =
                    if matches!(range.limits, RangeLimits::Closed(_)) { "le" } else { "lt" };
                let ends = [("ge", &range.start), (below, &range.end)];
                ends.into_iter()
                    .filter_map(|(name, end)| Some(compare(self, name, end.as_ref()?)))
                    .collect()
            }
            Pat::Or(or) => {
                let cases: Vec<_> = or
                    .cases
                    .iter()
                    .map(|case| self.pattern_test(case, place))
                    .collect::<Option<_>>()?;
                vec![quote!((#(#cases)|*))]
            }
            Pat::Tuple(tuple) => {
                self.element_tests(&tuple.elems, |index| quote_spanned!(span=> (#place).#index))
            }
            Pat::TupleStruct(tuple) => {
                self.element_tests(&tuple.elems, |index| quote_spanned!(span=> (#place).#index))
            }
            Pat::Slice(slice) => {
                self.element_tests(&slice.elems, |index| quote_spanned!(span=> (#place)[#index]))
            }
            Pat::Struct(fields) => Vec::from_iter(fields.fields.iter().filter_map(|field| {
                let member = &field.member;
                self.pattern_test(&field.pat, &quote_spanned!(span=> (#place).#member))
            })),
            _ => parts(pattern)
                .into_iter()
                .filter_map(|part| self.pattern_test(part, place))
                .collect(),
        };
        (!tests.is_empty()).then(|| quote!((#(#tests)&*)))
    }

    fn element_tests(
        &mut self,
        elements: &Elements,
        place: impl Fn(Index) -> Tokens,
    ) -> Vec<Tokens> {
        let rest = elements.iter().position(is_rest).unwrap_or(usize::MAX);
        let mut test = |(index, element): (usize, &Pat)| match self
            .pattern_test(element, &place(index.into()))?
        {
            _ if index > rest => Some(
                refuse(
                    element.span(),
                    "in a kernel, a pattern can test nothing after `..`; write a `_` for each part",
                )
                .tokens,
            ),
            test => Some(test),
        };
        elements.iter().enumerate().filter_map(&mut test).collect()
    }
}
