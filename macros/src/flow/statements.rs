//! Gives a semicolon to each call whose value is thrown away. Such a call is there for what it changes, and the
//! pass knows that by the semicolon.

use syn::{Block, Expr, Stmt, parse_quote};

/// A block whose value isn't used.
pub(super) fn terminated(block: &Block) -> Block {
    let mut block = block.clone();
    terminate(&mut block);
    block
}

fn terminate(block: &mut Block) {
    if let Some(
        Stmt::Expr(_, semicolon) | Stmt::Macro(syn::StmtMacro { semi_token: semicolon, .. }),
    ) = block.stmts.last_mut()
    {
        semicolon.get_or_insert_default();
    }
}

/// An expression whose value isn't used.
pub(super) fn discarded(expr: &Expr) -> Expr {
    let mut expr = expr.clone();
    discard(&mut expr);
    expr
}

fn discard(expr: &mut Expr) {
    match expr {
        Expr::Block(syn::ExprBlock { label: None, block, .. })
        | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => terminate(block),
        Expr::If(branch) => {
            terminate(&mut branch.then_branch);
            branch.else_branch.iter_mut().for_each(|no| discard(&mut no.1));
        }
        Expr::Match(branch) => {
            for body in branch.arms.iter_mut().map(|arm| &mut *arm.body) {
                match body {
                    Expr::Block(_) => discard(body),
                    _ => *body = parse_quote!({ #body; }),
                }
            }
        }
        _ => {}
    }
}
