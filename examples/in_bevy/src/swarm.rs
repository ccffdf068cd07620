//! The simulation. It knows nothing of bevy, whose prelude has many of the same names as Harrow's.

use std::time::Duration;

use harrow_ecs::{glam::Vec3, prelude::*};

pub const STEP: Duration = Duration::from_millis(10);

/// One mote as a vertex shader reads it. It is not split, so its column is an instance buffer as it is.
#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Instance {
    pub position: Vec3,
    pub brightness: f32,
}

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Velocity(Vec3);

/// Where the motes are drawn to. The engine's side sets it.
#[derive(Clone, Copy)]
pub struct Lure(pub Vec3);

#[kernel]
fn chase(
    instance: &mut Instance,
    velocity: &mut Velocity,
    #[uniform] lure: Res<Lure>,
    #[uniform] time: Res<Time>,
) {
    velocity.0 += (lure.0 - instance.position - velocity.0) * time.delta_secs();
    instance.position += velocity.0 * time.delta_secs();
    instance.brightness = velocity.0.length().min(1.0);
}

/// The number of motes.
pub struct Swarm(pub usize);

impl Plugin for Swarm {
    const NAME: &str = "swarm";

    fn build(self, game: ScheduleBuilder) -> ScheduleBuilder {
        let game =
            game.fixed_step(STEP, 5).add_resource(Lure(Vec3::ZERO)).add(Phase::SIMULATION, chase);
        game.add_setup(move |world| {
            let random = Stream::new(world.seed(), 0, 0);
            let mote = |index: usize| {
                let position = Vec3::from(random.of(index as u64).unit_vector3(0));
                (Instance { position, brightness: 0.0 }, Velocity(position.cross(Vec3::Y)))
            };
            world.spawn_n(self.0, mote).map(drop)
        })
    }
}
