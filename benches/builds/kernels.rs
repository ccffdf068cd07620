use harrow_ecs::{glam::Vec2, prelude::*};

#[derive(Lanes, Clone, Copy, PartialEq)]
#[repr(u8)]
enum Mood {
    Idle,
    Chase,
    Flee,
}

#[derive(Component, Lanes, Clone, Copy)]
struct Unit {
    position: Vec2,
    fuel: f32,
    mood: Mood,
}

#[derive(Component, Lanes, Clone, Copy)]
struct Health(f32);

// Each kernel is this one, with a name and a constant of its own.
#[kernel]
fn think(unit: &mut Unit, health: &Health, #[uniform] goal: Vec2, #[uniform] dt: f32) {
    if health.0 <= 0.0 {
        return;
    }
    let to = goal - unit.position;
    unit.mood = match unit.mood {
        Mood::Idle if to.length() < 100.0 => Mood::Chase,
        Mood::Chase | Mood::Idle if health.0 < 20.0 => Mood::Flee,
        other => other,
    };
    let mut steps = 0;
    while steps < 8 && unit.fuel > dt {
        unit.fuel -= dt;
        steps += 1;
    }
    unit.position += to * (steps as f32 * dt);
}
