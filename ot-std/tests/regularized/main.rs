//! The approximate solvers of both crates, held against big floats, exact optima and closed forms.

mod cases;
mod certificates;
mod divergence;
mod extremes;
mod known;
mod minibatch;
mod reference;
mod small_core;
mod variants;
