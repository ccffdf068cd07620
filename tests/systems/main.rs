//! Commands, observers and events, and the schedule that runs systems.

mod clocks;
mod command_model;
mod command_scenarios;
#[path = "../common/mod.rs"]
mod common;
mod conditions;
mod error_handler;
mod events;
mod float_mode;
mod frame_allocations;
mod frame_rates;
mod functions;
mod hidden_order;
mod lasting_queries;
mod lifetimes;
mod observed_panics;
mod observers;
mod phases;
mod placeholders;
mod playback;
mod plugins;
mod rebuilding;
mod schedule_errors;
mod schedule_plans;
mod shared_chunks;
mod system_panics;
mod system_params;
mod system_streams;
