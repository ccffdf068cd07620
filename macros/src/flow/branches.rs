//! `if`, `match`, `let … else`, `&&` and `||`.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprIf, ExprMatch, Pat};

use super::patterns::{bindings, plain_pattern};
use super::regions::RISKY;
use super::{Form, Kind, Lowered, Lowering, syntax};

/// One of the tests that lead to an arm.
#[derive(Clone)]
pub(super) enum Clause<'a> {
    Test(&'a Expr),
    Let(&'a Pat, &'a Expr),
    /// A pattern on a value that is already there, and the lanes that it matches, unless they are all that are left.
    Matches {
        pattern: &'a Pat,
        place: &'a Lowered,
        test: Option<Tokens>,
    },
}

struct Arm<'a> {
    clauses: Vec<Clause<'a>>,
    body: &'a dyn Fn(&mut Lowering) -> Lowered,
}

fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(ExprBinary { op: BinOp::And(_), left, right, .. }) => {
            has_let(left) || has_let(right)
        }
        _ => false,
    }
}

pub(super) fn clauses(condition: &Expr) -> Vec<Clause<'_>> {
    match condition {
        Expr::Let(binding) => vec![Clause::Let(&binding.pat, &binding.expr)],
        Expr::Binary(both) if has_let(condition) => {
            [clauses(&both.left), clauses(&both.right)].concat()
        }
        test => vec![Clause::Test(test)],
    }
}

fn without_guard(pattern: &Pat) -> (&Pat, Option<&Expr>) {
    match pattern {
        Pat::Guard(guarded) => (&guarded.pat, Some(&guarded.guard)),
        plain => (plain, None),
    }
}

/// Whether Rust itself can match a value of this kind.
fn is_real(kind: &Kind) -> bool {
    matches!(kind, Kind::Uniform | Kind::Holder(_))
}

