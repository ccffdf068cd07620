//! Makes `if` on a mask an error that says what to do.

use proc_macro2::{Delimiter, Group, Spacing, Span, TokenStream as Tokens, TokenTree};
use quote::quote_spanned;
use syn::{BinOp, Expr};

/// A condition with one of these binds a name, or has braces of its own.
const LEFT_ALONE: [&str; 7] = ["let", "if", "match", "loop", "unsafe", "const", "async"];

/// Wraps each plain condition in `If`, which takes only a `bool`. What a macro is given stays as it is.
pub(crate) fn check(tokens: Tokens, kernels: &Tokens) -> Tokens {
    let mut trees: Vec<TokenTree> = tokens.into_iter().collect();
    for index in 0..trees.len() {
        if let TokenTree::Group(old) = &trees[index]
            && !ends_in_macro(&trees[..index])
        {
            let mut new: Group = Group::new(old.delimiter(), check(old.stream(), kernels));
            new.set_span(old.span());
            trees[index] = new.into();
        }
    }
    let mut checked: Tokens = Tokens::new();
    let mut rest: &[TokenTree] = &trees;
    while let Some(first) = rest.split_off_first() {
        checked.extend([first.clone()]);
        if is_any(first, &["if", "while"])
            && let Some(len) = condition_len(rest)
        {
            let condition: &[TokenTree];
            (condition, rest) = rest.split_at(len);
            // So the error points at the condition, and not at the attribute.
            let span: Span = condition[0].span();
            checked.extend(kernels.clone().into_iter().map(|mut tree: TokenTree| {
                tree.set_span(span);
                tree
            }));
            checked.extend(quote_spanned!(span=> ::__private::If(#(#condition)*).0));
        }
    }
    checked
}

/// The tokens up to a block, or to the arrow after a guard, if they are one plain expression.
fn condition_len(trees: &[TokenTree]) -> Option<usize> {
    let len: usize = (0..trees.len()).find(|index: &usize| match &trees[*index..] {
        [TokenTree::Group(group), ..] => group.delimiter() == Delimiter::Brace,
        [TokenTree::Punct(first), TokenTree::Punct(second), ..] => {
            (first.as_char(), first.spacing(), second.as_char()) == ('=', Spacing::Joint, '>')
        }
        _ => false,
    })?;
    let condition: &[TokenTree] = &trees[..len];
    // In a guard, the braces may be those of a struct, and then an operator or the arrow follows.
    let may_go_on: bool = matches!(trees[len], TokenTree::Group(_))
        && matches!(trees.get(len + 1), Some(TokenTree::Punct(next)) if !";,*#".contains(next.as_char()));
    let is_plain: bool = !may_go_on
        && !condition.iter().any(|tree: &TokenTree| is_any(tree, &LEFT_ALONE))
        && syn::parse2::<Expr>(condition.iter().cloned().collect())
            .is_ok_and(|all: Expr| !is_chain(&all));
    is_plain.then_some(len)
}

/// `&&` and `||` take only a `bool` already, and the compiler follows their branches.
fn is_chain(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(binary) => matches!(binary.op, BinOp::And(_) | BinOp::Or(_)),
        Expr::Paren(inner) => is_chain(&inner.expr),
        _ => false,
    }
}

fn is_any(tree: &TokenTree, words: &[&str]) -> bool {
    matches!(tree, TokenTree::Ident(ident) if words.iter().any(|word: &&str| ident == word))
}

/// Whether a group after these is a macro's input, or the rules of one.
fn ends_in_macro(trees: &[TokenTree]) -> bool {
    match trees {
        [.., name, TokenTree::Punct(bang), TokenTree::Ident(_)] if bang.as_char() == '!' => {
            is_any(name, &["macro_rules"])
        }
        [.., TokenTree::Ident(_), TokenTree::Punct(bang)] => bang.as_char() == '!',
        _ => false,
    }
}
