//! JSON is written and read an entity at a time, so it takes memory in proportion to its text.

use harrow_ecs::save::{Load, Schema, Type};

use crate::common::heap::peak_of;
use crate::helpers::empty;

#[test]
fn json_takes_a_small_multiple_of_its_own_length() {
    let schema = Schema::new()
        .with(Type::<[f32; 12]>::component("pose"))
        .with(Type::<u32>::component("rank"));
    let (mut world, mut loaded) = (empty(&schema), empty(&schema));
    world.spawn_n(1000, |row| ([row as f32; 12], row as u32)).unwrap();
    let (text, for_save) = peak_of(|| world.to_json().unwrap());
    let (_, for_load) = peak_of(|| loaded.load(text.as_bytes(), Load::world()).unwrap());
    assert!(
        for_save.max(for_load) < 4 * text.len(),
        "{for_save} and {for_load} for {}",
        text.len()
    );
    assert_eq!(loaded.to_json().unwrap(), text);
}
