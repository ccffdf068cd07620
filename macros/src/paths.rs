//! The names by which generated code reaches Harrow's crates.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};

/// The path of a package in the crate that is being compiled, which may have renamed it.
fn root(package: &str) -> Tokens {
    let name = match crate_name(package) {
        Ok(FoundCrate::Name(name)) => name,
        // Harrow's crates also go by their own names, and a build without Cargo has no manifest.
        Ok(FoundCrate::Itself) | Err(_) => package.replace('-', "_"),
    };
    let name = format_ident!("{name}");
    quote!(::#name)
}

pub(crate) fn ecs() -> Tokens {
    root("harrow-ecs")
}

pub(crate) fn through_ecs() -> Tokens {
    let ecs = ecs();
    quote!(#ecs::kernels)
}

pub(crate) fn standalone() -> Tokens {
    root("harrow-kernels")
}
