//! `loop`, `while` and `for`.
//!
//! A loop that lanes leave one by one has two regions: the lanes that are still in it, and those that are still
//! in this turn.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Block, Expr, ExprForLoop, ExprLoop, ExprRange, ExprWhile, Label, Pat, RangeLimits,
    parse_quote_spanned,
};

use super::branches::{Clause, clauses};
use super::regions::{Construct, RISKY, Region};
use super::scope::Key;
use super::{Kind, Lowered, Lowering, refuse, syntax};

/// The code round a masked loop's body.
#[derive(Default)]
pub(super) struct Turn {
    /// `loop`, unless it is something else.
    pub(super) head: Option<Tokens>,
    pub(super) before: Tokens,
    /// The lanes that take part in the turn, unless that is all of the loop's.
    pub(super) present: Option<Tokens>,
    pub(super) after: Tokens,
}

impl Lowering {
    pub(super) fn enter_loop(&mut self, label: Option<&Label>, span: Span) -> bool {
        let depth = self.exits.len();
        let is_masked =
            self.enter(Construct::Loop, label.map(|label| &label.name), Key::new("loop", span));
        if let Some((_, scratch)) = self.scratch.clone().filter(|it| it.0 == depth) {
            self.exits.last_mut().expect("it was entered").scratch = scratch;
        }
        is_masked
    }

    /// Ends a loop that was entered. If it `can_end`, it does so without a `break`.
    pub(super) fn finish_loop(&mut self, tokens: Tokens, can_end: bool, span: Span) -> Lowered {
        self.finish(tokens, can_end.then(|| Lowered::unit(Tokens::new(), span)).as_ref(), span)
    }

