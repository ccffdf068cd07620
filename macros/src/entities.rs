//! `#[derive(MapEntities)]`, and the same walk over the fields for `#[derive(Component)]`.

use proc_macro2::TokenStream as Tokens;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Attribute, Data, DeriveInput, Field, Fields, GenericArgument, Ident, Member, PathArguments,
    PathSegment, Type, Variant,
};

/// The statements that pass `map` to each field of `self` that can take it.
pub(crate) fn map_fields(input: &DeriveInput, ecs: &Tokens) -> Tokens {
    let is_packed: bool = input.attrs.iter().any(|attribute: &Attribute| {
        attribute.path().is_ident("repr")
            && attribute.to_token_stream().to_string().contains("packed")
    });
    let arm = |path: Tokens, fields: &Fields| -> Tokens {
        let members: Vec<Member> = fields.members().collect();
        let names: Vec<Ident> =
            (0..members.len()).map(|index: usize| format_ident!("__field_{index}")).collect();
        let visits = names
            .iter()
            .zip(fields)
            .map(|(name, field): (&Ident, &Field)| visit(name, &field.ty, ecs));
        quote!(#path { #(#members: #names),* } => { #(#visits)* })
    };
    let arms: Vec<Tokens> = match &input.data {
        // Nothing can borrow the fields of a packed struct or a union.
        Data::Struct(data) if !is_packed => vec![arm(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            let of = |Variant { ident, fields, .. }: &Variant| arm(quote!(Self::#ident), fields);
            data.variants.iter().map(of).collect()
        }
        _ => Vec::new(),
    };
    match arms.is_empty() {
        true => quote!(#ecs::__private::Field(&mut *self).try_lanes(map);),
        false => quote!(match self { #(#arms)* }),
    }
}

/// The statements that map `name`, a `&mut` of `ty`. A trait can't say "the members that have it", so
/// tuples and the values of maps are found by their syntax.
fn visit(name: &Ident, ty: &Type, ecs: &Tokens) -> Tokens {
    let whole: Tokens = quote!(#ecs::__private::Field(&mut *#name).try_map(map););
    // It names no type, so it compiles whatever the syntax turns out to mean.
    let inside = |(place, inner): (usize, &Type)| -> Tokens {
        let visits: Tokens = visit(name, inner, ecs);
        quote!(#ecs::__private::Inside::<_, #place>(&mut *#name).each_inner(|#name| { #visits }))
    };
    let (inner, is_map): (Option<&Type>, bool) = match ty {
        Type::Group(group) => return visit(name, &group.elem, ecs),
        Type::Paren(paren) => return visit(name, &paren.elem, ecs),
        Type::Tuple(tuple) => {
            let members = tuple.elems.iter().enumerate().map(inside);
            return quote!(#(#members;)*);
        }
        Type::Array(array) => (Some(&array.elem), false),
        Type::Slice(slice) => (Some(&slice.elem), false),
        Type::Path(path) => path.path.segments.last().map_or((None, false), contents),
        _ => (None, false),
    };
    match inner.map(|inner: &Type| inside((0, inner))) {
        None => whole,
        // The trait maps the keys of a map.
        Some(values) if is_map => quote!(#whole #values;),
        Some(contents) => quote!(if !#contents { #whole }),
    }
}

/// What a container of `std` holds, and whether it is a map.
fn contents(container: &PathSegment) -> (Option<&Type>, bool) {
    let is = |names: &[&str]| -> bool { names.iter().any(|name: &&str| container.ident == name) };
    let is_map: bool = is(&["HashMap", "BTreeMap"]);
    match &container.arguments {
        PathArguments::AngleBracketed(bracketed)
            if is_map || is(&["Option", "Vec", "VecDeque", "Box"]) =>
        {
            match bracketed.args.iter().nth(usize::from(is_map)) {
                Some(GenericArgument::Type(inner)) => (Some(inner), is_map),
                _ => (None, false),
            }
        }
        _ => (None, false),
    }
}

pub(crate) fn derive(input: DeriveInput) -> syn::Result<Tokens> {
    let ecs = crate::paths::ecs();
    let (name, body): (&Ident, Tokens) = (&input.ident, map_fields(&input, &ecs));
    let (parameters, arguments, bounds): (_, _, _) = input.generics.split_for_impl();
    Ok(quote! {
        impl #parameters #ecs::MapEntities for #name #arguments #bounds {
            #[allow(unused_imports, unused_variables, clippy::all)]
            fn map_entities(&mut self, map: &mut dyn FnMut(#ecs::Entity) -> #ecs::Entity) {
                use #ecs::__private::{NoEntities as _, ThroughLanes as _};
                #body
            }

            #[inline]
            fn is_derived(&self) -> bool {
                true
            }
        }
    })
}
