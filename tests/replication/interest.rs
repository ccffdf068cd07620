//! Viewers that see only what is near.

use harrow_ecs::replicate::{Audience, Interest};

use crate::arena::{Arena, Spot};
use crate::common::heap::growth_in;

#[test]
fn an_entity_comes_at_the_radius_and_goes_only_past_the_margin() {
    let mut arena = Arena::new();
    let walker = arena.world.spawn((1_u32, [99.0_f32, 0.0]));
    arena.host.set_interest("0", Interest::at::<Spot>([0.0, 0.0], 10.0).margin(2.0));
    arena.seat();
    for (x, is_seen) in [
        (11.0, false),
        (10.0, true),
        (11.9, true),
        (12.1, false),
        (10.1, false),
        (-3.0, true),
        (f32::NAN, false),
    ] {
        arena.world.get_mut::<Spot>(walker).unwrap()[0] = x;
        arena.tick();
        assert_eq!(arena.numbers(0).len(), usize::from(is_seen), "at {x}");
    }
}

#[test]
fn what_has_no_place_follows_its_parent_or_owner_and_hiding_wins() {
    let mut arena = Arena::new();
    let world = &mut arena.world;
    let [hero, tank, spy] =
        [(0_u32, 0.0_f32), (1, 50.0), (2, 51.0)].map(|(number, x)| world.spawn((number, [x, 0.0])));
    let [turret, _score] = [3_u32, 4].map(|number| world.spawn(number));
    world.set_parent(turret, tank).unwrap();
    world.add_instance(turret, 5_u32).unwrap();
    world.hide(spy, Audience::all()).unwrap();
    arena.host.set_interest("0", Interest::around::<Spot>(hero, 10.0));
    arena.seat();
    let mut step = |change: &dyn Fn(&mut Arena), numbers: &[u32]| {
        change(&mut arena);
        arena.tick();
        assert_eq!(arena.numbers(0), numbers);
    };
    step(&|_| {}, &[0, 4]);
    step(&|it| it.world.get_mut::<Spot>(hero).unwrap()[0] = 45.0, &[0, 1, 3, 4, 5]);
    step(&|it| it.world.despawn(hero).unwrap(), &[1, 3, 4, 5]);
    step(&|it| it.world.get_mut::<Spot>(tank).unwrap()[0] = 0.0, &[4]);
    step(&|it| _ = it.world.remove::<Spot>(tank).unwrap(), &[1, 3, 4, 5]);
    step(&|it| it.world.insert(tank, [0.0_f32, 0.0]).unwrap(), &[4]);
    step(&|it| _ = it.world.clear_parent(turret).unwrap(), &[3, 4, 5]);
    step(&|it| it.host.set_interest("0", None), &[1, 3, 4, 5]);
}

#[test]
fn what_is_far_sends_no_byte_and_a_viewer_costs_the_host_no_copy_of_the_world() {
    let [small, large] = [1000, 10_000].map(|count| {
        let mut arena = Arena::new();
        let all = arena
            .world
            .spawn_n(count, |at| ((count - at) as u32, [(count - at) as f32, 0.0]))
            .unwrap();
        let [_, growth] = ["0", "1"].map(|name| {
            arena.host.set_interest(name, Interest::at::<Spot>([100.0, 0.0], 5.0));
            arena.seat();
            growth_in(|| _ = arena.join())
        });
        assert_eq!(arena.numbers(1), Vec::from_iter(95..=105));
        all[..800].iter().for_each(|it| arena.world.get_mut::<Spot>(*it).unwrap()[1] = 1.0);
        arena.tick();
        assert!(arena.seats[0].bytes.is_empty());
        growth
    });
    assert!(large < small + 9000, "the second viewer took {small} bytes, and then {large}");
}

#[test]
#[should_panic(expected = "the radius of an interest is NaN")]
fn a_radius_that_is_no_length_is_refused() {
    Interest::at::<Spot>([0.0, 0.0], f32::NAN);
}
