//! Functions, blocks and `let`.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprBlock, ExprMacro, Local, Pat, Stmt, Type};

use super::regions::{Construct, Cost, Region};
use super::scope::{Key, Lent, words};
use super::statements::{discarded, terminated};
use super::{Dialect, Form, Handle, Kind, Lowered, Lowering, Parameter, names, syntax};

impl Lowering {
    pub(super) fn function(&mut self, block: &Block, parameters: &[Parameter]) -> Tokens {
        let (span, level) = (block.brace_token.span.open(), self.level.clone());
        let mut bindings = Tokens::new();
        let body =
            self.body(Key::new("fn", span), quote!(__flow::all::<#level>()), true, span, |this| {
                for Parameter { pattern, value, kind, is_lent, term } in parameters {
                    let is_repeated = this.repeated.contains(&syntax::bound_name(pattern));
                    let kind = if *kind == Kind::Handle(Handle::Extractor) && is_repeated {
                        Kind::Target(0)
                    } else {
                        kind.clone()
                    };
                    bindings.extend(
                        this.bind(pattern, &Lowered::new(value.clone(), kind, pattern.span())),
                    );
                    if syntax::simple_binding(pattern).is_some()
                        && let Some(variable) = this.variables.last_mut()
                    {
                        variable.term = *term;
                        variable.lent = if *is_lent { Lent::Yes } else { Lent::No };
                    }
                }
                match this.dialect {
                    Dialect::Kernel => this.statements(&terminated(block).stmts, span),
                    _ => this.statements(&block.stmts, span),
                }
            });
        let targets = self
            .variables
            .iter()
            .filter(|it| matches!(it.kind, Kind::Target(_)))
            .map(|it| it.name.clone());
        let body = self.with_log(body.tokens, &Vec::from_iter(targets));
        quote!(#bindings #body)
    }

    /// The body of a function or a closure, whose lanes are those of `mask`.
    pub(super) fn body(
        &mut self,
        key: Key,
        mask: Tokens,
        is_whole: bool,
        span: Span,
        work: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        self.enter(Construct::Function, None, key);
        let Region { mask: name, label, .. } = self.open(is_whole, false);
        let last = work(self);
        let tokens = self.leave_with(self.exits.len() - 1, &last);
        let notes = self.regions.pop().expect("it was opened").notes();
        let mut done = self.finish(quote!(#label: { #tokens }), Some(&last), span);
        done.tokens = quote!({ #notes let mut #name = #mask; #done });
        done
    }

    pub(super) fn block(&mut self, block: &Block) -> Lowered {
        self.scoped(|this| this.statements(&block.stmts, block.brace_token.span.open()))
    }

    /// A block whose value isn't used.
    pub(super) fn unit_block(&mut self, block: &Block) -> Lowered {
        self.block(&terminated(block))
    }

    pub(super) fn labelled_block(&mut self, ExprBlock { label, block, .. }: &ExprBlock) -> Lowered {
        let Some(label) = label else { return self.block(block) };
        let span = label.name.span();
        let is_masked = self.enter(Construct::Block, Some(&label.name), Key::new("block", span));
        let mut last = None;
        let mut inside = |this: &mut Self| {
            let value = last.insert(this.block(block));
            this.leave_with(this.exits.len() - 1, value)
        };
        let tokens = if is_masked {
            self.under(None, inside)
        } else {
            let body = inside(self);
            quote!((#label { #body }))
        };
        self.finish(tokens, last.as_ref(), span)
    }

    /// Some statements, in braces. They leave their variables in scope.
    pub(super) fn statements(&mut self, mut rest: &[Stmt], span: Span) -> Lowered {
        // Each statement, with its cost and whether lanes may leave the region in it.
        let mut lowered: Vec<(Tokens, Cost, bool)> = Vec::new();
        let mut last = Lowered::unit(Tokens::new(), span);
        let outside = self.variables.len();
        while !rest.is_empty() {
            self.scratch = self.ending_with(rest, outside);
            let (narrowings, borrowed) = (self.narrowings, self.borrowed.len());
            let (next, cost) = self.measured(|this| this.next_statement(&mut rest));
            self.borrowed.truncate(borrowed);
            self.scratch = None;
            lowered.push((
                next.tokens.clone(),
                cost,
                self.narrowings > narrowings && next.form != Form::Diverges,
            ));
            if last.form != Form::Diverges {
                last = next;
            }
        }
        let (region, mut after, mut tokens) = (self.region().clone(), Cost::default(), Vec::new());
        for (statement, cost, narrows) in lowered.into_iter().rev() {
            if narrows && !region.is_whole && !tokens.is_empty() {
                let (test, cost) = self.measured(|this| this.should_run(&region, after));
                let label = &region.label;
                tokens.push(quote!(if !#test { break #label; }));
                after = cost;
            }
            tokens.push(statement);
            after = after.plus(cost);
        }
        self.cost = self.cost.plus(after);
        tokens.reverse();
        Lowered { tokens: quote_spanned!(span=> { #(#tokens)* }), ..last }
    }

    /// If the first statement is a loop: the variables from `outside` on that no later statement names.
    fn ending_with(&self, statements: &[Stmt], outside: usize) -> Option<(usize, Vec<Key>)> {
        let [Stmt::Expr(Expr::While(_) | Expr::Loop(_) | Expr::ForLoop(_), _), later @ ..] =
            statements
        else {
            return None;
        };
        let named = words(quote!(#(#later)*));
        let ending = self.variables[outside..]
            .iter()
            .filter(|it| !named.iter().any(|word| it.name == word.0));
        Some((self.exits.len(), ending.map(|variable| variable.key.clone()).collect()))
    }

    /// Takes a statement, or several that are one effect.
    fn next_statement(&mut self, rest: &mut &[Stmt]) -> Lowered {
        if let Some(effect) = self.effect_in(rest) {
            return Lowered::unit(quote!(#effect;), effect.span);
        }
        let statement = rest.split_off_first().expect("there is one");
        let (expr, has_semicolon) = match statement {
            Stmt::Local(local) => return Lowered::unit(self.local(local), local.let_token.span),
            Stmt::Item(item) => {
                if let Some(tokens) = self.postpone(item) {
                    return Lowered::unit(tokens, Span::call_site());
                }
                if let syn::Item::Macro(declared) = item {
                    self.has_closures = true;
                    self.macros.extend(declared.ident.iter().map(ToString::to_string));
                }
                return Lowered::unit(item.to_token_stream(), Span::call_site());
            }
            Stmt::Expr(expr, semicolon) => (expr, semicolon.is_some()),
            Stmt::Macro(call) => (
                &Expr::Macro(ExprMacro { attrs: call.attrs.clone(), mac: call.mac.clone() }),
                call.semi_token.is_some(),
            ),
        };
        if rest.is_empty() && !has_semicolon {
            return self.expr(expr);
        }
        let value = match syntax::bare(expr) {
            Expr::MethodCall(call) => self.method(call, true),
            _ => self.expr(&discarded(expr)),
        };
        let attributes = syntax::conditions(expr);
        let tokens =
            if attributes.is_empty() { quote!(#value;) } else { quote!(#attributes { #value; }) };
        let form = if value.form == Form::Diverges && attributes.is_empty() {
            Form::Diverges
        } else {
            Form::Unit
        };
        Lowered { form, ..Lowered::unit(tokens, value.span) }
    }

    fn local(&mut self, Local { attrs, pat, init, .. }: &Local) -> Tokens {
        let (pattern, ty) = match pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            other => (other, None),
        };
        let simple = syntax::simple_binding(pattern);
        let is_widened = simple.is_some_and(|it| {
            self.facts.contains(&Key::new(&it.ident.to_string(), it.ident.span()))
        });
        let Some(init) = init else {
            let Some(binding) = simple else {
                self.declare_all(pattern, &Kind::Uniform, &[]);
                return quote!(#(#attrs)* let #pat;);
            };
            let (name, level) = (&binding.ident, self.level(binding.ident.span()));
            let ty = ty.map(|ty| self.lanes_type(ty)).into_iter();
            self.declare(name, true, Kind::Uniform, &[]);
            return match is_widened {
                true => {
                    quote_spanned!(name.span()=> #(#attrs)* let mut #name #(: #ty)* = __flow::zero::<#level, _>();)
                }
                false => quote!(#(#attrs)* let #pat;),
            };
        };
        if let (Some(binding), Expr::Closure(closure), None) = (simple, &*init.expr, ty) {
            return self.named_closure(binding, closure);
        } else if let Some((_, otherwise)) = &init.diverge {
            return self.let_else(pattern, &init.expr, otherwise);
        }

        let borrowed = self.borrowed.len();
        let mut value = self.expr(&init.expr);
        let aliases = self.borrowed.split_off(borrowed);
        let mut ty = ty.map(|ty| self.typed(ty, &mut value));
        if is_widened && value.form == Form::None && ty.is_none() {
            value = Lowered::new(self.lanes(&value), Kind::Lanes, value.span);
        }
        let lanes_pattern = self.lanes_pattern(pattern, &value.kind);
        let widenings = self.declare_all(pattern, &value.kind, &aliases);
        if simple.is_some()
            && let Some(variable) = self.variables.last_mut()
        {
            variable.lent = match syntax::bare(&init.expr) {
                Expr::Reference(it) if it.mutability.is_some() => Lent::Yes,
                Expr::Path(_) => Lent::Perhaps,
                call if syntax::calls(call, names::may_lend) => Lent::Perhaps,
                _ => Lent::No,
            };
        }
        let ty = ty.take().into_iter();
        quote!(#(#attrs)* let #lanes_pattern #(: #ty)* = #value; #widenings)
    }

    /// The type to write for one that the user gave to `value`, which it makes fit.
    pub(super) fn typed(&self, ty: &Type, value: &mut Lowered) -> Tokens {
        if names::mentions_level(ty.to_token_stream(), &self.level)
            && self.dialect != Dialect::Effect
        {
            if value.kind == Kind::Uniform {
                value.kind = Kind::Lanes;
            }
        } else if matches!(value.kind, Kind::Lanes | Kind::Tuple(_))
            && !matches!(ty, Type::Infer(_))
        {
            *value = Lowered::new(self.lanes(value), Kind::Lanes, value.span);
            return self.lanes_type(ty);
        }
        ty.to_token_stream()
    }

    pub(super) fn lanes_type(&self, ty: &Type) -> Tokens {
        names::lanes_type(ty, &self.level, &quote_spanned!(ty.span()=> __flow))
    }

    /// `let pattern = value;`, where the pattern always matches.
    pub(super) fn bind(&mut self, pattern: &Pat, value: &Lowered) -> Tokens {
        let lanes_pattern = self.lanes_pattern(pattern, &value.kind);
        let widenings = self.declare_all(pattern, &value.kind, &[]);
        quote!(let #lanes_pattern = #value; #widenings)
    }
}