    /// `turn` gets a statement that ends the loop if its mask is empty.
    pub(super) fn masked_loop(
        &mut self,
        body: &Block,
        turn: impl FnOnce(&mut Self, &Region, &Tokens) -> Turn,
    ) -> Tokens {
        let (running, narrowings) = (self.running(), self.narrowings);
        self.spend(RISKY);
        let alive = self.open(false, true);
        let Region { mask, label, .. } = &alive;
        let check =
            quote!(#mask = __flow::settled(#mask); if !__flow::any(#mask) { break #label; });
        let tokens = self.scoped(|this| {
            let Turn { head, before, present, after } = turn(this, &alive, &check);
            let Region { mask: own, label: own_label, .. } = this.open(false, true);
            let body = this.unit_block(body);
            let notes = [this.regions.pop().expect("it was opened").notes(), this.region().notes()];
            let (head, check) =
                (head.unwrap_or(quote!(loop)), (this.narrowings > narrowings).then_some(&check));
            let (lanes, test) = match present {
                Some(lanes) => (lanes, Some(quote!(if __flow::any(#own)))),
                None => (quote!(#mask), None),
            };
            quote!({
                #(#notes)*
                let mut #mask = __flow::settled(#running);
                #label: #head {
                    #before
                    let mut #own = #lanes;
                    #test { #own_label: { #body; } }
                    #check
                    #after
                }
            })
        });
        self.regions.pop();
        self.has_chain = true;
        tokens
    }

    /// Whether an assignment here may write the lanes that have left the innermost loop, because they never read
    /// the variable again. Then it needs no blend, and a counter stays uniform.
    pub(super) fn is_scratch(&self, place: &Expr) -> bool {
        let (Some(variable), Some(exit)) = (self.named(place), self.exits.last()) else {
            return false;
        };
        exit.is_masked
            && !exit.is_continued
            && self.regions.len() == exit.depth + 2
            && exit.scratch.contains(&variable.key)
    }

    pub(super) fn endless_loop(
        &mut self,
        ExprLoop { label, loop_token, body, .. }: &ExprLoop,
    ) -> Lowered {
        self.spend(RISKY);
        let tokens = if self.enter_loop(label.as_ref(), loop_token.span) {
            self.masked_loop(body, |_, _, _| Turn::default())
        } else {
            let body = self.unit_block(body);
            quote!((#label #loop_token { #body }))
        };
        self.finish_loop(tokens, false, loop_token.span)
    }

    pub(super) fn while_loop(
        &mut self,
        ExprWhile { label, while_token, cond, body, .. }: &ExprWhile,
    ) -> Lowered {
        let (span, clauses) = (while_token.span, clauses(cond));
        let key = Key::new("loop", span);
        self.spend(RISKY);
        if !self.facts.contains(&key) {
            self.enter_loop(label.as_ref(), span);
            let real =
                self.scoped(|this| Some((this.real_condition(&clauses)?, this.unit_block(body))));
            if let Some(((test, widenings), body)) = real {
                return self.finish_loop(
                    quote!((#label #while_token #test { #widenings #body })),
                    true,
                    span,
                );
            }
            self.exits.pop();
            self.facts.insert(key);
        }
        let [Clause::Test(test)] = clauses[..] else {
            return self
                .expr(&parse_quote_spanned!(span=> #label loop { if #cond #body else { break } }));
        };
        self.enter_loop(label.as_ref(), span);
        let tokens = self.masked_loop(body, |this, Region { mask, .. }, check| {
            let test = this.expr(test);
            let test = this.condition(&test);
            Turn { before: quote!({ let test = #test; #mask &= test; } #check), ..Turn::default() }
        });
        self.finish_loop(tokens, true, span)
    }

    pub(super) fn for_loop(&mut self, whole: &ExprForLoop) -> Lowered {
        let ExprForLoop { label, for_token, pat, expr, body, .. } = whole;
        let span = for_token.span;
        if let Some(search) = self.neighbour_loop(whole) {
            return search;
        } else if let Expr::Range(range) = syntax::bare(expr)
            && self.range_varies(range)
        {
            return self.counted_loop(whole, range);
        } else if let Some((table, range)) = syntax::sliced(expr)
            && self.range_varies(range)
        {
            let (index, ExprRange { limits, .. }) = (self.temporary(span), range);
            let start = range.start.as_ref().map_or(quote!(0), ToTokens::to_token_stream);
            let end = range.end.as_ref().map_or(quote!((#table).len()), ToTokens::to_token_stream);
            return self.expr(
                &parse_quote_spanned!(span=> #label for #index in (#start) #limits (#end) {
                    let #pat = &#table[#index];
                    #body
                }),
            );
        }

        let borrowed = self.borrowed.len();
        let mut items = self.expr(expr);
        let (aliases, kind) = (self.borrowed.split_off(borrowed), items.kind.item());
        let pattern = self.lanes_pattern(pat, &kind);
        self.spend(RISKY);
        let is_masked = self.enter_loop(label.as_ref(), span);
        if (is_masked || !self.region().is_whole)
            && matches!(syntax::bare(expr), Expr::Reference(it) if it.mutability.is_some())
        {
            items.tokens = quote_spanned!(items.span=> __flow::elements(#items));
        }
        let tokens = if is_masked {
            self.masked_loop(body, |this, _, _| {
                // The variables belong to the turn, whose region opens next.
                this.open(false, true);
                let before = this.declare_all(pat, &kind, &aliases);
                this.regions.pop();
                Turn {
                    head: Some(quote!(#for_token #pattern in #items)),
                    before,
                    ..Turn::default()
                }
            })
        } else {
            let (widenings, body) =
                self.scoped(|this| (this.declare_all(pat, &kind, &aliases), this.unit_block(body)));
            quote!((#label #for_token #pattern in #items { #widenings #body }))
        };
        self.finish_loop(tokens, true, span)
    }

    fn range_varies(&mut self, range: &ExprRange) -> bool {
        [&range.start, &range.end].into_iter().flatten().any(|end| self.expr(end).varies())
    }

    /// A `for` over a range that differs by lane. If its start doesn't, neither does its counter.
    fn counted_loop(
        &mut self,
        ExprForLoop { label, for_token, pat, body, .. }: &ExprForLoop,
        range: &ExprRange,
    ) -> Lowered {
        let span = for_token.span;
        let Some(start) = &range.start else { return refuse(span, "this range has no start") };
        let (start, end) = (self.expr(start), range.end.as_ref().map(|end| self.expr(end)));
        let ([counter, limit], level) = ([(); 2].map(|()| self.temporary(span)), self.level(span));
        let is_closed = matches!(range.limits, RangeLimits::Closed(_));
        self.facts.insert(Key::new("loop", span));
        self.enter_loop(label.as_ref(), span);
        let tokens = self.masked_loop(body, |this, Region { mask, .. }, check| {
            let keep = |name: Tokens| end.as_ref().map(|_| quote_spanned!(span=> #mask &= __flow::#name::<#level, _>(#counter, #limit); #check));
            // A closed range may end at the greatest integer, so its lanes leave before the step.
            let (first, last) = if is_closed { (keep(quote!(le)), keep(quote!(lt))) } else { (keep(quote!(lt)), None) };
            let step = if start.varies() { quote!(#counter += 1;) } else { quote!(#counter = __flow::successor(#counter);) };
            this.open(false, true);
            let pattern: &Pat = pat;
            let binding = this.bind(pattern, &Lowered::new(quote!(#counter), Kind::of(start.varies()), span));
            this.regions.pop();
            Turn { before: quote!(#first #binding), after: quote!(#last #step), ..Turn::default() }
        });
        let limit = end.map(|end| quote!(let #limit = #end;));
        self.finish_loop(quote!({ let mut #counter = #start; #limit #tokens }), true, span)
    }
}
