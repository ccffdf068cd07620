//! The rows about neighbours: their scenes, and the indexes that the peers search.
//!
//! All sum over neighbours in integers and break ties by a number, so none has to follow another's order.

pub mod battle;
pub mod grid;
pub mod swarm;
pub mod tree;

// The example's own game, so that it is written once. The peers use its rules.
#[path = "../../../../examples/battle/game.rs"]
pub mod game;
#[path = "../../../../examples/battle/rules.rs"]
pub mod rules;

use glam::Vec2;

/// Points that each carry a `T`.
pub trait Index<T: Copy> {
    /// For searches that mostly have this radius.
    fn new(radius: f32) -> Self;
    fn build(&mut self, items: &[(Vec2, T)]);
    /// Every point, in the order that makes searches from them fastest.
    fn each(&self, each: impl FnMut(Vec2, &T));
    /// `room` is memory to reuse.
    fn within(&self, at: Vec2, radius: f32, room: &mut Vec<u32>, each: impl FnMut(Vec2, &T));
    /// Of those that are equally near, it is the one with the lowest number.
    fn nearest(&self, at: Vec2, radius: f32, number: impl Fn(&T) -> u32) -> Option<T>;
}
