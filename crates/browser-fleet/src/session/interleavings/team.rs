//! The callers: what they do, what they have been told, and what must hold in view of that.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use forge_primitives::{Progress, Role, SessionSlot};
use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{
    fakes::{Contents, FakeEngine, FakeLauncher},
    world::World,
};
use crate::{
    Settings,
    caller::Caller,
    desks::DeskLocation,
    engine::{Effect, Landing},
    error::Result,
    session::{Session, Sessions},
    store::{Kind, Record},
};

/// One fewer than there are sessions, so that they put each other away.
const DESKS: usize = 2;
/// The session that every [`Move`] is about.
const SUBJECT: &str = "ann";
/// This one has no files.
const IN_MEMORY: &str = "cy";
const FORK: &str = "fork";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    CancelCalls,
    Fork,
    Suspend,
    Restart,
    Discard,
    EndHost,
    Stop,
}

pub(super) struct Team {
    world: Arc<World>,
    sessions: Sessions,
    caller: Mutex<Caller>,
    /// By session name.
    told: Mutex<HashMap<String, Told>>,
    tasks: Mutex<Vec<JoinHandle<()>>>,
    calls: AtomicUsize,
    subject_is_discarded: AtomicBool,
    /// Whether a fault makes it right to speak of an unexpected end.
    host_gets_killed: bool,
}

/// What a session's answers have said.
#[derive(Clone, Default)]
struct Told {
    /// The changes that were reported as done, with no warning that they could be lost.
    changes: u64,
    last_call: usize,
    /// The engine of the last call, unless an answer has since said that the session was restored.
    engine: Option<Arc<FakeEngine>>,
}

impl Team {
    pub async fn new(world: Arc<World>, host_gets_killed: bool) -> Arc<Self> {
        let mut settings = Settings::default();
        settings.fleet.desks = Some(DESKS);
        let slot = SessionSlot::named("project", "lead", Role::Lead);
        let team = Arc::new(Self {
            sessions: Sessions::load("no such folder".into(), world.clone(), Arc::new(FakeLauncher(world.clone()))),
            caller: Mutex::new(Caller::new(slot, Arc::new(settings), None, Progress::default())),
            told: Mutex::default(),
            tasks: Mutex::default(),
            calls: AtomicUsize::new(1),
            subject_is_discarded: AtomicBool::new(false),
            host_gets_killed,
            world,
        });
        for name in [SUBJECT, "bob", IN_MEMORY] {
            team.sessions.register(team.record(name), None).await.unwrap();
        }
        team.world.team.set(Arc::downgrade(&team)).unwrap();
        team
    }

    fn record(&self, name: &str) -> Record {
        let mut record = Record::new(Kind::Named, name, &self.caller().slot, "");
        record.state_file = (name != IN_MEMORY).then(|| PathBuf::from(name));
        record
    }

    fn caller(&self) -> Caller {
        self.caller.lock().clone()
    }

    fn all(&self) -> Vec<Arc<Session>> {
        let mut all = self.sessions.registry.select(|_| true);
        all.sort_by_key(|session| session.record().name);
        all
    }

    fn named(&self, name: &str) -> Option<Arc<Session>> {
        self.sessions.registry.select(|record| record.name == name).pop()
    }

    fn told(&self, name: &str) -> Told {
        self.told.lock().get(name).cloned().unwrap_or_default()
    }

    fn on_disk(&self, name: &str) -> Option<Contents> {
        self.world.states.lock().get(&PathBuf::from(name)).map(|state| Contents::of(&state.forge.tabs))
    }

    fn has_no_files(&self, name: &str) -> bool {
        name == IN_MEMORY || name == SUBJECT && self.subject_is_discarded.load(Relaxed)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.lock().push(tokio::spawn(task));
    }

    /// Starts two agents on the subject and one on each other session. Each makes two calls.
    pub fn begin_calls(self: &Arc<Self>) {
        for session in self.all().into_iter().chain(self.named(SUBJECT)) {
            let team = self.clone();
            self.spawn(async move {
                for _ in 0..2 {
                    team.world.pause().await;
                    let _ = team.call(&session).await;
                }
            });
        }
    }

    async fn call(&self, session: &Arc<Session>) -> Result<()> {
        let caller = self.caller();
        let name = session.record().name;
        let number = self.calls.fetch_add(1, Relaxed);
        let _turn = self.sessions.take_turn(session, &caller).await?;
        let mut told = self.told(&name);
        self.world.require(number > told.last_call, || format!("a call of {name} overtook another"));
        told.last_call = number;

        let outcome = async {
            let opened = self.sessions.open(session, &caller, Landing::AsBefore).await?;
            let is_opened = |engine: &&Arc<FakeEngine>| std::ptr::addr_eq(Arc::as_ptr(engine), opened.engine());
            let engine = self.world.engines.lock().iter().find(is_opened).unwrap().clone();
            Ok((opened.run(&caller, Effect::Acts, engine.change(&name)).await?, engine))
        };
        let outcome: Result<_> = outcome.await;
        session.touch(outcome.is_ok());
        let notes = session.take_notes().join("\n");
        self.world.require(self.host_gets_killed || !notes.contains("unexpectedly"), || format!("{name}: {notes}"));
        if notes.contains("The session is back") {
            told.engine = None;
        }
        if let Ok((contents, engine)) = &outcome {
            self.check_success(&name, contents, &notes, &mut told);
            let is_same = told.engine.replace(engine.clone()).is_none_or(|last| Arc::ptr_eq(&last, engine));
            self.world.require(is_same, || format!("{name} was restored, and no answer said so"));
        }
        self.told.lock().insert(name, told);
        outcome.map(drop)
    }

