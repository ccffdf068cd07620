//! The data that each workload starts from, as ready columns. It is the same on every run.

use fastrand::Rng;
use glam::{Quat, Vec3, Vec4};
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::relation::Transform;
use harrow_ecs::{Config, Entity, World};

use crate::components::{Key, Life, Offset, Position, Radius, TAGS, Velocity};
use crate::{fountain, plain};

pub const SEED: u64 = 1;

pub trait Scene {
    /// The number of entities, or of what stands for them, which a time is divided by.
    fn entities(&self) -> usize;
}

pub fn point(random: &mut Rng, reach: f32) -> Vec3 {
    (Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * reach
}

/// Moving entities, in archetypes of equal size.
pub struct Bodies {
    pub positions: Vec<Position>,
    pub velocities: Vec<Velocity>,
    pub per_archetype: usize,
}

impl Bodies {
    pub fn new(archetypes: usize, per_archetype: usize) -> Bodies {
        assert!(archetypes <= 1 << TAGS, "{archetypes} archetypes need more than {TAGS} tags");
        let mut random: Rng = Rng::with_seed(SEED);
        let (positions, velocities): (Vec<Position>, Vec<Velocity>) = (0..archetypes
            * per_archetype)
            .map(|_: usize| {
                (Position(point(&mut random, 100.0)), Velocity(point(&mut random, 5.0)))
            })
            .unzip();
        Bodies { positions, velocities, per_archetype }
    }

    /// Each entity's archetype and components.
    pub fn rows(&self) -> impl Iterator<Item = (usize, Position, Velocity)> {
        (0..self.entities())
            .map(|row: usize| (row / self.per_archetype, self.positions[row], self.velocities[row]))
    }
}

impl Scene for Bodies {
    fn entities(&self) -> usize {
        self.positions.len()
    }
}

/// The example's fountain in full flow. The structural rows use its three components too.
pub struct Drops {
    pub positions: Vec<Position>,
    pub velocities: Vec<Velocity>,
    pub lives: Vec<Life>,
    /// The ids that a new Harrow world gives these drops.
    pub keys: Vec<Key>,
}

impl Drops {
    /// The longest life. Before that, too few drops bounce, and a scalar loop's branches are easy.
    const WARM_UP_TICKS: u64 = 300;

    pub fn new(count: usize) -> Drops {
        let mut world: World = fountain::world(Config::new(), plain::first_drops(count, SEED))
            .expect("the fountain fits in memory");
        for tick in 1..=Drops::WARM_UP_TICKS {
            world.run(fountain::step(Stream::new(SEED, tick, 0)));
        }
        let (positions, velocities, lives): (Vec<Position>, Vec<Velocity>, Vec<Life>) =
            fountain::drops(&world)
                .into_iter()
                .map(|drop: fountain::Particle| (Position(drop.0), Velocity(drop.1), Life(drop.2)))
                .collect();
        let keys: Vec<Key> = world.query_ref::<Entity>().iter().map(Key).collect();
        Drops { positions, velocities, lives, keys }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = (Position, Velocity, Life)> {
        self.positions.iter().zip(&self.velocities).zip(&self.lives).map(
            |((position, velocity), life): ((&Position, &Velocity), &Life)| {
                (*position, *velocity, *life)
            },
        )
    }

    /// For timed loops. Moving a tuple out of an iterator stalls on store forwarding, which would add
    /// the same false cost to every contender.
    #[inline(always)]
    pub fn for_each(&self, mut each: impl FnMut(&Position, &Velocity, &Life)) {
        for ((position, velocity), life) in
            self.positions.iter().zip(&self.velocities).zip(&self.lives)
        {
            each(position, velocity, life);
        }
    }

    pub fn keyed_rows(&self) -> impl ExactSizeIterator<Item = (Key, Position, Velocity, Life)> {
        self.keys
            .iter()
            .zip(self.rows())
            .map(|(key, row): (&Key, (Position, Velocity, Life))| (*key, row.0, row.1, row.2))
    }
}

impl Scene for Drops {
    fn entities(&self) -> usize {
        self.positions.len()
    }
}

/// Six planes `[a, b, c, d]`, with unit normals that point inward.
pub type Planes = [[f32; 4]; 6];

/// Spheres around a camera, of which about one in ten is in view.
pub struct Spheres {
    pub positions: Vec<Position>,
    pub radii: Vec<Radius>,
    pub planes: Planes,
}

impl Spheres {
    pub fn new(count: usize) -> Spheres {
        let mut random: Rng = Rng::with_seed(SEED);
        let plane = |x: f32, y: f32, z: f32, distance: f32| -> [f32; 4] {
            Vec4::from((Vec3::new(x, y, z).normalize(), distance)).to_array()
        };
        Spheres {
            positions: (0..count).map(|_: usize| Position(point(&mut random, 100.0))).collect(),
            radii: (0..count).map(|_: usize| Radius(0.5 + random.f32() * 2.0)).collect(),
            // A real camera moves, so the compiler must not fold these into the loops.
            planes: std::hint::black_box([
                plane(1.0, 0.0, 1.0, 0.0),
                plane(-1.0, 0.0, 1.0, 0.0),
                plane(0.0, 1.0, 0.6, 0.0),
                plane(0.0, -1.0, 0.6, 0.0),
                plane(0.0, 0.0, 1.0, -0.1),
                plane(0.0, 0.0, -1.0, 95.0),
            ]),
        }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = (Position, Radius)> {
        self.positions.iter().copied().zip(self.radii.iter().copied())
    }
}

impl Scene for Spheres {
    fn entities(&self) -> usize {
        self.positions.len()
    }
}

/// Bodies of one archetype, and as many random picks among them.
pub struct Lookups {
    pub bodies: Bodies,
    /// Rows may repeat. With a permutation, finding the wrong entities could give the right sum.
    pub picks: Vec<u32>,
}

impl Lookups {
    pub fn new(count: u32) -> Lookups {
        let mut random: Rng = Rng::with_seed(SEED + 1);
        Lookups {
            bodies: Bodies::new(1, count as usize),
            picks: (0..count).map(|_: u32| random.u32(..count)).collect(),
        }
    }

    /// A contender's ids, which are in the order of spawning, in the order of the picks.
    pub fn pick<Id: Copy>(&self, ids: &[Id]) -> Vec<Id> {
        self.picks.iter().map(|row: &u32| ids[*row as usize]).collect()
    }
}

impl Scene for Lookups {
    fn entities(&self) -> usize {
        self.picks.len()
    }
}

/// Bodies of one archetype, each of which hunts a random other one.
pub struct Hunt {
    pub bodies: Bodies,
    pub targets: Vec<u32>,
}

impl Hunt {
    pub fn new(count: u32) -> Hunt {
        let mut random = Rng::with_seed(SEED + 1);
        Hunt {
            bodies: Bodies::new(1, count as usize),
            targets: (0..count).map(|hunter| (hunter + random.u32(1..count)) % count).collect(),
        }
    }

    /// Each hunter with its target, from a contender's ids in the order of spawning.
    pub fn pairs<Id: Copy>(&self, ids: &[Id]) -> impl Iterator<Item = (Id, Id)> {
        ids.iter().copied().zip(self.targets.iter().map(|&target| ids[target as usize]))
    }
}

impl Scene for Hunt {
    fn entities(&self) -> usize {
        self.targets.len()
    }
}

pub type Parent = (Position, Velocity, Radius);

/// Parents of 5 to 15 children. Each is spawned just before its children.
pub struct Families(Vec<(Parent, Vec<Offset>)>);

impl Families {
    pub fn new(mut children: usize) -> Families {
        let random = &mut Rng::with_seed(SEED);
        let mut families = Vec::new();
        while children > 0 {
            let count = random.usize(5..=15).min(children);
            let radius = Radius(0.5 + random.f32() * 2.0);
            let parent = (Position(point(random, 100.0)), Velocity(point(random, 5.0)), radius);
            families.push((parent, (0..count).map(|_| Offset(point(random, 1.0))).collect()));
            children -= count;
        }
        Families(families)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Parent, &[Offset])> {
        self.0.iter().map(|(parent, offsets)| (*parent, &offsets[..]))
    }
}

impl Scene for Families {
    /// A time is for one child.
    fn entities(&self) -> usize {
        self.iter().map(|(_, offsets)| offsets.len()).sum()
    }
}

/// Systems with so little to do that their time is the schedule's.
pub struct SmallSystems {
    pub systems: usize,
    /// Every system moves them all, so one that is left out changes the checksum.
    pub bodies: Bodies,
}

impl SmallSystems {
    pub fn new(systems: usize, bodies: usize) -> SmallSystems {
        SmallSystems { systems, bodies: Bodies::new(1, bodies) }
    }
}

impl Scene for SmallSystems {
    /// A time is for one run of one system.
    fn entities(&self) -> usize {
        self.systems
    }
}

/// One tree, whose nodes are spawned level by level, from the root.
pub struct Tree {
    /// For each node after the root.
    pub parents: Vec<u32>,
    /// A node's only component where no transform is needed, so a peer has little to move.
    pub positions: Vec<Position>,
    /// Their scales are uneven, and some are negative.
    pub locals: Vec<Transform>,
}

impl Tree {
    pub fn new(count: u32, fan_out: u32) -> Tree {
        let mut random: Rng = Rng::with_seed(SEED);
        let positions: Vec<Position> =
            (0..count).map(|_: u32| Position(point(&mut random, 10.0))).collect();
        let local = |position: &Position| -> Transform {
            let scale: Vec3 = point(&mut random, 0.5);
            let rotation: Quat = Quat::from_scaled_axis(point(&mut random, 2.0));
            Transform { translation: position.0, rotation, scale: scale + 0.75 * scale.signum() }
        };
        Tree {
            parents: (1..count).map(|node: u32| (node - 1) / fan_out).collect(),
            locals: positions.iter().map(local).collect(),
            positions,
        }
    }

    /// Each child with its parent, from a contender's ids in the order of spawning.
    pub fn edges<Id: Copy>(&self, ids: &[Id]) -> impl Iterator<Item = (Id, Id)> {
        let parents = self.parents.iter().map(|parent: &u32| ids[*parent as usize]);
        ids[1..].iter().copied().zip(parents)
    }

    /// A sum of the ids of all descendants, as if the root's were 0. Every contender counts up by one,
    /// but not from the same number.
    pub fn renumber(&self, sum: u64, root: u64) -> u64 {
        sum.wrapping_sub(root * self.parents.len() as u64)
    }

    /// The root's translation, which is new in each tick.
    pub fn root_at(tick: u64) -> Vec3 {
        Vec3::new(1.0 + tick as f32, 2.0, 3.0)
    }
}

impl Scene for Tree {
    fn entities(&self) -> usize {
        self.positions.len()
    }
}
