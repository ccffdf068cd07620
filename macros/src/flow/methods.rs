//! Calls of methods.
//!
//! A name that the lanes have is called as it is. Any other must be a helper's, and is called by the name of
//! that helper's lanes.

use proc_macro2::{Span, TokenStream as Tokens};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, GenericArgument, Ident};

use super::places::Gather;
use super::regions::RISKY;
use super::scope::Lent;
use super::{Dialect, Handle, Kind, Lowered, Lowering, names, refuse, syntax};

const SEARCH: &str =
    "which items this takes would differ between entities; write a `for` loop with an `if` in it";

/// A call of a method that must be a helper.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Unknown {
    pub(super) name: String,
    arguments: usize,
    has_receiver: bool,
}

/// What such a call finds if it isn't one. It can't be called, and its error says why.
pub(super) fn hint(
    (index, Unknown { name, arguments, has_receiver }): (usize, &Unknown),
) -> Tokens {
    let (method, marker, owner) = (
        names::helper_name(name, Span::call_site()),
        format_ident!("__Marked{index}"),
        format_ident!("__Has{index}"),
    );
    let message = format!(
        "`{name}` is called with values that differ between entities, and it is neither a method of the lanes nor a helper"
    );
    // The compiler tries `&mut self` last, so this hides no method of a value or a `&`.
    let (receiver, parameters) =
        (has_receiver.then(|| quote!(&mut self,)), vec![quote!(_: impl Sized); *arguments]);
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = "not a helper", note = "if it is your own, put `#[helper]` on its `impl`; if not, check that there is such a method, and write out what it does")]
        trait #marker {}
        trait #owner<L: __flow::Simd> {
            fn #method<R>(#receiver _: impl __flow::Running<L>, #(#parameters),*) -> R where Self: #marker { loop {} }
        }
        impl<L: __flow::Simd, T: __flow::Widen<L>> #owner<L> for T {}
    }
}

impl Lowering {
    pub(super) fn helper_name(
        &mut self,
        name: &Ident,
        arguments: usize,
        has_receiver: bool,
    ) -> Ident {
        self.spend(RISKY);
        self.calls_helpers = true;
        self.helpers.insert(Unknown {
            name: syn::ext::IdentExt::unraw(name).to_string(),
            arguments,
            has_receiver,
        });
        names::helper_name(&name.to_string(), name.span())
    }

