//! The names of types, for people.

/// A type's name without the paths of modules.
pub(crate) fn short_name(name: &str) -> String {
    let pieces = name.split_inclusive(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':'));
    pieces.filter_map(|piece: &str| piece.rsplit("::").next()).collect()
}
