//! Processes by their ancestors.

use std::collections::HashMap;

/// Sums `bytes` over each root and its descendants, given each process's parent.
pub(crate) fn sum_over_trees(
    roots: &[u32],
    parents: &HashMap<u32, u32>,
    bytes: impl Fn(u32) -> Option<u64>,
) -> HashMap<u32, u64> {
    let mut totals = HashMap::new();
    for &pid in parents.keys() {
        if let Some(root) = root_of(pid, roots, parents) {
            *totals.entry(root).or_default() += bytes(pid).unwrap_or_default();
        }
    }
    totals
}

pub(crate) fn root_of(pid: u32, roots: &[u32], parents: &HashMap<u32, u32>) -> Option<u32> {
    let mut lineage = std::iter::successors(Some(pid), |pid| parents.get(pid).copied()).take(parents.len());
    lineage.find(|ancestor| roots.contains(ancestor))
}
