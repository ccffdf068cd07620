//! A limit on what dropped schedules leave behind for those that may be built in their place.

#![forbid(unsafe_code)]

const MOST_REMAINS: usize = 256;

/// Takes the earliest dead members out of a list that has too many.
pub(crate) fn limit_remains<T>(list: &mut Vec<T>, is_dead: impl Fn(&T) -> bool) {
    let excess = list.iter().filter(|it| is_dead(it)).count().saturating_sub(MOST_REMAINS);
    list.extract_if(.., |it| is_dead(it)).take(excess).for_each(drop);
}