    fn check_success(&self, name: &str, contents: &Contents, notes: &str, told: &mut Told) {
        let is_own = contents.user == name || name == FORK && contents.user == SUBJECT;
        self.world.require(is_own, || format!("{name} has the login of {}", contents.user));
        self.world.require(contents.changes > told.changes, || format!("{name} lost a change"));
        if notes.contains("A crash would lose them") {
            return;
        }
        told.changes = contents.changes;
        let is_written = self.on_disk(name).is_some_and(|saved| saved.changes >= contents.changes);
        let is_excused = self.has_no_files(name) || notes.contains("is not being saved");
        self.world.require(is_written || is_excused, || format!("{name} was answered before its change was written"));
    }

    pub fn begin(self: &Arc<Self>, action: Move) {
        let team = self.clone();
        self.spawn(async move {
            if let Some(subject) = team.named(SUBJECT) {
                // Under a fault any of these may fail. What they leave behind is checked.
                let _ = team.make(action, &subject).await;
            }
        });
    }

    async fn make(&self, action: Move, subject: &Arc<Session>) -> Result<()> {
        let sessions = &self.sessions;
        let caller = self.caller();
        match action {
            Move::CancelCalls => {
                std::mem::replace(&mut self.caller.lock().cancelled, CancellationToken::new()).cancel()
            }
            Move::Suspend => sessions.suspend(subject, Some("Closed")).await?,
            Move::Restart => sessions.restart(subject, &caller).await?,
            Move::Fork => {
                let changes = self.told(SUBJECT).changes;
                let seed = sessions.whole_state(subject, &caller).await?;
                self.world.require(Contents::of(&seed.forge.tabs).changes >= changes, || "a stale fork".into());
                let fork = sessions.register(self.record(FORK), Some(seed)).await?;
                self.told.lock().entry(FORK.into()).or_default().changes = changes;
                self.call(&fork).await?;
            }
            Move::Discard => {
                self.subject_is_discarded.store(true, Relaxed);
                sessions.discard(subject).await?;
                self.world.trace.lock().push("discarded".into());
            }
            Move::EndHost => {
                let host = self.world.host.lock().clone();
                sessions.end_host(subject, &caller).await?;
                self.world.require(host.is_none_or(|host| !host.is_running()), || "the host did not end".into());
            }
            Move::Stop => self.stop().await,
        }
        Ok(())
    }

    async fn stop(&self) {
        let unsaved: Vec<_> = self.sessions.stop().await.iter().map(|(session, _)| session.id.clone()).collect();
        self.world.require(self.world.open_engines().is_empty(), || "an engine outlasted the stop".into());
        for session in self.all().iter().filter(|session| !unsaved.contains(&session.id)) {
            let name = session.record().name;
            let is_kept = self.on_disk(&name).unwrap_or_default().changes >= self.told(&name).changes;
            self.world.require(is_kept || self.has_no_files(&name), || format!("the stop lost {name} in silence"));
        }
    }

    /// What holds at every await.
    pub fn check_always(&self) {
        let world = &self.world;
        world.require(world.open_engines().len() <= DESKS, || "more engines than desks".into());
        let has_record = world.records.lock().values().any(|record| record.name == FORK);
        let is_known = has_record || self.named(FORK).is_some();
        world.require(!is_known || self.on_disk(FORK).is_some(), || "a fork is known before its login is".into());
    }

    /// Waits for every call and move, with those that they start.
    pub async fn join(&self) {
        while let Some(task) = { self.tasks.lock().pop() } {
            task.await.unwrap();
        }
    }

    /// What holds once the faults have ended: every session works again, and nothing is left over.
    pub async fn check_in_the_end(&self) {
        let world = &self.world;
        for session in self.all().iter().filter(|_| !self.sessions.is_stopping()) {
            let outcome = self.call(session).await;
            world.require(outcome.is_ok(), || format!("{} did not heal: {outcome:?}", session.label()));
        }
        self.stop().await;
        world.require(self.sessions.desks.holders(DeskLocation::ALL).is_empty(), || "a desk was not given back".into());
        if world.trace.lock().iter().any(|step| step == "discarded") {
            let is_left = world.records.lock().values().any(|record| record.name == SUBJECT);
            let is_gone = !is_left && self.on_disk(SUBJECT).is_none() && self.named(SUBJECT).is_none();
            world.require(is_gone, || "a discarded session left something".into());
        }
    }
}
