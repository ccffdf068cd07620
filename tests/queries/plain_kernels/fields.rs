//! Enums and optional ids as fields, optional components and lookups.

use harrow_ecs::MapEntities;

use super::*;

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
struct Whole(Mood, Option<Entity>);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split)]
struct Split(Mood, Option<Entity>);

#[test]
fn enums_and_optional_ids_are_fields_in_both_layouts() {
    #[kernel]
    fn trade(me: Entity, whole: &mut Whole, split: &mut Split) {
        (whole.0, split.0) = (split.0, whole.0);
        if whole.1 == Some(me) {
            split.1 = whole.1.take();
        } else if whole.1.is_none() {
            split.1 = None;
        }
    }

    let mood = |n: usize| Unit::new(n as u32).mood;
    for mut world in worlds() {
        let ids = world.spawn_n(21, |n| Split(mood(n + 2), Some(Entity::DANGLING))).unwrap();
        let aim = |n: usize| [Some(ids[n]), None, Some(ids[0])][n % 3];
        for (n, id) in ids.iter().enumerate() {
            world.insert(*id, Whole(mood(n), aim(n))).unwrap();
        }
        world.run(trade());
        for (n, id) in ids.iter().enumerate() {
            let (whole, split) =
                (*world.get::<Whole>(*id).unwrap(), *world.get::<Split>(*id).unwrap());
            assert_eq!(whole, Whole(mood(n + 2), aim(n).filter(|_| n % 3 == 2)));
            assert_eq!(split, Split(mood(n), [aim(n), None, Some(Entity::DANGLING)][n % 3]));
        }
    }
}

#[test]
fn padding_holds_variants_of_an_enum_that_has_no_zero() {
    #[kernel]
    fn keep(split: &mut Split, other: Option<&Whole>) {
        split.0 = other.value.0;
    }

    for mut world in worlds() {
        world.spawn_n(5, |_| Split(Mood::Flee, None)).unwrap();
        for runs in [false, true] {
            if runs {
                world.run(keep());
            }
            for mut chunk in world.query::<&Split>().chunks() {
                chunk.with_padded(|_, columns| {
                    let bytes = Vec::from_iter(
                        columns.0.iter().map(|mood| std::hint::black_box(*mood as u8)),
                    );
                    assert_eq!(
                        bytes,
                        [[if runs { 1 } else { 200 }; 5].as_slice(), &[1; 11]].concat()
                    );
                });
            }
        }
    }
}

#[test]
fn an_optional_id_in_a_field_is_mapped() {
    #[derive(MapEntities)]
    struct Outer([Split; 2]);

    let id = World::new().spawn(());
    let mut outer = Outer([Split(Mood::Idle, Some(id)), Split(Mood::Idle, None)]);
    outer.map_entities(&mut |_| Entity::DANGLING);
    assert_eq!(outer.0.map(|split| split.1), [Some(Entity::DANGLING), None]);
}

#[test]
fn if_let_takes_an_optional_component_and_a_lookup() {
    #[kernel]
    fn gather(whole: &Whole, sum: &mut u32, bonus: Option<&mut u16>, others: Lookup<(&f32, &u8)>) {
        if let Some(bonus) = bonus {
            *sum += *bonus as u32;
            *bonus = 0;
        }
        if let Some(target) = whole.1
            && let Some((value, count)) = others.get(target)
        {
            *sum += (value * 2.0) as u32 + u32::from(*count);
        }
        if others.get(Entity::DANGLING).is_ok() {
            *sum = 0;
        }
        *sum += match others.get(whole.1.unwrap_or(Entity::DANGLING)) {
            Ok((_, 7)) => 100,
            Ok(_) => 200,
            Err(_) => 300,
        };
    }

    for mut world in worlds() {
        let aims = [
            Some(world.spawn((1.5_f32, 7_u8))),
            Some(world.spawn((2.5_f32, 8_u8))),
            Some(world.spawn(0.5_f32)),
            None,
        ];
        let ids = world.spawn_n(21, |n| (Whole(Mood::Idle, aims[n % 4]), 0_u32, 1000_u16)).unwrap();
        for id in ids.iter().step_by(3) {
            world.set_enabled::<u16>(*id, false).unwrap();
        }
        world.run(gather());
        for (n, id) in ids.iter().enumerate() {
            let (sum, bonus) = ([110, 213, 300, 300][n % 4], if n % 3 == 0 { 0 } else { 1000 });
            assert_eq!(
                (world.get::<u32>(*id), world.get::<u16>(*id)),
                (Ok(&(sum + bonus)), Ok(&(1000 - bonus as u16)))
            );
        }
    }
}

#[cfg(feature = "glam")]
#[test]
fn plain_values_and_constructors_stand_for_lanes() {
    use harrow_ecs::glam::Vec2;

    #[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
    struct At(Vec2);

    #[kernel]
    fn steer(at: &mut At, #[uniform] goal: Vec2, #[uniform] angle: f32) {
        if at.0 == Vec2::ONE {
            at.0 = Vec2::ZERO;
        } else if goal.distance(at.0) < 9.0 {
            let At(Vec2 { x, y }) = *at;
            *at = At(Vec2::new(y, 1.0_f32.max(x)).clamp_length_max(5.0) * angle.sin());
        } else if let Some(way) = (at.0 - 12.0).try_normalize() {
            at.0 = way;
        }
    }

    let (goal, sin) = (Vec2::new(2.0, 3.0), harrow_ecs::kernels::math::sin(0.7));
    for mut world in worlds() {
        let ids = world.spawn_n(21, |n| At(Vec2::splat(n as f32))).unwrap();
        world.run(steer(goal, 0.7));
        for (n, id) in ids.iter().enumerate() {
            let at = Vec2::splat(n as f32);
            let near = Vec2::new(at.y, at.x.max(1.0)).clamp_length_max(5.0) * sin;
            assert_eq!(
                world.get::<At>(*id).unwrap().0,
                if n == 1 {
                    Vec2::ZERO
                } else if n < 9 {
                    near
                } else {
                    (at - 12.0).try_normalize().unwrap_or(at)
                }
            );
        }
    }
}
