//! The rows on a tree, whose nodes are indices. Nothing checks for a cycle or for an old parent.

use std::hint::black_box;

use glam::Affine3A;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::logic;
use crate::scenes::{Scene, Tree};

/// The root is no one's child or sibling, so its index stands for none.
#[derive(Clone, Copy, Default)]
struct Links {
    parent: u32,
    last_child: u32,
    previous_sibling: u32,
}

fn indices(tree: &Tree) -> Vec<u32> {
    (0..tree.entities() as u32).collect()
}

pub fn set_parent(tree: &Tree, clock: &mut Clock) -> Checksum {
    let ids: Vec<u32> = indices(tree);
    let mut links: Vec<Links> = Vec::new();
    clock.once(|| {
        links.resize(ids.len(), Links::default());
        for (child, parent) in tree.edges(&ids) {
            links[child as usize].parent = parent;
            links[child as usize].previous_sibling =
                std::mem::replace(&mut links[parent as usize].last_child, child);
        }
    });

    let mut checksum: Checksum = Checksum::default();
    for family in &links {
        let mut child: usize = family.last_child as usize;
        while child != 0 {
            checksum
                .add_edge(tree.positions[child].0, tree.positions[links[child].parent as usize].0);
            child = links[child].previous_sibling as usize;
        }
    }
    checksum
}

/// The children of node `n` are `children[starts[n]..starts[n + 1]]`.
struct Families {
    starts: Vec<u32>,
    children: Vec<u32>,
}

impl Families {
    fn new(tree: &Tree) -> Families {
        let mut edges: Vec<(u32, u32)> = tree.edges(&indices(tree)).collect();
        edges.sort_by_key(|edge: &(u32, u32)| edge.1);
        let start =
            |node: u32| -> u32 { edges.partition_point(|edge: &(u32, u32)| edge.1 < node) as u32 };
        Families {
            starts: (0..=tree.entities() as u32).map(start).collect(),
            children: edges.iter().map(|edge: &(u32, u32)| edge.0).collect(),
        }
    }

    fn sum_below(&self, parent: usize) -> u64 {
        let mut sum: u64 = 0;
        for &child in &self.children[self.starts[parent] as usize..self.starts[parent + 1] as usize]
        {
            sum += u64::from(child);
            if self.starts[child as usize] != self.starts[child as usize + 1] {
                sum += self.sum_below(child as usize);
            }
        }
        sum
    }
}

pub fn walk(tree: &Tree, clock: &mut Clock) -> Checksum {
    let families: Families = Families::new(tree);
    let mut total: u64 = 0;
    clock.repeat(|_: u64| total += black_box(&families).sum_below(0));
    Checksum::of(total)
}

/// A parent comes before its children, so one loop does it.
pub fn propagate(tree: &Tree, clock: &mut Clock) -> Checksum {
    let mut root: harrow_ecs::relation::Transform = tree.locals[0];
    let mut globals: Vec<Affine3A> = vec![Affine3A::IDENTITY; tree.entities()];
    clock.repeat(|tick: u64| {
        root.translation = Tree::root_at(tick);
        globals[0] = logic::place(&Affine3A::IDENTITY, &root);
        for (node, (&parent, local)) in (1..).zip(tree.parents.iter().zip(&tree.locals[1..])) {
            globals[node] = logic::place(&globals[parent as usize], local);
        }
    });

    let mut checksum: Checksum = Checksum::default();
    for global in &globals {
        checksum.add_affine(global.to_cols_array());
    }
    checksum
}
