//! `#[derive(Component)]`.

use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{DeriveInput, Generics, Ident, parse_quote};

pub(crate) fn derive(input: DeriveInput) -> syn::Result<Tokens> {
    let [mut split, mut shared, mut row_versions]: [bool; 3] = [false; 3];
    for attribute in &input.attrs {
        if attribute.path().is_ident("harrow") {
            attribute.parse_nested_meta(|option: ParseNestedMeta<'_>| {
                match option.path.get_ident().map(Ident::to_string).as_deref() {
                    Some("split") => split = true,
                    Some("shared") => shared = true,
                    Some("row_versions") => row_versions = true,
                    _ => {
                        return Err(option.error(
                            "unknown option; they are `split`, `shared` and `row_versions`",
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

    let name: &Ident = &input.ident;
    let plain: Tokens = quote!(::core::marker::Send + ::core::marker::Sync + 'static);
    let (layout, bound): (Tokens, Tokens) = if split {
        (quote!(Split), quote!(::harrow_ecs::kernels::Lanes))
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
    let map_fields: Tokens = crate::entities::map_fields(&input);
    Ok(quote! {
        impl #parameters ::harrow_ecs::Component for #name #arguments #bounds {
            type Layout = ::harrow_ecs::storage::#layout;
            const ROW_VERSIONS: bool = #row_versions;

            fn abilities() -> ::harrow_ecs::__private::Abilities<Self> {
                ::harrow_ecs::__abilities!()
            }

            #[inline]
            #[allow(unused_imports, unused_variables, clippy::all)]
            fn map_ids(&mut self, map: &mut dyn FnMut(::harrow_ecs::Entity) -> ::harrow_ecs::Entity) {
                use ::harrow_ecs::__private::NoEntities as _;
                if !::harrow_ecs::__private::Field(&mut *self).try_map(map) {
                    #map_fields
                }
            }
        }
    })
}
