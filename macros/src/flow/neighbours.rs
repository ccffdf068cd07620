//! The searches of a spatial index, in which each lane goes through neighbours of its own.

use proc_macro2::TokenStream as Tokens;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprForLoop, ExprMethodCall, parse_quote_spanned};

use super::loops::Turn;
use super::regions::Region;
use super::scope::Key;
use super::{Dialect, Kind, Lowered, Lowering, syntax};

impl Lowering {
    /// Whether a call is of a uniform value's method of this name, with so many arguments, and names lanes.
    fn searches(&self, call: &ExprMethodCall, name: &str, arguments: usize) -> bool {
        let ExprMethodCall { receiver, method, args, .. } = call;
        self.dialect != Dialect::Effect
            && method == name
            && args.len() == arguments
            && !self.mentions_lanes(quote!(#receiver))
            && self.mentions_lanes(quote!(#args))
    }

    /// `for other in near.within(position, radius)`, if the loop is that.
    pub(super) fn neighbour_loop(
        &mut self,
        ExprForLoop { label, for_token, pat, expr, body, .. }: &ExprForLoop,
    ) -> Option<Lowered> {
        let Expr::MethodCall(call) = syntax::bare(expr) else { return None };
        if !self.searches(call, "within", 2) {
            return None;
        }
        let (span, asked) = (for_token.span, Some(self.expr(expr)).filter(Lowered::varies)?);
        let [search, room, turns] = [(); 3].map(|()| self.temporary(span));
        self.facts.insert(Key::new("loop", span));
        self.enter_loop(label.as_ref(), span);
        self.may_repeat();
        let tokens = self.masked_loop(body, |this, Region { mask, .. }, check| {
            // The variables belong to the turn, whose region opens next.
            this.open(false, true);
            let other = Lowered::new(quote!(#turns.neighbours(#mask)), Kind::Lanes, span);
            let binding = this.bind(pat, &other);
            this.regions.pop();
            let before = quote!(#mask = #turns.advance(#mask); #check #binding);
            Turn { before, ..Turn::default() }
        });
        let tokens = quote_spanned!(span=> {
            let mut #search = #asked;
            let mut #room = #search.room();
            let mut #turns = #search.turns(&mut #room);
            #tokens
        });
        Some(self.finish_loop(tokens, true, span))
    }

    /// `near.nearest(position, radius, test)`, if the call is that. The test is told the lanes that ask.
    pub(super) fn nearest(&mut self, call: &ExprMethodCall) -> Option<Lowered> {
        let span = call.method.span();
        let is_function = |test: &Expr| match self.named(test) {
            Some(variable) => variable.closure.is_some(),
            None => matches!(test, Expr::Closure(_)),
        };
        if !self.searches(call, "nearest", 3) || !is_function(syntax::bare(&call.args[2])) {
            return None;
        } else if call.args.iter().any(syntax::may_leave) {
            let mut call = call.clone();
            let lets: Tokens = self.hoist(call.args.iter_mut());
            return Some(self.expr(&parse_quote_spanned!(span=> { #lets #call })));
        }
        let [mask, other] = [(); 2].map(|()| self.temporary(span));
        let test = match syntax::bare(&call.args[2]) {
            Expr::Closure(closure) => closure.clone(),
            named => parse_quote_spanned!(span=> |#other| #named(#other)),
        };
        let (near, arguments) = (self.expr(&call.receiver), self.exprs(call.args.iter().take(2)));
        let (test, _) = self.closure_with(&test, &[Kind::Lanes], Some(&mask));
        let (helper, caller) = (self.helper_name(&call.method, 3, true), self.caller(span));
        let tokens =
            quote_spanned!(span=> #near.#helper(#caller, #(#arguments,)* #[inline(always)] #test));
        Some(Lowered::new(tokens, Kind::Lanes, span))
    }
}
