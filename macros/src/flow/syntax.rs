//! Questions about the shape of an expression or a pattern.

use proc_macro2::{TokenStream as Tokens, TokenTree};
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, ExprRange, Lit, Pat, PatIdent, UnOp};

use super::names::{among, is_capitalised, last};

/// An expression without its brackets.
pub(super) fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// Whether an expression names memory, and costs nothing to write twice.
pub(super) fn is_place(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Path(_) => true,
        Expr::Field(field) => is_place(&field.base),
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)) && is_place(&unary.expr),
        Expr::Index(index) => is_place(&index.expr) && literal(&index.index).is_some(),
        _ => false,
    }
}

/// What a place, or a chain of methods, starts from.
pub(super) fn start(expr: &Expr) -> &Expr {
    match bare(expr) {
        Expr::Field(field) => start(&field.base),
        Expr::Index(index) => start(&index.expr),
        Expr::MethodCall(call) => start(&call.receiver),
        Expr::Reference(reference) => start(&reference.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => start(&unary.expr),
        other => other,
    }
}

/// Whether that is a `static`.
pub(super) fn is_global(expr: &Expr) -> bool {
    matches!(start(expr), Expr::Path(path) if is_capitalised(&last(&path.path)))
}

/// Whether a chain of methods has one whose name passes a test.
pub(super) fn calls(expr: &Expr, test: impl Fn(&str) -> bool) -> bool {
    matches!(bare(expr), Expr::MethodCall(call) if test(&call.method.to_string()) || calls(&call.receiver, test))
}

/// Whether lanes may leave in the middle of an expression.
pub(super) fn may_leave(expr: &Expr) -> bool {
    !matches!(expr, Expr::Closure(_)) && has_exit(expr.to_token_stream(), "break continue return")
}

/// Whether some tokens may have a `return` or a `?`.
pub(super) fn may_return(tokens: Tokens) -> bool {
    has_exit(tokens, "return")
}

fn has_exit(tokens: Tokens, words: &str) -> bool {
    tokens.into_iter().any(|tree| match tree {
        TokenTree::Group(group) => has_exit(group.stream(), words),
        TokenTree::Ident(word) => among(words, &word.to_string()),
        TokenTree::Punct(mark) => mark.as_char() == '?',
        TokenTree::Literal(_) => false,
    })
}

/// Whether evaluating an expression may do more than give a value.
pub(super) fn may_act(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) => false,
        Expr::Unary(unary) => may_act(&unary.expr),
        Expr::Reference(reference) => may_act(&reference.expr),
        Expr::Range(range) => range.start.iter().chain(&range.end).any(|end| may_act(end)),
        other => !is_place(other) && !is_default(other),
    }
}

pub(super) fn is_chain(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        other => matches!(other, Expr::Field(_) | Expr::Index(_)),
    }
}

pub(super) fn literal(expr: &Expr) -> Option<&Lit> {
    if let Expr::Lit(literal) = bare(expr) { Some(&literal.lit) } else { None }
}

pub(super) fn is_default(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Call(call) if call.to_token_stream().to_string().replace(' ', "").ends_with("Default::default()"))
}

/// Whether a condition is `active.any(…)`.
pub(super) fn asks_any(condition: &Expr) -> bool {
    matches!(bare(condition), Expr::MethodCall(call) if call.method == "any")
}

/// The parts of `&table[range]` or `table[range].iter()`.
pub(super) fn sliced(expr: &Expr) -> Option<(&Expr, &ExprRange)> {
    let slice = match bare(expr) {
        Expr::Reference(reference) if reference.mutability.is_none() => &reference.expr,
        Expr::MethodCall(call) if call.method == "iter" => &call.receiver,
        _ => return None,
    };
    let Expr::Index(index) = bare(slice) else { return None };
    if let Expr::Range(range) = bare(&index.index) { Some((&index.expr, range)) } else { None }
}

/// The `cfg` attributes of a statement.
pub(super) fn conditions(expr: &Expr) -> Tokens {
    let tokens = expr.to_token_stream();
    if !matches!(tokens.clone().into_iter().next(), Some(TokenTree::Punct(mark)) if mark.as_char() == '#')
    {
        return Tokens::new();
    }
    let attributes = |input: syn::parse::ParseStream<'_>| {
        Ok((syn::Attribute::parse_outer(input)?, input.parse::<Tokens>()?).0)
    };
    let attributes = syn::parse::Parser::parse2(attributes, tokens).unwrap_or_default();
    quote!(#(#attributes)*)
}

pub(crate) fn simple_binding(pattern: &Pat) -> Option<&PatIdent> {
    match pattern {
        Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
            Some(binding)
        }
        _ => None,
    }
}

pub(crate) fn bound_name(pattern: &Pat) -> String {
    simple_binding(pattern).map_or(String::new(), |binding| binding.ident.to_string())
}

pub(super) fn assigns(op: &BinOp) -> bool {
    comparison(op).is_none() && op.to_token_stream().to_string().ends_with('=')
}

pub(super) fn divides(op: &BinOp) -> bool {
    matches!(op, BinOp::Div(_) | BinOp::Rem(_) | BinOp::DivAssign(_) | BinOp::RemAssign(_))
}

pub(super) fn comparison(op: &BinOp) -> Option<&'static str> {
    Some(match op {
        BinOp::Eq(_) => "eq",
        BinOp::Ne(_) => "ne",
        BinOp::Lt(_) => "lt",
        BinOp::Le(_) => "le",
        BinOp::Gt(_) => "gt",
        BinOp::Ge(_) => "ge",
        _ => return None,
    })
}

/// The number of tokens.
pub(crate) fn size(tokens: Tokens) -> u32 {
    let of = |token| if let TokenTree::Group(inner) = token { size(inner.stream()) } else { 1 };
    tokens.into_iter().map(of).sum()
}
