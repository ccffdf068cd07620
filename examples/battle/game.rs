//! The systems of a tick.

use glam::{IVec2, Vec2};
use harrow_ecs::{Error, prelude::*, query::Extractor};

use super::rules::*;

#[derive(Component, Clone)]
pub struct Red;

#[derive(Component, Clone)]
pub struct Blue;

/// The index of one side's units. Shots have no number, so they are not in it.
pub type Army<Side> = Near<Position, Number, With<Side>>;

#[derive(Clone)]
pub struct Hit {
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
    for hit in hits {
        let Ok(mut health) = units.get_mut(hit.unit) else { continue };
        health.0 -= BLOW;
        if hit.ignites {
            commands.insert(hit.unit, Burning(BURN_TICKS));
        }
    }
}

fn enlist(commands: &mut Commands, field: Field, number: u32) {
    let (position, unit, health, turret) = field.recruit(number);
    let parts = (position, unit, health, Number(number));
    _ = match number & 1 {
        0 => commands.spawn_family((parts, Red).with_children(turret)),
        _ => commands.spawn_family((parts, Blue).with_children(turret)),
    };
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

fn camera(world: &mut World) -> Result<(), Error> {
    world.with_resource(|world, camera: &mut Camera| {
        camera.buffer.resize(camera.buffer.len().max(world.len()), Sprite::default());
        let mut sprites = Extractor::new(&mut camera.buffer);
        world.run_ref(watch(&mut sprites));
        sprites.finish().map(|seen| camera.seen = seen.len())
    })?
}

/// The first system that takes an index updates it. This one is only there to show how long that takes.
fn locate(_: &Army<Red>, _: &Army<Blue>) {}

/// The number of units.
pub struct Battle(pub u32);

impl Plugin for Battle {
    const NAME: &str = "battle";

    fn build(self, game: ScheduleBuilder) -> ScheduleBuilder {
        let look = (seek::<Red, Blue>, seek::<Blue, Red>, spread::<Red>, spread::<Blue>);
        let act = (fly::<Red, Blue>, fly::<Blue, Red>, follow, think, fire, burn, hurt, reap);
        let game =
            game.add(Phase::SIMULATION, (locate, look, act)).add(Phase::PRESENTATION, camera);
        game.add_resource(Camera::default()).add_setup(move |world| {
            let (field, mut buffer) =
                (Field { seed: world.seed(), units: self.0 }, CommandBuffer::new());
            world.insert_resource(field);
            let mut commands = buffer.record()?;
            (0..field.units).for_each(|number| enlist(&mut commands, field, number));
            buffer.play(world).map(drop)
        })
    }
}

/// A search for neighbours is slow enough for a second thread to pay on fewer rows than usual.
pub fn start(config: Config, units: u32) -> Result<(World, Schedule), Box<dyn std::error::Error>> {
    let mut world = World::with_config(config.parallel_rows(4096))?;
    let schedule = Schedule::builder().timing(true).add_plugin(Battle(units)).build(&mut world)?;
    Ok((world, schedule))
}