impl Lowering {
    /// The lanes in which a test holds.
    pub(super) fn condition(&self, test: &Lowered) -> Tokens {
        let level = self.level(test.span);
        quote_spanned!(test.span=> __flow::condition::<#level>(#test))
    }

    /// A condition as it is, and the statements that widen its variables, unless lanes decide it.
    pub(super) fn real_condition(&mut self, clauses: &[Clause<'_>]) -> Option<(Tokens, Tokens)> {
        let (mut tests, mut widenings) = (Vec::new(), Tokens::new());
        for clause in clauses {
            tests.push(match clause {
                Clause::Test(test) => Some(self.expr(test)).filter(|test| !test.varies())?.tokens,
                Clause::Let(pattern, value) => {
                    let borrowed = self.borrowed.len();
                    let value = Some(self.expr(value)).filter(|value| is_real(&value.kind))?;
                    let (aliases, lanes) = (
                        self.borrowed.split_off(borrowed),
                        self.lanes_pattern(pattern, &value.kind),
                    );
                    widenings.extend(self.declare_all(pattern, &value.kind, &aliases));
                    quote!(let #lanes = #value)
                }
                Clause::Matches { .. } => return None,
            });
        }
        Some((quote!(#(#tests)&&*), widenings))
    }

    pub(super) fn if_else(
        &mut self,
        ExprIf { cond, then_branch, else_branch, if_token, .. }: &ExprIf,
    ) -> Lowered {
        let (clauses, span, cost) = (clauses(cond), if_token.span, self.cost);
        let then = |this: &mut Self| match else_branch {
            Some(_) => this.block(then_branch),
            None => this.unit_block(then_branch),
        };
        let real = self.scoped(|this| Some((this.real_condition(&clauses)?, then(this))));
        if let Some(((test, widenings), yes)) = real {
            let no = else_branch
                .as_ref()
                .map_or(Lowered::unit(Tokens::new(), span), |no| self.expr(&no.1));
            let (arms, joined) = self.real_arms(&[yes, no], span);
            let [yes, no] = &arms[..] else { unreachable!("there are two") };
            return Lowered {
                tokens: quote_spanned!(span=> (if #test { #widenings #yes } else { #no })),
                ..joined
            };
        }
        self.cost = cost;
        // Whoever asks `active.any` means to skip.
        let asks = syntax::asks_any(cond);
        let yes = |this: &mut Self| {
            this.spend(if asks { RISKY } else { 0 });
            then(this)
        };
        let mut arms = vec![Arm { clauses, body: &yes }];
        let no = |this: &mut Self| this.expr(&else_branch.as_ref().expect("it has one").1);
        if else_branch.is_some() {
            arms.push(Arm { clauses: Vec::new(), body: &no });
        }
        self.masked_arms(&arms, else_branch.is_some(), span)
    }

    /// Gives the arms of a real branch one type.
    fn real_arms(&self, arms: &[Lowered], span: Span) -> (Vec<Tokens>, Lowered) {
        let ending = Vec::from_iter(arms.iter().filter(|arm| arm.form != Form::Diverges));
        let mut joined = Lowered::unit(Tokens::new(), span);
        match ending.iter().find(|arm| arm.varies()) {
            _ if ending.is_empty() => joined.form = Form::Diverges,
            _ if ending.iter().any(|arm| arm.form == Form::Unit) => {}
            Some(first)
                if !ending.iter().all(|arm| arm.kind == first.kind) && !is_real(&first.kind) =>
            {
                return (
                    arms.iter().map(|arm| self.lanes(arm)).collect(),
                    Lowered::new(Tokens::new(), Kind::Lanes, span),
                );
            }
            first => {
                (joined.form, joined.kind) =
                    (Form::Value, first.map_or(Kind::Uniform, |arm| arm.kind.clone()))
            }
        }
        (arms.iter().map(|arm| arm.tokens.clone()).collect(), joined)
    }

    pub(super) fn match_arms(
        &mut self,
        ExprMatch { expr, arms, match_token, .. }: &ExprMatch,
    ) -> Lowered {
        let (span, cost, borrowed) = (match_token.span, self.cost, self.borrowed.len());
        let value = self.expr(expr);
        let aliases = self.borrowed.split_off(borrowed);
        let mut heads = Vec::new();
        let mut real_arm = |this: &mut Self, arm: &syn::Arm| {
            let (pattern, guard) = without_guard(&arm.pat);
            let (attributes, lanes) = (&arm.attrs, this.lanes_pattern(pattern, &value.kind));
            let mut widenings = this.declare_all(pattern, &value.kind, &aliases);
            let mut head = quote!(#(#attributes)* #lanes);
            if let Some(guard) = guard {
                let (test, more) = this.real_condition(&clauses(guard))?;
                head.extend(quote!(if #test));
                widenings.extend(more);
            }
            heads.push((head, widenings));
            Some(())
        };
        // The heads come first, so that no body is lowered twice.
        if is_real(&value.kind)
            && arms.iter().all(|arm| self.scoped(|this| real_arm(this, arm)).is_some())
        {
            let bodies = Vec::from_iter(arms.iter().map(|arm| {
                self.scoped(|this| {
                    real_arm(this, arm);
                    this.arm_body(&arm.body)
                })
            }));
            let ((bodies, joined), (heads, widenings)): (_, (Vec<_>, Vec<_>)) =
                (self.real_arms(&bodies, span), heads.into_iter().take(arms.len()).unzip());
            return Lowered {
                tokens: quote_spanned!(span=> (match #value { #(#heads => { #widenings #bodies })* })),
                ..joined
            };
        }
        self.cost = cost;

        if let Some(attribute) =
            arms.iter().flat_map(|arm| &arm.attrs).find(|it| it.path().is_ident("cfg"))
        {
            return super::refuse(
                attribute.span(),
                "in a kernel, an arm can't have `cfg`; test `cfg!` in its guard",
            );
        }
        let (setup, place, sample) = self.scrutinee(expr);
        let (patterns, guards): (Vec<_>, Vec<_>) =
            arms.iter().map(|arm| without_guard(&arm.pat)).unzip();
        let bodies =
            Vec::from_iter(arms.iter().map(|arm| |this: &mut Self| this.arm_body(&arm.body)));
        // All the tests come first. An arm may write the value, and then the next would have to wait for it.
        let mut tests = Tokens::new();
        let lowered = Vec::from_iter((0..arms.len()).map(|index| {
            let is_tested =
                !is_real(&place.kind) && (index + 1 < arms.len() || guards[index].is_some());
            let (test, name) = (
                is_tested.then(|| self.pattern_test(patterns[index], &place.tokens)).flatten(),
                self.temporary(span),
            );
            tests.extend(test.iter().map(|test| quote!(let #name = #test;)));
            let first = Clause::Matches {
                pattern: patterns[index],
                place: &place,
                test: test.map(|_| quote!(#name)),
            };
            Arm {
                clauses: [first]
                    .into_iter()
                    .chain(guards[index].into_iter().flat_map(clauses))
                    .collect(),
                body: &bodies[index],
            }
        }));
        let mut done = self.masked_arms(&lowered, true, span);

        // The compiler checks that the arms leave nothing out.
        let unguarded = Vec::from_iter(
            patterns.iter().zip(&guards).filter(|it| it.1.is_none()).map(|it| plain_pattern(it.0)),
        );
        let check = (!unguarded.iter().any(|pattern| pattern.to_string() == "_")).then(|| {
            quote_spanned!(expr.span()=> if false {
                #[allow(unreachable_patterns)]
                match #sample { #(#unguarded => {})* }
            })
        });
        done.tokens = quote!(({ #setup #check #tests #done }));
        done
    }

    fn arm_body(&mut self, body: &Expr) -> Lowered {
        match body {
            Expr::Block(_) => self.expr(body),
            _ => self.statements(&[syn::Stmt::Expr(body.clone(), None)], body.span()),
        }
    }

    /// The statement that evaluates what is matched, where that is then, and its plain value in some lane.
    fn scrutinee(&mut self, expr: &Expr) -> (Tokens, Lowered, Tokens) {
        let span = expr.span();
        let (level, marker) = (self.level(span), self.marker(span));
        let sample = |place: &dyn ToTokens| quote_spanned!(span=> __flow::plain::<#level, _>(&(#place).__widened(#marker), 0));
        let part = |this: &mut Self, expr: &Expr| match this.expr(expr) {
            found if found.kind == Kind::Found => {
                Lowered::new(quote_spanned!(span=> &__flow::found(#found)), Kind::Lanes, span)
            }
            other => other,
        };
        let name = self.temporary(span);
        if let Expr::Tuple(tuple) = syntax::bare(expr) {
            let parts = Vec::from_iter(tuple.elems.iter().map(|element| part(self, element)));
            if parts.iter().any(Lowered::varies) {
                let (parts, members) = (
                    parts.iter().map(|part| self.lanes(part)),
                    (0..parts.len()).map(syn::Index::from),
                );
                let samples = members.map(|member| sample(&quote!(#name.#member)));
                return (
                    quote!(let #name = (#(#parts,)*);),
                    Lowered::new(quote!(#name), Kind::Lanes, span),
                    quote!((#(#samples,)*)),
                );
            }
        }
        let is_place =
            syntax::is_place(expr) && self.named(expr).is_none_or(|it| it.kind != Kind::Found);
        let mut value = part(self, expr);
        if matches!(value.kind, Kind::Tuple(_)) {
            value = Lowered::new(self.lanes(&value), Kind::Lanes, span);
        }
        let (setup, place) = if is_place {
            (None, value.tokens)
        } else {
            (Some(quote!(let #name = #value;)), quote!(#name))
        };
        let sample = if is_real(&value.kind) { quote!(&#place) } else { sample(&place) };
        (quote!(#setup), Lowered::new(place, value.kind, span), sample)
    }

    /// Lowers `then` for the lanes that pass the clauses.
    fn passing(
        &mut self,
        clauses: &[Clause<'_>],
        then: &mut dyn FnMut(&mut Self) -> Tokens,
    ) -> Tokens {
        let Some((first, rest)) = clauses.split_first() else { return then(self) };
        match first.clone() {
            Clause::Test(test) => {
                let test = self.expr(test);
                if test.varies() {
                    return self.under(Some(self.condition(&test)), |this| this.passing(rest, then));
                }
                let inside = self.passing(rest, then);
                quote!(if #test { #inside })
            }
            Clause::Let(pattern, value) => {
                let (setup, place, _) = self.scrutinee(value);
                let test = if is_real(&place.kind) { None } else { self.pattern_test(pattern, &place.tokens) };
 let inside = self.passing(&[&[Clause::Matches { pattern, place: &place, test }], rest].concat(), then);
                quote!({ #setup #inside })
            }
            Clause::Matches { pattern, place, .. } if is_real(&place.kind) => self.scoped(|this| {
                let (lanes, widenings) = (this.lanes_pattern(pattern, &place.kind), this.declare_all(pattern, &place.kind, &[]));
                let inside = this.passing(rest, then);
                quote!(#[allow(irrefutable_let_patterns)] if let #lanes = #place { #widenings #inside })
            }),
            Clause::Matches { pattern, place, test } => {
                let mut inside = |this: &mut Self| {
                    let binding = (!bindings(pattern).is_empty()).then(|| this.bind(pattern, place));
                    let inside = this.passing(rest, then);
                    quote!({ #binding #inside })
                };
                match test {
                    Some(test) => self.under(Some(test), inside),
                    None => self.scoped(&mut inside),
                }
            }
        }
    }

    /// Each lane takes the first arm that it passes. `is_total` says that there is always one.
    fn masked_arms(&mut self, arms: &[Arm<'_>], is_total: bool, span: Span) -> Lowered {
        let [taken, before, slot] = [(); 3].map(|()| self.temporary(span));
        let level = self.level(span);
        let (mut tokens, mut forms) = (Tokens::new(), Vec::new());
        for (index, arm) in arms.iter().enumerate() {
            let depth = self.regions.len();
            let mut body = |this: &mut Self| {
                // After a single test, the lanes that are not running need not be left out.
                let is_single = this.regions.len() == depth + 1 + usize::from(index > 0);
                let mask =
                    if is_single { &this.region().passing } else { &this.region().mask }.clone();
                let note = (index + 1 < arms.len()).then(|| quote!(#taken |= #mask;));
                let value = (arm.body)(this);
                let is_first =
                    !forms.iter().any(|form| !matches!(form, Form::Unit | Form::Diverges));
                let lanes = this.surely_lanes(&value);
                forms.push(value.form);
                this.spend(1);
                // The lanes that no arm has taken yet get this value until one does.
                match value.has_value() && is_total {
                    true if is_first => quote!(#note #slot = #lanes;),
                    true => {
                        quote_spanned!(value.span=> #note #slot = __flow::Blend::mix(#before, #slot, #lanes);)
                    }
                    false if value.has_value() => {
                        quote_spanned!(value.span=> #note let () = #value;)
                    }
                    false => quote!(#note #value;),
                }
            };
            let mut then = |this: &mut Self| {
                if this.regions.len() == depth { this.under(None, &mut body) } else { body(this) }
            };
            tokens.extend(if index == 0 {
                self.passing(&arm.clauses, &mut then)
            } else {
                let inside =
                    self.under(Some(quote!(!#taken)), |this| this.passing(&arm.clauses, &mut then));
                quote!(let #before = #taken; #inside)
            });
        }
        if arms.len() > 1 {
            tokens = quote!(let mut #taken = !__flow::all::<#level>(); #tokens);
        }
        if is_total && forms.iter().all(|form| *form == Form::Diverges) {
            Lowered { form: Form::Diverges, ..Lowered::unit(self.diverging(tokens), span) }
        } else if is_total && forms.iter().any(|form| !matches!(form, Form::Unit | Form::Diverges))
        {
            let tokens = quote_spanned!(span=> ({ let mut #slot = __flow::zero::<#level, _>(); #tokens #slot }));
            let form = if forms.contains(&Form::Unit) { Form::Unit } else { Form::Value };
            Lowered { form, ..Lowered::new(tokens, Kind::of(form == Form::Value), span) }
        } else {
            Lowered::unit(quote!(({ #tokens })), span)
        }
    }

    pub(super) fn let_else(&mut self, pattern: &Pat, value: &Expr, otherwise: &Expr) -> Tokens {
        let real = self.expr(value);
        if is_real(&real.kind) {
            let (otherwise, lanes) =
                (self.expr(otherwise), self.lanes_pattern(pattern, &real.kind));
            let widenings = self.declare_all(pattern, &real.kind, &[]);
            return quote!(let #lanes = (#real) else { #otherwise }; #widenings);
        }
        let (setup, place, _) = self.scrutinee(value);
        let leave = self.pattern_test(pattern, &place.tokens).map(|test| {
            self.under(Some(quote!(!#test)), |this| match this.expr(otherwise) {
                leaves if leaves.form == Form::Diverges => quote!(#leaves;),
                _ => {
                    super::refuse(
                        otherwise.span(),
                        "this must end in `return`, `break`, `continue` or `panic!`",
                    )
                    .tokens
                }
            })
        });
        let binding = self.bind(pattern, &place);
        quote!(#setup #leave #binding)
    }

    /// `&&` and `||`. The right side runs only for the lanes that the left side leaves open.
    pub(super) fn logical(&mut self, ExprBinary { left, op, right, .. }: &ExprBinary) -> Lowered {
        let (is_and, span, left) = (matches!(op, BinOp::And(_)), op.span(), self.expr(left));
        if !left.varies() {
            let right = self.expr(right);
            if !right.varies() {
                return Lowered::new(quote!(#left #op #right), Kind::Uniform, span);
            }
            let (right, all) = (
                self.condition(&right),
                self.condition(&Lowered::new(quote!(!#is_and), Kind::Uniform, span)),
            );
            return Lowered::new(
                quote!((if (#left) == #is_and { #right } else { #all })),
                Kind::Lanes,
                span,
            );
        }
        let (result, left) = (self.temporary(span), self.condition(&left));
        let open = if is_and { quote!(#result) } else { quote!(!#result) };
        let right = self.under(Some(open), |this| {
            let right = this.expr(right);
            let right = this.condition(&right);
            if is_and { quote!(#result &= #right;) } else { quote!(#result |= #right;) }
        });
        Lowered::new(quote!(({ let mut #result = #left; #right #result })), Kind::Lanes, span)
    }
}
