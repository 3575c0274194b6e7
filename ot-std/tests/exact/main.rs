//! Tests of the exact solver. Each expected optimum is proved in `proof.rs`, in rational arithmetic.

mod calls;
mod generate;
mod hard_cases;
mod proof;
mod properties;
