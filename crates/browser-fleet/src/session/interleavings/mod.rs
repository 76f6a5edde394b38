//! Runs the lifecycle on a fake engine and a paused clock, with a fault at each of its awaits in turn.

mod fakes;
mod team;
mod world;

use std::time::Duration;

use self::{
    team::{Move, Team},
    world::{Fault, World},
};

const FAULTS: [Fault; 12] = [
    Fault::Fail,
    Fault::Stall,
    Fault::KillHost,
    Fault::CrashTabs,
    Fault::FillDisk,
    Fault::Meanwhile(Move::CancelCalls),
    Fault::Meanwhile(Move::Fork),
    Fault::Meanwhile(Move::Suspend),
    Fault::Meanwhile(Move::Restart),
    Fault::Meanwhile(Move::Discard),
    Fault::Meanwhile(Move::EndHost),
    Fault::Meanwhile(Move::Stop),
];
/// By this step two sessions are live and have made a change.
const UNDER_WAY: usize = 24;

/// Gives the steps that the run took.
fn run(seed: u64, faults: &[(usize, Fault)]) -> Vec<String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let world = World::new(seed, faults.to_vec());
    runtime.block_on(async {
        let team = Team::new(world.clone(), faults.iter().any(|(_, fault)| *fault == Fault::KillHost)).await;
        team.begin_calls();
        let working = async {
            team.join().await;
            world.end_faults();
            team.check_in_the_end().await;
        };
        let ended = tokio::time::timeout(Duration::from_secs(600), working).await;
        world.require(ended.is_ok(), || "a call never ended".into());
    });
    // The fakes hold the world, and it holds them.
    world.engines.lock().clear();
    world.host.lock().take();
    let violations = world.violations.lock();
    let trace = world.trace.lock();
    let steps = || trace.iter().enumerate().map(|(number, step)| format!("{number} {step}\n")).collect::<String>();
    assert!(violations.is_empty(), "{}seed {seed}, faults {faults:?}: {violations:?}", steps());
    trace.clone()
}

/// Tries each fault at each step that follows `first`. `expected` is a step that shows that it took place.
fn try_every_fault_after(first: Option<Fault>, expected: &str) {
    let seed = 1;
    let given = first.map(|fault| (UNDER_WAY, fault));
    let steps = run(seed, given.as_slice());
    let from = given.map_or(0, |(step, _)| step);
    assert!(steps[from..].iter().any(|step| step.starts_with(expected)), "no \"{expected}\" in {steps:#?}");
    for step in from..steps.len() {
        for fault in FAULTS {
            run(seed, &given.into_iter().chain([(step, fault)]).collect::<Vec<_>>());
        }
    }
}

#[test]
fn opening_survives_a_fault_at_every_await() {
    try_every_fault_after(None, "restore");
}

#[test]
fn healing_a_browser_survives_a_fault_at_every_await() {
    try_every_fault_after(Some(Fault::KillHost), "restore ann");
}

#[test]
fn healing_a_tab_survives_a_fault_at_every_await() {
    try_every_fault_after(Some(Fault::CrashTabs), "revive");
}

#[test]
fn forking_survives_a_fault_at_every_await() {
    try_every_fault_after(Some(Fault::Meanwhile(Move::Fork)), "change fork");
}

#[test]
fn closing_survives_a_fault_at_every_await() {
    try_every_fault_after(Some(Fault::Meanwhile(Move::Suspend)), "close ann");
}

#[test]
fn discarding_survives_a_fault_at_every_await() {
    try_every_fault_after(Some(Fault::Meanwhile(Move::Discard)), "discarded");
}

#[test]
fn ending_a_host_survives_a_fault_at_every_await() {
    try_every_fault_after(Some(Fault::Meanwhile(Move::EndHost)), "stop the host");
}

#[test]
fn the_lifecycle_survives_four_faults_at_random() {
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        run(seed, &[(); 4].map(|()| (random.usize(0..100), FAULTS[random.usize(0..FAULTS.len())])));
    }
}
