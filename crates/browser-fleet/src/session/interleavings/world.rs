//! The machine under the lifecycle: a disk, a host and a schedule of faults.

use std::{
    collections::HashMap,
    io,
    path::PathBuf,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use async_trait::async_trait;
use parking_lot::Mutex;

use super::{
    fakes::{FakeEngine, FakeHost},
    team::{Move, Team},
};
use crate::{
    Error,
    error::Result,
    store::{Record, Saved, Store, Tabs},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    /// The operation that is being awaited fails.
    Fail,
    /// It takes a minute.
    Stall,
    KillHost,
    CrashTabs,
    FillDisk,
    /// Somebody does this meanwhile.
    Meanwhile(Move),
}

pub(super) struct World {
    /// Each fault, with the number of the step at which it strikes.
    faults: Mutex<Vec<(usize, Fault)>>,
    random: Mutex<fastrand::Rng>,
    pub team: OnceLock<Weak<Team>>,
    pub trace: Mutex<Vec<String>>,
    pub violations: Mutex<Vec<String>>,
    pub host: Mutex<Option<Arc<FakeHost>>>,
    pub engines: Mutex<Vec<Arc<FakeEngine>>>,
    pub states: Mutex<HashMap<PathBuf, Saved>>,
    pub records: Mutex<HashMap<String, Record>>,
    disk_is_full: AtomicBool,
}

impl World {
    pub fn new(seed: u64, faults: Vec<(usize, Fault)>) -> Arc<Self> {
        Arc::new(Self {
            faults: Mutex::new(faults),
            random: Mutex::new(fastrand::Rng::with_seed(seed)),
            team: OnceLock::new(),
            trace: Mutex::default(),
            violations: Mutex::default(),
            host: Mutex::default(),
            engines: Mutex::default(),
            states: Mutex::default(),
            records: Mutex::default(),
            disk_is_full: AtomicBool::new(false),
        })
    }

    /// Tasks that the lifecycle spawns would swallow a panic, so violations are collected.
    pub fn require(&self, holds: bool, violation: impl FnOnce() -> String) {
        if !holds {
            self.violations.lock().push(violation());
        }
    }

    pub fn end_faults(&self) {
        self.faults.lock().clear();
        self.disk_is_full.store(false, Relaxed);
    }

    pub fn open_engines(&self) -> Vec<Arc<FakeEngine>> {
        self.engines.lock().iter().filter(|engine| engine.is_open()).cloned().collect()
    }

    /// Waits a random while, so that tasks interleave in another way for each seed.
    pub async fn pause(&self) {
        let millis = self.random.lock().u64(0..4);
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }

    /// One await of the lifecycle's, at which a fault may strike.
    pub async fn step(&self, name: String) -> Result<()> {
        let Some(team) = self.team.get().and_then(Weak::upgrade) else { return Ok(()) };
        team.check_always();
        let number = self.trace.lock().len();
        self.trace.lock().push(name);
        let due: Vec<Fault> = self.faults.lock().iter().filter(|(at, _)| *at == number).map(|due| due.1).collect();
        for fault in &due {
            match fault {
                Fault::Fail => {}
                Fault::Stall => tokio::time::sleep(Duration::from_secs(60)).await,
                Fault::KillHost => self.host.lock().iter().for_each(|host| host.kill()),
                Fault::CrashTabs => self.open_engines().iter().for_each(|engine| engine.crash_tabs()),
                Fault::FillDisk => self.disk_is_full.store(true, Relaxed),
                Fault::Meanwhile(action) => team.begin(*action),
            }
        }
        self.pause().await;
        if due.contains(&Fault::Fail) { Err(Error::refused("injected failure")) } else { Ok(()) }
    }

    async fn write_step(&self, name: String) -> Result<()> {
        self.step(name).await?;
        match self.disk_is_full.load(Relaxed) {
            true => Err(Error::file("write", "a file")(io::ErrorKind::StorageFull.into())),
            false => Ok(()),
        }
    }
}

#[async_trait]
impl Store for World {
    async fn read_state(&self, file: PathBuf) -> Result<Option<Saved>> {
        self.step(format!("read {}", file.display())).await?;
        Ok(self.states.lock().get(&file).cloned())
    }

    async fn read_tabs(&self, file: PathBuf) -> Option<Tabs> {
        Some(self.read_state(file).await.ok()??.forge.tabs)
    }

    async fn write_state(&self, file: PathBuf, state: Arc<Saved>) -> Result<()> {
        self.write_step(format!("write {}", file.display())).await?;
        self.states.lock().insert(file, Saved::clone(&state));
        Ok(())
    }

    async fn write_record(&self, record: Record) -> Result<()> {
        self.write_step(format!("write the record of {}", record.name)).await?;
        self.records.lock().insert(record.id.clone(), record);
        Ok(())
    }

    async fn delete(&self, record: Record) -> Result<()> {
        self.step(format!("delete the files of {}", record.name)).await?;
        self.records.lock().remove(&record.id);
        record.state_file.and_then(|file| self.states.lock().remove(&file));
        Ok(())
    }
}
