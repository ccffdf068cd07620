//! The searches of a spatial index, in which each lane goes through neighbours of its own.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprForLoop, ExprMethodCall, Ident, Item, Stmt, parse_quote, parse_quote_spanned};

use super::loops::Turn;
use super::regions::Region;
use super::scope::Key;
use super::{Dialect, Kind, Lowered, Lowering, names, refuse, syntax};

/// Of a loop that is in lanes already.
const MOST_REPEATED_TOKENS: u32 = 3000;

/// What takes the lanes that are left for later.
pub(crate) fn later() -> Ident {
    Ident::new("__later", Span::mixed_site())
}

/// A statement that marks where they may be left. It is an item, which the rest of the pass ignores.
pub(crate) fn postponement() -> Stmt {
    parse_quote!(
        const __POSTPONE: () = ();
    )
}

impl Lowering {
    /// The code for that statement, if this is it.
    pub(super) fn postpone(&mut self, item: &Item) -> Option<Tokens> {
        if !matches!(item, Item::Const(it) if it.ident == "__POSTPONE") {
            return None;
        } else if self.dialect != Dialect::Kernel || self.region().is_whole {
            return Some(Tokens::new());
        }
        self.postpones = true;
        let (later, running, label) = (later(), self.running(), &self.region().label);
        Some(quote!(if #later.takes(#running) { break #label; }))
    }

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
        let [search, room, turns, present, other] = [(); 5].map(|()| self.temporary(span));
        let running = self.running();
        self.facts.insert(Key::new("loop", span));
        self.enter_loop(label.as_ref(), span);
        // A lane may sit out a turn, as if it had met a `continue`.
        self.exits.last_mut().expect("it was entered").is_continued = true;
        self.may_repeat();
        let tokens = self.masked_loop(body, |this, Region { mask, label, .. }, _| {
            // The variables belong to the turn, whose region opens next.
            this.open(false, true);
            let binding = this.bind(pat, &Lowered::new(quote!(#other), Kind::Lanes, span));
            this.regions.pop();
            let before = quote! {
                let ::core::option::Option::Some((#present, #other)) = #turns.neighbours(#mask) else { break #label };
                #binding
            };
            Turn { before, present: Some(quote!(#present)), ..Turn::default() }
        });
        // A short body is compiled a second time, for lanes that share their list.
        let has_items = body.stmts.iter().any(|it| matches!(it, syn::Stmt::Item(_)));
        let is_short =
            !self.has_effects && !has_items && syntax::size(tokens.clone()) <= MOST_REPEATED_TOKENS;
        let shared = is_short.then(|| {
            quote!(if let ::core::option::Option::Some(mut #turns) = #turns.shared() #tokens else)
        });
        let tokens = quote_spanned!(span=> {
            let mut #search = #asked;
            let mut #room = #search.room();
            let mut #turns = #search.turns(&mut #room, #running);
            #shared #tokens
        });
        Some(self.finish_loop(tokens, true, span))
    }

    pub(super) fn is_nearest(&self, call: &ExprMethodCall) -> bool {
        let is_function = |test: &Expr| match self.named(test) {
            Some(variable) => variable.closure.is_some(),
            None => match test {
                Expr::Path(path) => names::last(&path.path).starts_with(char::is_lowercase),
                other => matches!(other, Expr::Closure(_)),
            },
        };
        self.searches(call, "nearest", 3) && is_function(syntax::bare(&call.args[2]))
    }

    /// `near.nearest(position, radius, test)`, if the call is that. The test is told the lanes that ask.
    pub(super) fn nearest(&mut self, call: &ExprMethodCall) -> Option<Lowered> {
        let span = call.method.span();
        if !self.is_nearest(call) {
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
        let had_effects = std::mem::take(&mut self.has_effects);
        let (test, _) = self.closure_with(&test, &[Kind::Lanes], Some(&mask));
        if std::mem::replace(&mut self.has_effects, had_effects) {
            return Some(refuse(
                span,
                "this test may be asked about any neighbour any number of times, so it can't have effects; act on the result",
            ));
        }
        let (helper, caller) = (self.helper_name(&call.method, 3, true), self.caller(span));
        let tokens =
            quote_spanned!(span=> #near.#helper(#caller, #(#arguments,)* #[inline(always)] #test));
        Some(Lowered::new(tokens, Kind::Lanes, span))
    }
}
