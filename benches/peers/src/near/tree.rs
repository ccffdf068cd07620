//! `kiddo`'s immutable k-d tree, which its docs recommend for points that are all known beforehand.

use std::num::NonZero;

use glam::Vec2;
use kiddo::{ImmutableKdTree, SquaredEuclidean};

use super::Index;

pub struct Tree<T> {
    tree: Option<ImmutableKdTree<f32, 2>>,
    points: Vec<[f32; 2]>,
    items: Vec<T>,
}

impl<T> Tree<T> {
    fn tree(&self) -> &ImmutableKdTree<f32, 2> {
        self.tree.as_ref().expect("it has been built")
    }

    /// Its own squares may be rounded otherwise, so each is worked out again.
    #[inline(always)]
    fn square(&self, item: u32, at: Vec2) -> f32 {
        Vec2::from(self.points[item as usize]).distance_squared(at)
    }

    /// The square from one of its points to the nearest other.
    pub fn gap(&self, at: Vec2) -> f32 {
        let (point, two) = (at.to_array(), NonZero::new(2).expect("it isn't 0"));
        let found = self.tree().query(&point).nearest_n::<SquaredEuclidean<f32>>(two).execute();
        self.square(found[1].item, at)
    }
}

impl<T: Copy> Index<T> for Tree<T> {
    fn new(_: f32) -> Self {
        Tree { tree: None, points: Vec::new(), items: Vec::new() }
    }

    fn build(&mut self, items: &[(Vec2, T)]) {
        self.points.clear();
        self.points.extend(items.iter().map(|(at, _)| at.to_array()));
        self.items.clear();
        self.items.extend(items.iter().map(|(_, item)| *item));
        self.tree = Some(ImmutableKdTree::new_from_slice(&self.points).expect("they are finite"));
    }

    fn each(&self, mut each: impl FnMut(Vec2, &T)) {
        self.tree().iter().for_each(|(item, at)| each(at.into(), &self.items[item as usize]));
    }

    fn within(&self, at: Vec2, radius: f32, _: &mut Vec<u32>, mut each: impl FnMut(Vec2, &T)) {
        let (point, limit) = (at.to_array(), radius * radius);
        let query = self.tree().query(&point).within::<SquaredEuclidean<f32>>(limit * 1.000_01);
        query.unsorted().visit(|found| {
            if self.square(found.item, at) <= limit {
                each(self.points[found.item as usize].into(), &self.items[found.item as usize]);
            }
        });
    }

    fn nearest(&self, at: Vec2, radius: f32, number: impl Fn(&T) -> u32) -> Option<T> {
        let point = at.to_array();
        let found = self.tree().query(&point).nearest_one::<SquaredEuclidean<f32>>().execute();
        let mut best = None;
        self.within(
            at,
            radius.min(found.distance.sqrt() * 1.001),
            &mut Vec::new(),
            |other, item| {
                let key = (other.distance_squared(at), number(item));
                if best.is_none_or(|(least, _)| key < least) {
                    best = Some((key, *item));
                }
            },
        );
        best.map(|(_, item)| item)
    }
}
