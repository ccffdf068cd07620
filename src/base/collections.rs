//! Maps whose order never shows, and a limit on lists of the dead.

#![forbid(unsafe_code)]

/// A map that is only looked up. Its order must never show.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
/// The same, as a set.
pub(crate) type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;

/// What dropped schedules may leave behind for those that are built in their place.
const MOST_REMAINS: usize = 256;

/// Takes the earliest dead members out of a list that has too many.
pub(crate) fn limit_remains<T>(list: &mut Vec<T>, is_dead: impl Fn(&T) -> bool) {
    let excess = list.iter().filter(|it| is_dead(it)).count().saturating_sub(MOST_REMAINS);
    list.extract_if(.., |it| is_dead(it)).take(excess).for_each(drop);
}
