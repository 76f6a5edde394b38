//! How much memory the machine has, and how much processes take.

use std::collections::HashMap;

pub(crate) use forge_system::{memory_of, total_memory};

/// The bytes that each of these processes takes together with its descendants.
pub(crate) fn memory_of_trees(roots: Vec<u32>) -> HashMap<u32, u64> {
    let mut totals = HashMap::new();
    if roots.is_empty() {
        return totals;
    }
    let parents: HashMap<u32, u32> = forge_system::processes().map(|process| (process.id, process.parent)).collect();
    for &pid in parents.keys() {
        let mut lineage = std::iter::successors(Some(pid), |pid| parents.get(pid).copied()).take(parents.len());
        if let Some(root) = lineage.find(|ancestor| roots.contains(ancestor)) {
            *totals.entry(root).or_default() += memory_of(pid).unwrap_or_default();
        }
    }
    totals
}
