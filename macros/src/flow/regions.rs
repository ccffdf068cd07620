//! Stretches of code that share a mask, and the exits that leave them.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, Lifetime};

use super::scope::Key;
use super::{Dialect, Form, Kind, Lowered, Lowering, active, refuse};

/// Code of more operations than this is skipped when no lane runs it.
const MOST_UNSKIPPED: u32 = 12;

/// The cost of what must be skipped then, because it may panic or never end.
pub(super) const RISKY: u32 = 1000;

/// The work since the last test for running lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) operations: u32,
    /// Whether it has arithmetic on uniforms, which can panic in a debug build.
    pub(super) may_overflow: bool,
}

impl Cost {
    pub(super) fn plus(self, other: Cost) -> Cost {
        Cost {
            operations: self.operations + other.operations,
            may_overflow: self.may_overflow | other.may_overflow,
        }
    }

    pub(super) fn is_worth_skipping(self) -> bool {
        self.operations > MOST_UNSKIPPED
    }
}

#[derive(Clone)]
pub(super) struct Region {
    pub(super) mask: Ident,
    pub(super) label: Lifetime,
    /// The lanes that pass its condition, whether or not they were running.
    pub(super) passing: Ident,
    /// Whether it has every lane, or all that count. Then an assignment needs no blend.
    pub(super) is_whole: bool,
    /// Whether its mask has only active lanes. Most don't, so that a cheap branch never works those out.
    pub(super) is_exact: bool,
    /// For each term, the members that it may write.
    pub(super) writes: BTreeMap<usize, u64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Construct {
    Function,
    Loop,
    Block,
}

/// What `break`, `continue` or `return` can go to.
pub(super) struct Exit {
    pub(super) construct: Construct,
    pub(super) label: Option<String>,
    pub(super) key: Key,
    /// The index of its first region. A function always has one, and the others only if they are masked.
    pub(super) depth: usize,
    /// Whether lanes leave it one by one.
    pub(super) is_masked: bool,
    /// The variable that then collects their values.
    pub(super) slot: Ident,
    pub(super) has_value: bool,
    pub(super) is_left: bool,
    /// Whether a `continue` has named it so far.
    pub(super) is_continued: bool,
    /// The variables that end with it, if it is a loop.
    pub(super) scratch: Vec<Key>,
}

impl Lowering {
    pub(super) fn region(&self) -> &Region {
        self.regions.last().expect("a function has a region")
    }

