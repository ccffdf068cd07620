//! `#[derive(Component)]`.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::parse::ParseStream;
use syn::{DeriveInput, Generics, Ident, Token, Type, parse_quote};

fn requirement(input: ParseStream<'_>) -> syn::Result<Type> {
    let ty = input.parse()?;
    match input.is_empty() || input.peek(Token![,]) {
        true => Ok(ty),
        false => {
            Err(input
                .error("`requires` takes types alone; give the type that value as its `Default`"))
        }
    }
}

pub(crate) fn derive(input: DeriveInput) -> syn::Result<Tokens> {
    let [mut split, mut shared, mut row_versions]: [bool; 3] = [false; 3];
    let mut required: Vec<Type> = Vec::new();
    for attribute in &input.attrs {
        if attribute.path().is_ident("harrow") {
            attribute.parse_nested_meta(|option: ParseNestedMeta<'_>| {
                match option.path.get_ident().map(Ident::to_string).as_deref() {
                    Some("split") => split = true,
                    Some("shared") => shared = true,
                    Some("row_versions") => row_versions = true,
                    Some("requires") if option.input.peek(syn::token::Paren) => {
                        let list;
                        syn::parenthesized!(list in option.input);
                        required.extend(list.parse_terminated(requirement, Token![,])?);
                    }
                    _ => {
                        return Err(option.error(
                            "unknown option; they are `split`, `shared`, `row_versions` and `requires(A, B)`",
                        ));
                    }
                }
                if split && shared {
                    return Err(option
                        .error("a shared component has no column to split; keep one of the two"));
                }
                Ok(())
            })?;
        }
    }

    let ecs = crate::paths::ecs();
    let name: &Ident = &input.ident;
    let plain: Tokens = quote!(::core::marker::Send + ::core::marker::Sync + 'static);
    let (layout, bound): (Tokens, Tokens) = if split {
        (quote!(Split), quote!(#ecs::kernels::Lanes))
    } else if shared {
        (
            quote!(Shared),
            quote!(::core::clone::Clone + ::core::cmp::Eq + ::core::hash::Hash + #plain),
        )
    } else {
        (quote!(Whole), plain)
    };
    let mut generics: Generics = input.generics.clone();
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: #bound));
    }
    let (parameters, arguments, bounds): (_, _, _) = generics.split_for_impl();
    let map_fields: Tokens = crate::entities::map_fields(&input, &ecs);
    let requires = (!required.is_empty()).then(|| {
        quote! {
            const REQUIRES: bool = true;

            fn require(list: &mut impl #ecs::__private::Requirements) {
                #(list.add::<#required>();)*
            }
        }
    });
    Ok(quote! {
        impl #parameters #ecs::Component for #name #arguments #bounds {
            type Layout = #ecs::storage::#layout;
            const ROW_VERSIONS: bool = #row_versions;
            #requires

            fn abilities() -> #ecs::__private::Abilities<Self> {
                #ecs::__abilities!()
            }

            #[inline]
            #[allow(unused_imports, unused_variables, clippy::all)]
            fn map_ids(&mut self, map: &mut dyn FnMut(#ecs::Entity) -> #ecs::Entity) -> bool {
                use #ecs::__private::{NoEntities as _, ThroughLanes as _};
                #ecs::__private::Field(&mut *self).try_own(map).unwrap_or_else(|| {
                    #map_fields
                    false
                })
            }
        }
    })
}
