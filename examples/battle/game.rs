//! The systems of a tick.

use glam::{IVec2, Vec2};
use harrow_ecs::prelude::*;
use harrow_ecs::query::Extractor;
use harrow_ecs::schedule::ScheduleBuilder;

use super::rules::*;

#[derive(Component)]
pub struct Red;

#[derive(Component)]
pub struct Blue;

/// The index of one side's units. Shots have no number, so they are not in it.
pub type Army<Side> = Near<Position, Number, With<Side>>;

#[derive(Component, Lanes, Clone, Copy)]
pub struct Target(pub Option<Entity>);

struct Hit {
    unit: Entity,
    ignites: bool,
}

/// What the camera saw in the last frame, at the start of a buffer.
#[derive(Default)]
pub struct Camera {
    buffer: Vec<Sprite>,
    seen: usize,
}

impl Camera {
    pub fn sprites(&self) -> &[Sprite] {
        &self.buffer[..self.seen]
    }
}

#[kernel(With<Side>)]
fn seek<Side: Component, Enemy: Component>(
    position: &Position,
    number: &Number,
    target: &mut Target,
    #[uniform] enemies: &Army<Enemy>,
    #[uniform] time: Res<Time>,
) {
    if !looks(number.0, time.tick() as u32) {
        return;
    }
    target.0 = None;
    let Some(nearest) = enemies.nearest(position.0, SIGHT, |_| true) else { return };
    // Of those that are equally near it takes the lowest number, which any other library can do too.
    let (square, mut lowest) = (nearest.position.distance_squared(position.0), u32::MAX);
    for enemy in enemies.within(position.0, square.sqrt() * 1.001) {
        if enemy.position.distance_squared(position.0) == square && enemy.components.0 <= lowest {
            (target.0, lowest) = (Some(enemy.entity), enemy.components.0);
        }
    }
}

#[kernel(With<Side>)]
fn spread<Side: Component>(position: &Position, push: &mut Push, #[uniform] friends: &Army<Side>) {
    let mut sum = IVec2::ZERO;
    for friend in friends.within(position.0, REACH) {
        sum -= shove(friend.position - position.0);
    }
    push.0 = sum;
}

#[kernel(With<Side>)]
fn fly<Side: Component, Enemy: Component>(
    entity: Entity,
    position: &mut Position,
    shot: &mut Shot,
    #[uniform] enemies: &Army<Enemy>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    position.0 += shot.velocity;
    shot.life -= 1;
    for enemy in enemies.within(position.0, BLAST) {
        hits.send(Hit { unit: enemy.entity, ignites: shot.ignites });
        shot.life = 0;
    }
    if shot.life == 0 {
        commands.despawn(entity);
    }
}

#[kernel]
fn follow(target: &Target, aim: &mut Aim, positions: Lookup<&Position>) {
    aim.is_set = false;
    if let Some(enemy) = target.0
        && let Ok(position) = positions.get(enemy)
    {
        *aim = Aim { at: position.0, is_set: true };
    }
}

fn launch(commands: &mut Commands, is_red: bool, shot: (Position, Shot)) {
    _ = if is_red { commands.spawn((shot, Red)) } else { commands.spawn((shot, Blue)) };
}

#[kernel]
fn think(
    position: &mut Position,
    unit: &mut Unit,
    health: &mut Health,
    number: &Number,
    target: &Target,
    aim: &Aim,
    push: &Push,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    let (step, strikes) = decide(unit, health, position.0, *aim, push.0);
    position.0 += step;
    if strikes && unit.kind == Kind::Archer {
        launch(&mut commands, number.0 & 1 == 0, shot(position.0, aim.at, false));
    } else if strikes && let Some(unit) = target.0 {
        hits.send(Hit { unit, ignites: false });
    }
}

#[kernel]
fn fire(turret: &mut Turret, aim: OfParent<Aim>, tank: OfParent<Position>, mut commands: Commands) {
    if let Some(aim) = aim
        && let Some(tank) = tank
        && reload(turret, aim.is_set)
    {
        launch(&mut commands, turret.is_red, shot(tank.0, aim.at, true));
    }
}