    /// The running lanes, which are all active.
    pub(super) fn running(&self) -> Tokens {
        let (Region { mask, is_whole, is_exact, .. }, active) = (self.region(), active());
        match (is_whole, is_exact) {
            (true, _) => quote!(#active),
            (_, true) => quote!(#mask),
            _ => quote!((#mask & #active)),
        }
    }

    /// The same, for a helper.
    pub(super) fn caller(&self, span: Span) -> Tokens {
        let running = self.running();
        match self.region().is_whole {
            true => quote_spanned!(span=> __flow::Everyone(#running)),
            false => quote_spanned!(span=> __flow::Only(#running)),
        }
    }

    pub(super) fn spend(&mut self, operations: u32) {
        self.cost.operations += operations;
    }

    /// Gives the cost of `work` apart from the rest.
    pub(super) fn measured<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Cost) {
        let before = std::mem::take(&mut self.cost);
        let result = work(self);
        (result, std::mem::replace(&mut self.cost, before))
    }

    pub(super) fn open(&mut self, is_whole: bool, is_exact: bool) -> Region {
        let mask = self.temporary(Span::call_site());
        let label = Lifetime::new(&format!("'{mask}"), Span::mixed_site());
        let passing = self.temporary(Span::call_site());
        self.regions.push(Region {
            mask,
            label,
            passing,
            is_whole,
            is_exact,
            writes: BTreeMap::new(),
        });
        self.region().clone()
    }

    /// Whether code of this cost should run in a region. It spends what may run without any lanes.
    pub(super) fn should_run(&mut self, region: &Region, cost: Cost) -> Tokens {
        let (mask, level, active) = (&region.mask, &self.level, active());
        // Padding can only make harmless code run in vain.
        let any = if region.is_exact || (cost.operations < RISKY && !cost.may_overflow) {
            quote!(__flow::any(#mask))
        } else {
            quote!(__flow::any_active(#mask, #active))
        };
        if cost.is_worth_skipping() {
            self.spend(2);
            return any;
        }
        let debug = cost.may_overflow.then(|| quote!(&&!::core::cfg!(debug_assertions)));
        let test = quote!((const { <#level as __flow::Simd>::LANES > 1 #debug } || #any));
        self.spend(cost.operations + 1);
        test
    }

    /// Lowers statements for the running lanes that are in `narrower`.
    pub(super) fn under(
        &mut self,
        narrower: Option<Tokens>,
        work: impl FnOnce(&mut Self) -> Tokens,
    ) -> Tokens {
        let Region { mask: outer, is_whole, is_exact, .. } = self.region().clone();
        let passing = self.open(false, is_exact).passing;
        let (narrower, start) = match narrower {
            Some(narrower) => {
                (narrower, if is_whole { quote!(#passing) } else { quote!(#outer & #passing) })
            }
            None => (quote!(#outer), quote!(#passing)),
        };
        let (body, cost) = self.measured(|this| this.scoped(work));
        let region = self.regions.pop().expect("it was opened");
        let (test, Region { mask, label, .. }) = (self.should_run(&region, cost), &region);
        let (notes, start) = (
            region.notes(),
            if cost.is_worth_skipping() { quote!(__flow::settled(#start)) } else { start },
        );
        quote!({
            let #passing = #narrower;
            let mut #mask = #start;
            if #test {
                #notes
                #label: { #body }
            }
        })
    }

    pub(super) fn enter(
        &mut self,
        construct: Construct,
        label: Option<&Lifetime>,
        key: Key,
    ) -> bool {
        let (is_masked, slot) = (self.facts.contains(&key), self.temporary(Span::call_site()));
        let (label, depth) = (label.map(Lifetime::to_string), self.regions.len());
        self.exits.push(Exit {
            construct,
            label,
            key,
            depth,
            is_masked,
            slot,
            has_value: false,
            is_left: false,
            is_continued: false,
            scratch: Vec::new(),
        });
        is_masked
    }

    /// The value with which the lanes of the current region leave `exits[index]`: as a statement if that is masked.
    pub(super) fn leave_with(&mut self, index: usize, value: &Lowered) -> Tokens {
        if !value.has_value() {
            return if self.exits[index].is_masked {
                quote!(#value;)
            } else {
                value.tokens.clone()
            };
        }
        self.exits[index].has_value = true;
        let Exit { key, is_masked, slot, .. } = &self.exits[index];
        if *is_masked {
            let (value, mask) = (self.surely_lanes(value), &self.region().mask);
            return quote!({ let value = #value; __flow::assign(#mask, value, &mut #slot); });
        }
        let key = key.part("value");
        if value.varies() && self.exits[index].is_left {
            self.facts.insert(key.clone());
        }
        let is_result = index == 0 && self.dialect == Dialect::Plain;
        if is_result || self.facts.contains(&key) {
            self.lanes(value)
        } else {
            value.tokens.clone()
        }
    }

    /// Ends a construct. `tokens` are its code, and `last` is the value at its end, if it has an end.
    pub(super) fn finish(&mut self, tokens: Tokens, last: Option<&Lowered>, span: Span) -> Lowered {
        let Exit { key, is_masked, slot, has_value, is_left, construct, .. } =
            self.exits.pop().expect("it was entered");
        let ends = is_left || last.is_some_and(|last| last.form != Form::Diverges);
        let mut done = Lowered::unit(tokens, span);
        if has_value {
            let varies = is_masked || self.facts.contains(&key.part("value"));
            (done.form, done.kind) = (
                Form::Value,
                last.filter(|_| !varies).map_or(Kind::of(varies), |it| it.kind.clone()),
            );
        } else if !ends {
            done.form = Form::Diverges;
        }
        if is_masked {
            let level = self.level(span);
            done.tokens = match done.form {
                Form::Value => {
                    quote_spanned!(span=> ({ let mut #slot = __flow::zero::<#level, _>(); #done; #slot }))
                }
                Form::Diverges if construct != Construct::Function => self.diverging(done.tokens),
                _ => quote!(({ #done; })),
            };
        }
        done
    }

    /// For code that every running lane leaves, so that the compiler knows it.
    pub(super) fn diverging(&self, tokens: Tokens) -> Tokens {
        let label = &self.region().label;
        quote!(({ #tokens; break #label }))
    }

    /// `break`, `continue` or `return`, by the word.
    pub(super) fn exit(
        &mut self,
        word: &str,
        label: Option<&Lifetime>,
        value: Option<&Expr>,
        span: Span,
    ) -> Lowered {
        let name = label.map(Lifetime::to_string);
        let wanted = |exit: &Exit| match (exit.construct, &name) {
            (Construct::Function, _) => true,
            _ if word == "return" => false,
            (construct, None) => construct == Construct::Loop,
            (_, name) => exit.label == *name,
        };
        let index = self.exits.iter().rposition(wanted).expect("a function is entered first");
        let leaves_function = self.exits[index].construct == Construct::Function;
        if leaves_function && self.dialect == Dialect::Effect && index == 0 {
            return refuse(
                span,
                &format!(
                    "`{word}` can't leave a statement that runs as an effect; decide before that statement, with an `if` round it"
                ),
            );
        } else if leaves_function && word != "return" {
            return refuse(span, &format!("`{word}` is outside a loop"));
        }

        let open = self.regions.len();
        for exit in &self.exits[index..] {
            if open > exit.depth + usize::from(exit.construct == Construct::Function) {
                self.facts.insert(exit.key.clone());
            }
        }
        self.exits[index].is_left |= word != "continue";
        self.exits[index].is_continued |= word == "continue";
        let value = value.map(|value| self.expr(value)).map(|value| self.leave_with(index, &value));
        let Exit { is_masked, depth, .. } = self.exits[index];
        let tokens = if is_masked {
            let Region { mask, label, .. } = self.region().clone();
            let left = &mut self.regions[depth + usize::from(word == "continue")..open - 1];
            left.iter_mut().for_each(|region| region.is_whole = false);
            let masks = left.iter().map(|region| &region.mask);
            self.narrowings += 1;
            quote!(({ #value #(#masks &= !#mask;)* break #label }))
        } else if leaves_function {
            let label = &self.regions[depth].label;
            quote!(break #label #value)
        } else {
            let word = Ident::new(word, span);
            quote!(#word #label #value)
        };
        Lowered { form: Form::Diverges, ..Lowered::unit(tokens, span) }
    }
}
