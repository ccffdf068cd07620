//! World transforms equal a naive recomputation, with the same bits however they were worked out.
#![cfg(feature = "glam")]

mod frames;
mod model;
mod naive;
mod scenarios;
