//! Harrow.
