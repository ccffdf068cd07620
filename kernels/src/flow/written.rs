//! Which members of a component a kernel has written in a block, so that the others need no store.

/// The names of the members that a kernel writes. In a set of them, bit `i` stands for the name `i`. A bit that
/// is no member's of a component stands for all of it.
pub trait Members {
    /// There are fewer than 64.
    const NAMES: &[&str];
}

/// For a store that is of a whole component or of nothing.
pub struct AllMembers;

impl Members for AllMembers {
    const NAMES: &[&str] = &[];
}

/// The bit of a member, or 0 if the kernel doesn't name it.
pub const fn bit_of(names: &[&str], member: &str) -> u64 {
    let mut index = 0;
    while index < names.len() {
        let (name, member, mut same) = (names[index].as_bytes(), member.as_bytes(), 0);
        while same < name.len() && same < member.len() && name[same] == member[same] {
            same += 1;
        }
        if same == name.len() && same == member.len() {
            return 1 << index;
        }
        index += 1;
    }
    0
}