    pub(super) fn method(&mut self, call: &ExprMethodCall, is_statement: bool) -> Lowered {
        if let Some(plain) = self.desugared_method(call).or_else(|| self.nearest(call)) {
            return plain;
        }
        let is_handle =
            self.named(&call.receiver).is_some_and(|it| matches!(it.kind, Kind::Handle(_)));
        if self.dialect != Dialect::Effect
            && (is_handle || !names::is_builtin(&call.method.to_string()))
            && call.args.iter().any(syntax::may_leave)
        {
            let mut call = call.clone();
            let (lets, end) = (self.hoist(call.args.iter_mut()), is_statement.then(|| quote!(;)));
            return self.expr(&syn::parse_quote!({ #lets #call #end }));
        }
        let ExprMethodCall { method, turbofish, args, .. } = call;
        let (name, span, borrowed) = (method.to_string(), method.span(), self.borrowed.len());
        if names::may_write(&name) || is_statement {
            self.borrow(&call.receiver);
        }
        let receiver = if names::only_reads(&name) && !is_statement {
            self.expr(&call.receiver)
        } else {
            self.writable(&call.receiver)
        };
        if let Some(plain) = self.optional_method(call, &receiver) {
            return plain;
        }
        if let Kind::Handle(handle) = receiver.kind {
            return self.handle_method(call, &receiver, handle);
        }

        let has_lanes = receiver.varies() || self.mentions_lanes(quote!(#args));
        let item = receiver.kind.item();
        let arguments = self.arguments(
            args,
            &if name == "fold" { vec![Kind::of(has_lanes), item] } else { vec![item] },
        );
        let has_level = turbofish.as_ref().is_some_and(|generics| self.mentions_level(generics));
        let varies = has_level || receiver.varies() || arguments.iter().any(Lowered::varies);
        self.called(borrowed, varies && (is_statement || !names::is_builtin(&name)));
        let as_it_is = |receiver: &dyn quote::ToTokens| quote_spanned!(span=> #receiver.#method #turbofish(#(#arguments),*));
        let form = names::form_of(&name);
        if !varies {
            if name.starts_with("fetch_")
                && names::is_plain_mutator(&name)
                && !is_statement
                && matches!(self.dialect, Dialect::Kernel | Dialect::Plain)
            {
                return refuse(
                    span,
                    "several entities would get the same value from this; make it a statement of its own, or a `let` whose variable only effects use",
                );
            }
            self.spend(if names::is_builtin(&name) && !names::may_panic(&name) {
                0
            } else {
                RISKY
            });
            // The user's own method of such a name may write, and would do so for the lanes outside the branch too.
            let is_outside = self
                .named(&call.receiver)
                .is_some_and(|it| it.is_mutable && it.home < self.regions.len());
            let mut tokens = match is_outside && names::is_of_lanes(&name) {
                true => as_it_is(&quote_spanned!(span=> (*&#receiver))),
                false => as_it_is(&receiver),
            };
            if names::uses_system_maths(&name) {
                let lanes = as_it_is(&quote_spanned!(span=> #receiver.__receiver().__lift()));
                tokens = quote_spanned!(span=> __flow::Lower(#lanes).__lower());
            }
            return Lowered { form, ..Lowered::new(tokens, Kind::Uniform, span) };
        } else if matches!(receiver.kind, Kind::Holder(_))
            || names::is_of_holders(&name, &receiver.kind)
        {
            return self.holder_method(call, &receiver, arguments);
        }

        let (running, marker) = (self.running(), self.marker(span));
        if receiver.kind == Kind::Uniform
            && names::searches(&name)
            && matches!(args.first(), Some(Expr::Closure(_)))
        {
            return refuse(span, SEARCH);
        }
        let changes = is_statement || names::is_plain_mutator(&name) && !names::is_of_lanes(&name);
        let changes_masked = changes && !self.region().is_whole;
        let tokens = if matches!(&*name, "any" | "all") && arguments.len() == 1 {
            let method = format_ident!("__{name}", span = span);
            quote!(#receiver.#method(#(#arguments)*))
        } else if !names::is_builtin(&name) || changes_masked {
            let (helper, caller) =
                (self.helper_name(method, arguments.len(), true), self.caller(span));
            let lent = match self.named(&call.receiver) {
                Some(variable) => variable.lent,
                None if syntax::calls(&call.receiver, names::may_lend) => Lent::Perhaps,
                None => Lent::No,
            };
            if lent == Lent::Perhaps {
                self.unhinted.insert(syn::ext::IdentExt::unraw(method).to_string());
            }
            let receiver = match lent {
                Lent::Yes => quote_spanned!(span=> (*#receiver)),
                _ => receiver.tokens,
            };
            quote_spanned!(span=> #receiver.#helper #turbofish(#caller, #(#arguments),*))
        } else if form != super::Form::Value {
            as_it_is(&receiver)
        } else {
            self.spend(names::cost(&name));
            self.has_chain |= names::uses_system_maths(&name) && self.region().is_whole;
            let receiver = match receiver.kind {
                Kind::Uniform => quote_spanned!(span=> #receiver.__spread(#marker).__lift()),
                _ => receiver.tokens,
            };
            let arguments = Vec::from_iter(arguments.iter().map(|it| {
                if it.form == super::Form::None { self.lanes(it) } else { it.tokens.clone() }
            }));
            let divisor = self.temporary(span);
            match self.zero_check(&divisor, span).filter(|_| names::method_divides(&name)) {
                Some(check) => {
                    quote_spanned!(span=> #receiver.#method({ let #divisor = #(#arguments)*; #check #divisor }).__finish(#running))
                }
                None if matches!(&*name, "rotate_left" | "rotate_right")
                    && !self.region().is_whole =>
                {
                    quote_spanned!(span=> __flow::rotated(#receiver.#method(#(#arguments),*)).__finish(#running))
                }
                None => {
                    quote_spanned!(span=> #receiver.#method #turbofish(#(#arguments),*).__finish(#running))
                }
            }
        };
        Lowered { form, ..Lowered::new(tokens, Kind::Lanes, span) }
    }

    fn handle_method(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Lowered,
        handle: Handle,
    ) -> Lowered {
        let (name, span, turbofish) =
            (call.method.to_string(), call.method.span(), &call.turbofish);
        // What `map` and `each` are given is plain code.
        let arguments = Vec::from_iter(call.args.iter().map(|argument| match argument {
            Expr::Closure(_) => {
                self.has_closures = true;
                self.write_mentioned(quote!(#argument));
                quote!(#argument)
            }
            _ => match self.expr(argument) {
                id if handle == Handle::Lookup && name == "get" => self.lanes(&id),
                other => other.tokens,
            },
        }));
        if matches!(&*name, "get" | "gather") {
            self.may_repeat();
        }
        let asks = handle == Handle::Active && matches!(&*name, "any" | "all");
        let method =
            if asks { format_ident!("__{name}", span = span) } else { call.method.clone() };
        self.spend(if asks || name.starts_with("add") { 2 } else { RISKY });
        let tokens = quote!(#receiver.#method #turbofish(#(#arguments),*));
        match (handle, &*name) {
            (Handle::Active, "only") => Lowered::new(tokens, Kind::Handle(handle), span),
            (Handle::Lookup, "get") => Lowered::new(tokens, Kind::Found, span),
            (_, "add" | "add_where" | "push" | "push_where" | "store_where" | "each") => {
                Lowered::unit(tokens, span)
            }
            _ => Lowered::new(tokens, Kind::Lanes, span),
        }
    }

    /// A method of an array, an iterator or an option that holds lanes, or one that makes such a thing.
    fn holder_method(
        &mut self,
        call: &ExprMethodCall,
        receiver: &Lowered,
        mut arguments: Vec<Lowered>,
    ) -> Lowered {
        let (method, span, item) = (&call.method, call.method.span(), receiver.kind.item());
        let name = method.to_string();
        let is_outside = self.root(&call.receiver).is_some_and(|it| {
            it.is_mutable && it.home < self.regions.len() && matches!(it.kind, Kind::Holder(_))
        });
        let is_lent = names::is_plain_mutator(&name)
            && !self.region().is_whole
            && receiver.varies()
            && self.named(&call.receiver).is_none_or(|it| !it.is_mutable);
        if is_lent || is_outside && names::may_write(&name) && !name.ends_with("_mut") {
            return refuse(
                span,
                "under a branch, this would change the list or iterator for the entities that didn't take it",
            );
        } else if names::searches(&name)
            && arguments.iter().any(|it| it.kind == Kind::Lanes.holder())
            && self.dialect != Dialect::Lanes
        {
            return refuse(span, SEARCH);
        } else if name == "get" && !receiver.varies() && call.args.len() == 1 {
            let (index, mut gather) = (self.index(&call.args[0]), Gather::default());
            let key = self.key(index, &mut gather);
            let gathered = self.gathered(
                gather,
                &Lowered::new(
                    quote_spanned!(span=> #receiver.get(#key).copied()),
                    Kind::Uniform,
                    span,
                ),
            );
            return Lowered::new(
                quote_spanned!(span=> __flow::parts(#gathered)),
                Kind::Found,
                span,
            );
        }
        let last = arguments.last().map_or(Kind::Lanes, |it| it.kind.item());
        let kind = match &*name {
            "len" | "count" | "is_empty" | "is_some" | "is_none" => Kind::Uniform,
            "enumerate" => Kind::tuple(vec![Kind::Uniform, item]).holder(),
            "zip" => Kind::tuple(vec![item, last]).holder(),
            "map" => last.holder(),
            "unwrap" | "expect" => item,
            "fold" | "sum" | "unwrap_or" => Kind::Lanes,
            _ => (if receiver.varies() { item } else { Kind::Lanes }).holder(),
        };
        if matches!(&*name, "fold" | "unwrap_or") && !arguments.is_empty() {
            arguments[0].tokens = self.lanes(&arguments[0]);
        }
        let turbofish = match call.turbofish.as_ref().and_then(|it| it.args.first()) {
            Some(GenericArgument::Type(ty)) if name == "sum" => {
                let ty = self.lanes_type(ty);
                quote!(::<#ty>)
            }
            _ => quote::ToTokens::to_token_stream(&call.turbofish),
        };
        self.spend(if names::may_panic(&name) { RISKY } else { 8 });
        let mut tokens = quote_spanned!(span=> #receiver.#method #turbofish(#(#arguments),*));
        if receiver.kind == Kind::Lanes {
            let running = self.running();
            tokens = quote_spanned!(span=> #tokens.__finish(#running));
        }
        let is_inferred = name == "sum" && call.turbofish.is_none();
        let form = if is_inferred { super::Form::Inferred } else { super::Form::Value };
        Lowered { form, ..Lowered::new(tokens, kind, span) }
    }
}
