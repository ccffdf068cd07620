use harrow_ecs::prelude::*;
use harrow_ecs::relation::TargetColumn;

type Any = for<'a> fn(&'a u8);
type Static = fn(&'static u8);

fn another_kind(edges: Relations<'_, Any>) -> Relations<'_, Static> {
    edges //~ mismatched types
}

fn another_component(column: TargetColumn<'_, Any>) -> TargetColumn<'_, Static> {
    column //~ mismatched types
}

fn main() {}
