//! What a viewer could work out without being told.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use harrow_ecs::StableId;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Audience, Host, Viewer};
use harrow_ecs::save::{Schema, Type};

fn world() -> World {
    let schema = Schema::new()
        .with(Type::<u32>::component("token").synced(true))
        .with(Type::<String>::component("note").synced(true));
    let mut world = World::with_config(Config::new().seed(7)).unwrap();
    world.set_schema(&schema).unwrap();
    world
}

fn shown(truth: &mut World) -> World {
    let mut copy = world();
    let (mut host, mut viewer): (Host, Viewer) =
        (Host::new(truth), Viewer::new(&mut copy, "secret"));
    host.invite("ada", "secret");
    let connection = host.connect();
    viewer.send(|bytes| host.receive(connection, bytes));
    host.update(truth, Duration::ZERO);
    host.send(connection, |bytes| viewer.receive(bytes));
    viewer.update(&mut copy, Duration::ZERO);
    copy
}

#[test]
fn the_order_of_entities_says_nothing_about_who_has_something_hidden() {
    let [plain, noted] = [None, Some(2)].map(|noted| {
        let mut truth = world();
        let tokens = truth.spawn_n(8, |index| index as u32).unwrap();
        for (token, bits) in tokens.iter().zip([5, 2, 7, 0, 3, 6, 1, 4]) {
            truth.set_stable_id(*token, StableId::from_bits(bits)).unwrap();
        }
        if let Some(index) = noted {
            truth.insert(tokens[index], String::from("cursed")).unwrap();
            truth.hide_component::<String>(tokens[index], Audience::all()).unwrap();
        }
        Vec::from_iter(shown(&mut truth).query_ref::<&u32>().iter().copied())
    });
    assert_eq!((plain.len(), plain), (8, noted));
}

#[test]
fn the_ids_that_a_host_gives_do_not_follow_from_the_seed() {
    let [first, second] = [(); 2].map(|()| {
        let mut truth = world();
        let token = truth.spawn(1_u32);
        shown(&mut truth);
        truth.stable_id(token).unwrap()
    });
    assert_ne!(first, second);
}

#[test]
fn a_host_refuses_to_go_on_with_other_synced_types() {
    let mut truth = world();
    let mut host: Host = Host::new(&mut truth);
    truth.set_schema(&Schema::new().with(Type::<u32>::component("token").synced(true))).unwrap();
    let panic =
        catch_unwind(AssertUnwindSafe(|| host.update(&mut truth, Duration::ZERO))).unwrap_err();
    assert!(panic.downcast_ref::<&str>().unwrap().contains("synced types have changed"));
}