#[kernel]
fn burn(entity: Entity, burning: &mut Burning, health: &mut Health, mut commands: Commands) {
    (health.0, burning.0) = (health.0 - 1, burning.0 - 1);
    if burning.0 == 0 {
        commands.remove::<Burning>(entity);
    }
}

fn hurt(hits: EventReader<Hit>, mut units: Lookup<&mut Health>, mut commands: Commands) {
    let victim = |hit: &&Hit| hit.unit;
    units.apply(hits, victim, |mut health, hit| {
        health.0 -= BLOW;
        if hit.ignites {
            commands.insert(hit.unit, Burning(BURN_TICKS));
        }
    });
}

fn enlist(commands: &mut Commands, field: Field, number: u32) {
    let (position, unit, health, turret) = field.recruit(number);
    let parts =
        (position, unit, health, Number(number), Target(None), Aim::default(), Push(IVec2::ZERO));
    let unit =
        if number & 1 == 0 { commands.spawn((parts, Red)) } else { commands.spawn((parts, Blue)) };
    if let Some(turret) = turret {
        let turret = commands.spawn(turret);
        commands.set_parent(turret, unit);
    }
}

/// A fresh unit comes for each that falls. A turret goes with its tank.
#[kernel]
fn reap(
    entity: Entity,
    health: &Health,
    number: &Number,
    #[uniform] field: Res<Field>,
    mut commands: Commands,
) {
    if health.0 <= 0 {
        commands.despawn(entity);
        enlist(&mut commands, *field, field.successor(number.0));
    }
}

#[kernel]
fn watch(position: &Position, number: &Number, #[extract] sprites: &mut Extractor<Sprite>) {
    let offset: Vec2 = position.0.abs();
    if offset.x <= VIEW.x && offset.y <= VIEW.y {
        sprites.push(Sprite { position: position.0, number: number.0 });
    }
}

fn camera(world: &mut World, (): &mut ()) {
    let look = |world: &mut World, camera: &mut Camera| {
        camera.buffer.resize(camera.buffer.len().max(world.len()), Sprite::default());
        let mut sprites = Extractor::new(&mut camera.buffer);
        world.run_ref(watch(&mut sprites));
        camera.seen = sprites.finish().expect("there is room for all").len();
    };
    world.with_resource(look).expect("there is a camera");
}

pub fn systems() -> ScheduleBuilder {
    let tick = [
        // The first system that takes an index updates it. This one is only there to show how long that takes.
        System::new("locate", |_: &Army<Red>, _: &Army<Blue>| {}),
        System::kernel("seek red", seek::<Red, Blue>),
        System::kernel("seek blue", seek::<Blue, Red>),
        System::kernel("spread red", spread::<Red>),
        System::kernel("spread blue", spread::<Blue>),
        System::kernel("fly red", fly::<Red, Blue>),
        System::kernel("fly blue", fly::<Blue, Red>),
        System::kernel("follow", follow),
        System::kernel("think", think),
        System::kernel("fire", fire),
        System::kernel("burn", burn),
        System::new("hurt", hurt),
        System::kernel("reap", reap),
    ];
    let builder = Schedule::builder().add_all(Phase::SIMULATION, tick);
    builder.add(Phase::PRESENTATION, System::exclusive("camera", camera))
}

/// A world with both armies in it.
pub fn world(config: Config, units: u32) -> Result<World, harrow_ecs::Error> {
    // A search for neighbours is slow enough for a second thread to pay on fewer rows than usual.
    let mut world = World::with_config(config.parallel_rows(4096))?;
    let (field, mut buffer) = (Field { seed: world.seed(), units }, CommandBuffer::new());
    let mut commands = buffer.record()?;
    (0..units).for_each(|number| enlist(&mut commands, field, number));
    buffer.play(&mut world)?;
    world.insert_resource(field);
    world.insert_resource(Camera::default());
    Ok(world)
}
