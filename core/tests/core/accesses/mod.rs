//! Accesses judged without a run.

mod against_runs;
