//! How long a body is, which decides how its loop is compiled.

use proc_macro2::{Delimiter, TokenStream as Tokens, TokenTree};

pub(super) const MOST_SHORT_TOKENS: usize = 64;

/// A longer body has too many values to keep two registers for each.
pub(super) const MOST_DOUBLED_TOKENS: u32 = 100;

/// The number of tokens. A call of a plain function weighs more than a short body may: with two call sites,
/// the function might not be inlined.
pub(super) fn weight(tokens: Tokens) -> usize {
    let tokens = Vec::from_iter(tokens);
    let of = |(index, token): (usize, &TokenTree)| match (&tokens[..index], token) {
        ([.., TokenTree::Punct(dot), _], TokenTree::Group(inner)) if dot.as_char() == '.' => {
            weight(inner.stream())
        }
        ([.., TokenTree::Ident(name)], TokenTree::Group(inner))
            if inner.delimiter() == Delimiter::Parenthesis
                && name.to_string().starts_with(char::is_lowercase) =>
        {
            MOST_SHORT_TOKENS + 1
        }
        (_, TokenTree::Group(inner)) => weight(inner.stream()),
        _ => 1,
    };
    tokens.iter().enumerate().map(of).sum()
}
