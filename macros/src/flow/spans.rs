//! Puts the errors of generated code at the user's own lines.

use proc_macro2::{Group, Span, TokenStream as Tokens, TokenTree};

fn position(span: Span) -> (usize, usize) {
    (span.unwrap().line(), span.unwrap().column())
}

/// Moves each token that would point at the attribute to the nearest that the user wrote, or else to `outer`.
pub(super) fn located(tokens: Tokens, outer: Span) -> Tokens {
    relocate(tokens, position(Span::call_site()), outer).0
}

/// It also gives the first span of the user's.
fn relocate(tokens: Tokens, attribute: (usize, usize), outer: Span) -> (Tokens, Option<Span>) {
    let mut last = None;
    let trees = Vec::from_iter(tokens.into_iter().map(|mut tree| {
        let own = Some(tree.span()).filter(|span| position(*span) != attribute);
        let mut inner = None;
        if let TokenTree::Group(old) = &tree {
            let stream;
            (stream, inner) = relocate(old.stream(), attribute, own.or(last).unwrap_or(outer));
            let mut new = Group::new(old.delimiter(), stream);
            new.set_span(old.span());
            tree = new.into();
        }
        last = own.or(inner).or(last);
        (tree, own.is_some(), own.or(inner))
    }));
    let mut next = None;
    let mut moved =
        Vec::from_iter(trees.into_iter().rev().map(|(mut tree, is_located, nearest)| {
            next = nearest.or(next);
            if !is_located {
                // A name keeps its hygiene. The compiler blames the attribute for an argument that has that of a macro.
                let span = next.or(last).unwrap_or(outer);
                tree.set_span(if matches!(tree, TokenTree::Ident(_)) {
                    tree.span().located_at(span)
                } else {
                    span
                });
            }
            tree
        }));
    moved.reverse();
    (Tokens::from_iter(moved), next)
}
