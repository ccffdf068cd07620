//! The derives that go through a struct's fields: `Bundle`, `Terms`, `Params` and `Blend`.
//!
//! The unsafe impls are written by macros of `harrow-ecs`, beside their traits.

use proc_macro2::{Group, Span, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Fields, GenericParam, Ident, Member};

use crate::kernel::nested;

/// A struct, with `'static` for each of its lifetimes.
struct Shape<'a> {
    input: &'a DeriveInput,
    fields: &'a Fields,
    members: Vec<Member>,
    /// A variable for each field.
    names: Vec<Ident>,
    types: Vec<Tokens>,
    /// Those of its types and constants. Each list ends in a comma.
    generics: Tokens,
    arguments: Tokens,
    bounds: Tokens,
}

impl<'a> Shape<'a> {
    /// Each field must have the trait `needed`.
    fn new(input: &'a DeriveInput, derive: &str, needed: &Tokens) -> syn::Result<Shape<'a>> {
        let Data::Struct(syn::DataStruct { fields, .. }) = &input.data else {
            let text =
                format!("only a struct can derive `{derive}`; give it a field for each part");
            return Err(Error::new_spanned(&input.ident, text));
        };
        let fixed = |tokens: &dyn ToTokens| living(input, tokens.to_token_stream(), "static");
        let [mut generics, mut arguments, mut bounds] = [(); 3].map(|()| Tokens::new());
        for parameter in &input.generics.params {
            match parameter {
                GenericParam::Type(syn::TypeParam { ident, bounds: own, .. }) => {
                    generics.extend(quote!(#ident,));
                    arguments.extend(quote!(#ident,));
                    bounds.extend(fixed(&quote!(#ident: 'static, #ident: #own,)));
                }
                GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                    generics.extend(quote!(const #ident: #ty,));
                    arguments.extend(quote!(#ident,));
                }
                _ => {}
            }
        }
        for predicate in input.generics.where_clause.iter().flat_map(|it| &it.predicates) {
            bounds.extend(fixed(&quote!(#predicate,)));
        }
        let types = Vec::from_iter(fields.iter().map(|field| fixed(&field.ty)));
        // So that a wrong field is one error, at that field. A generic bound would hide the impl that meets it.
        if generics.is_empty() || derive == "Bundle" {
            for (field, ty) in fields.iter().zip(&types) {
                let needed = at(field.ty.span(), needed.clone());
                bounds.extend(quote_spanned!(field.ty.span()=> #ty: #needed,));
            }
        }
        let name = |(index, field): (usize, &Field)| {
            format_ident!("__field_{index}", span = Span::call_site().located_at(field.ty.span()))
        };
        let names = fields.iter().enumerate().map(name).collect();
        let members = fields.members().collect();
        Ok(Shape { input, fields, members, names, types, generics, arguments, bounds })
    }

    /// The struct's type, with one lifetime for each of its own.
    fn with(&self, life: &Tokens) -> Tokens {
        let (name, arguments) = (&self.input.ident, &self.arguments);
        let lives = self.input.generics.lifetimes().map(|_| life);
        quote!(#name<#(#lives,)* #arguments>)
    }

    fn lists(&self) -> Tokens {
        let Shape { generics, arguments, bounds, .. } = self;
        quote!([#generics] [#arguments] [#bounds])
    }
}

/// The tokens with one lifetime in place of each of the struct's.
fn living(input: &DeriveInput, tokens: Tokens, life: &str) -> Tokens {
    let mut follows_quote = false;
    let replace = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
        let is_own = |name: &Ident| input.generics.lifetimes().any(|it| it.lifetime.ident == *name);
        match (std::mem::replace(&mut follows_quote, is_quote), token) {
            (true, TokenTree::Ident(name)) if is_own(&name) => Ident::new(life, name.span()).into(),
            (_, TokenTree::Group(old)) => {
                let mut group = Group::new(old.delimiter(), living(input, old.stream(), life));
                group.set_span(old.span());
                group.into()
            }
            (_, token) => token,
        }
    };
    tokens.into_iter().map(replace).collect()
}

fn at(span: Span, tokens: Tokens) -> Tokens {
    let place = |mut token: TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(place).collect()
}

fn hidden(items: Tokens) -> Tokens {
    quote!(#[allow(dead_code, missing_docs, private_bounds, unused_unsafe, unused_variables, clippy::all)] const _: () = { #items };)
}

pub(crate) fn bundle(input: DeriveInput) -> syn::Result<Tokens> {
    if let Some(life) = input.generics.lifetimes().next() {
        return Err(Error::new_spanned(
            life,
            "a bundle owns its components, so it has no lifetime; for a struct of references, derive `Terms`",
        ));
    }
    let ecs = crate::paths::ecs();
    let shape = Shape::new(&input, "Bundle", &quote!(#ecs::Bundle))?;
    let (name, lists) = (shape.with(&Tokens::new()), shape.lists());
    let Shape { members, names, types, .. } = &shape;
    let places = (0..members.len()).map(syn::Index::from);
    Ok(hidden(quote!(#ecs::__bundle!(#name, #lists #(#places #members #names: #types,)*);)))
}

pub(crate) fn terms(input: DeriveInput) -> syn::Result<Tokens> {
    let ecs = crate::paths::ecs();
    let shape = Shape::new(&input, "Terms", &quote!(#ecs::query::Terms))?;
    let (Fields::Named(_), false) = (shape.fields, shape.fields.is_empty()) else {
        return Err(Error::new_spanned(
            &input.ident,
            "`Terms` needs fields with names; without names, use a tuple",
        ));
    };
    let Shape { members, names, types, generics, bounds, .. } = &shape;
    let (vis, ident) = (&input.vis, &input.ident);
    let twin = |suffix: &str, of: &str, alias: Tokens| {
        let (name, doc) =
            (format_ident!("{ident}{suffix}"), format!("What [`{ident}`] gives for {of}."));
        let fields = shape.fields.iter().zip(types).map(|(Field { attrs, vis, ident, .. }, ty)| {
            let docs = attrs.iter().filter(|it| it.path().is_ident("doc"));
            quote!(#(#docs)* #vis #ident: #ecs::query::#alias<'__w, #ty>)
        });
        let item = quote! {
            #[doc = #doc]
            #[allow(dead_code, missing_docs, private_bounds)]
            #vis struct #name<'__w, #generics> where #bounds { #(#fields),* }
        };
        (name, item)
    };
    let (item, item_struct) = twin("Item", "one entity", quote!(Item));
    let (columns, columns_struct) = twin("Columns", "one chunk", quote!(ChunkItem));
    let (name, fixed, lists) =
        (shape.with(&quote!('_)), shape.with(&quote!('static)), shape.lists());
    let (inner, pattern) = (nested(types.iter()), nested(names.iter()));
    let impls = hidden(quote! {
        #ecs::__terms!(#name, #fixed, #lists #inner, #pattern, #item #columns #(#members #names,)*);

        // No value of the struct is ever made, which is no reason to call its fields unused.
        fn __used<#generics>(it: #fixed) where #bounds {
            let _ = (#(&it.#members,)*);
        }
    });
    Ok(quote!(#item_struct #columns_struct #impls))
}

pub(crate) fn params(input: DeriveInput) -> syn::Result<Tokens> {
    let ecs = crate::paths::ecs();
    let shape = Shape::new(&input, "Params", &quote!(#ecs::schedule::Param))?;
    let (name, item, lists) = (shape.with(&quote!('_)), shape.with(&quote!('__a)), shape.lists());
    let Shape { members, names, generics, arguments, bounds, .. } = &shape;
    let lived = shape.fields.iter().map(|field| living(&input, field.ty.to_token_stream(), "__a"));
    let (fields, pattern, ident) =
        (nested(Vec::from_iter(lived).iter()), nested(names.iter()), &input.ident);
    Ok(hidden(quote! {
        // They are written once, so that no macro among them can be two types.
        #[allow(type_alias_bounds)]
        type __Fields<'__a, #generics> where #bounds = #fields;

        #ecs::__params!(
            #name, #lists __Fields<'static, #arguments>, '__a #item, __Fields<'__a, #arguments>,
            #pattern, #ident { #(#members: #names),* }
        );
    }))
}

/// `#[derive(Blend)]`, through each field.
pub(crate) fn blend(input: DeriveInput) -> syn::Result<Tokens> {
    let ecs = crate::paths::ecs();
    let shape = Shape::new(&input, "Blend", &quote!(#ecs::schedule::Blend))?;
    let (name, Shape { members, generics, bounds, .. }) = (shape.with(&quote!('_)), &shape);
    Ok(quote! {
        impl<#generics> #ecs::schedule::Blend for #name where #bounds {
            #[inline]
            fn blend(&self, other: &Self, fraction: f32) -> Self {
                Self { #(#members: #ecs::schedule::Blend::blend(&self.#members, &other.#members, fraction)),* }
            }
        }
    })
}
