//! What the operating system says of memory. Only Linux says anything.

use std::{collections::HashMap, fs};

fn kibibytes(file: &str, label: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

/// The bytes of the machine, or of the container if that has fewer.
pub(crate) fn total_memory() -> Option<u64> {
    let limit = || fs::read_to_string("/sys/fs/cgroup/memory.max").ok()?.trim().parse().ok();
    kibibytes("/proc/meminfo", "MemTotal:").map(|kib| kib << 10).into_iter().chain(limit()).min()
}

/// The bytes that a process takes. A page that it shares with others counts in part.
pub(crate) fn memory_of(pid: u32) -> Option<u64> {
    kibibytes(&format!("/proc/{pid}/smaps_rollup"), "Pss:").map(|kib| kib << 10)
}

/// The same for each of these processes together with its descendants.
pub(crate) fn memory_of_trees(roots: Vec<u32>) -> HashMap<u32, u64> {
    let parent_of = |pid: u32| -> Option<u32> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten().filter(|_| !roots.is_empty());
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let parents: HashMap<u32, u32> = pids.filter_map(|pid| Some((pid, parent_of(pid)?))).collect();
    let mut totals = HashMap::new();
    for &pid in parents.keys() {
        let mut lineage = std::iter::successors(Some(pid), |pid| parents.get(pid).copied()).take(parents.len());
        if let Some(root) = lineage.find(|ancestor| roots.contains(ancestor)) {
            *totals.entry(root).or_default() += memory_of(pid).unwrap_or_default();
        }
    }
    totals
}
