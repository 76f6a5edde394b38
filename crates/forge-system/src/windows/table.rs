//! Processes and memory.

use std::collections::HashMap;

use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::lineage::sum_over_trees;

fn processes(which: ProcessesToUpdate<'_>, what: ProcessRefreshKind) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(which, false, what);
    system
}

fn parents_in(system: &System) -> HashMap<u32, u32> {
    system.processes().iter().filter_map(|(pid, process)| Some((pid.as_u32(), process.parent()?.as_u32()))).collect()
}

pub(super) fn parents() -> HashMap<u32, u32> {
    parents_in(&processes(ProcessesToUpdate::All, ProcessRefreshKind::nothing()))
}

pub fn total_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    Some(system.total_memory()).filter(|bytes| *bytes > 0)
}

pub fn own_memory() -> Option<u64> {
    let own = Pid::from_u32(std::process::id());
    Some(processes(ProcessesToUpdate::Some(&[own]), ProcessRefreshKind::nothing().with_memory()).process(own)?.memory())
}

pub fn memory_of_trees(roots: &[u32]) -> HashMap<u32, u64> {
    let system = processes(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_memory());
    sum_over_trees(roots, &parents_in(&system), |pid| Some(system.process(Pid::from_u32(pid))?.memory()))
}

pub fn command_line(pid: u32) -> Option<String> {
    let pid = Pid::from_u32(pid);
    let system = processes(ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always));
    Some(system.process(pid)?.cmd().join(" ".as_ref()).display().to_string())
}
