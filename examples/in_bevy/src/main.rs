//! A Harrow world inside a headless bevy app. Run it with `cargo run --release` in this folder.
//!
//! The world and its schedule are one resource of the main app. As in `bevy_render`, a second app stands for the
//! renderer, and copies what it needs once in each frame. With a real renderer, do that in its `ExtractSchedule`, and
//! give the bytes to `RenderQueue::write_buffer`.

mod swarm;

use std::error::Error;
use std::sync::Mutex;
use std::time::Duration;

use bevy_app::{App, AppLabel, SubApp, Update};
use bevy_ecs::prelude::*;
use harrow_ecs::{self as harrow, glam::Vec3};

use swarm::{Instance, Lure, Swarm};

/// A schedule is not `Sync`, as a bevy resource must be. Through `&mut`, the mutex is never locked.
#[derive(Resource)]
struct Simulation {
    world: harrow::World,
    schedule: Mutex<harrow::Schedule>,
}

/// What bevy's `Time` and its input would give.
#[derive(Resource)]
struct Frame {
    elapsed: Duration,
    pointer: Vec3,
}

#[derive(AppLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Renderer;

/// All the instances, for one draw call.
#[derive(Resource, Default)]
struct InstanceBuffer(Vec<u8>);

fn simulate(mut simulation: ResMut<Simulation>, frame: Res<Frame>) {
    let Simulation { world, schedule } = &mut *simulation;
    world.insert_resource(Lure(frame.pointer));
    schedule.get_mut().expect("it is never locked").run(world, frame.elapsed);
}

/// It copies a chunk at a time, and makes no bevy entity for any mote.
fn extract(main: &mut World, renderer: &mut World) {
    let InstanceBuffer(bytes) = renderer.resource_mut::<InstanceBuffer>().into_inner();
    bytes.clear();
    for chunk in main.resource::<Simulation>().world.query_ref::<&Instance>().chunks() {
        bytes.extend_from_slice(bytemuck::cast_slice(chunk.into_columns()));
    }
}

fn app(motes: usize) -> Result<App, Box<dyn Error>> {
    let mut world = harrow::World::new();
    let schedule = harrow::Schedule::builder().add_plugin(Swarm(motes)).build(&mut world)?.into();
    let mut renderer = SubApp::new();
    renderer.init_resource::<InstanceBuffer>().set_extract(extract);
    let mut app = App::new();
    app.insert_resource(Simulation { world, schedule })
        .insert_resource(Frame { elapsed: Duration::from_millis(16), pointer: Vec3::X * 5.0 })
        .add_systems(Update, simulate)
        .insert_sub_app(Renderer, renderer);
    Ok(app)
}

fn buffer(app: &App) -> &[u8] {
    &app.sub_app(Renderer).world().resource::<InstanceBuffer>().0
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut app = app(100_000)?;
    (0..120).for_each(|_| app.update());
    let bytes = buffer(&app).len();
    println!(
        "the renderer has {} instances in one buffer of {bytes} bytes",
        bytes / size_of::<Instance>()
    );
    Ok(())
}

#[test]
fn the_renderer_has_each_instance_of_the_last_tick_in_one_buffer() {
    let mut app = app(5000).unwrap();
    (0..100).for_each(|_| app.update());
    let drawn =
        Vec::from_iter(buffer(&app).chunks(16).map(bytemuck::pod_read_unaligned::<Instance>));
    let world = &app.world().resource::<Simulation>().world;
    assert_eq!(world.resource::<harrow::schedule::Time>().unwrap().tick(), 160);
    assert!(drawn.len() == 5000 && world.query_ref::<&Instance>().iter().eq(&drawn));
    assert!(drawn.iter().all(|mote| mote.position.x > 1.0));
}
