//! Finds where a block with only a few running lanes may leave a search of a spatial index for later.
//!
//! That is just before the search, if to leave the statements there is to leave the kernel.

use proc_macro2::{TokenStream as Tokens, TokenTree};
use quote::ToTokens;
use syn::{Block, Expr, ExprIf, Ident, Stmt};

use crate::flow::postponement;

/// Marks those places in a block that ends the kernel. `uniforms` are the names that an index may have.
pub(super) fn mark(block: &mut Block, uniforms: &[Ident]) {
    let has_search = |statement: &Stmt| searches(statement.to_token_stream(), uniforms);
    let Some(first) = block.stmts.iter().position(has_search) else { return };
    match &mut block.stmts[first..] {
        [Stmt::Expr(Expr::If(last), _)] if !searches(last.cond.to_token_stream(), uniforms) => {
            mark_branches(last, uniforms);
        }
        _ => block.stmts.insert(first, postponement()),
    }
}

fn mark_branches(ExprIf { then_branch, else_branch, .. }: &mut ExprIf, uniforms: &[Ident]) {
    mark(then_branch, uniforms);
    match else_branch.as_mut().map(|(_, other)| &mut **other) {
        Some(Expr::Block(other)) => mark(&mut other.block, uniforms),
        Some(Expr::If(other)) => mark_branches(other, uniforms),
        _ => {}
    }
}

fn searches(tokens: Tokens, uniforms: &[Ident]) -> bool {
    let trees = Vec::from_iter(tokens);
    (0..trees.len()).any(|index| match &trees[index..] {
        [TokenTree::Group(group), ..] => searches(group.stream(), uniforms),
        [TokenTree::Ident(near), TokenTree::Punct(_), TokenTree::Ident(method), ..] => {
            uniforms.contains(near) && (method == "within" || method == "nearest")
        }
        _ => false,
    })
}
