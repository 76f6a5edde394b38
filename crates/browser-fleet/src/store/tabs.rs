//! A session's tabs and isolated contexts, as its state file holds them.

use std::collections::BTreeMap;

use browser_driver::{StorageState, TabState};
use serde::{Deserialize, Serialize};

/// A session's tabs.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(from = "Stored", into = "Stored")]
pub(crate) struct Tabs {
    pub list: Vec<TabState>,
    pub current: usize,
    /// The first ref prefix that no tab has used.
    pub next_frame: u32,
    /// The login of each isolated context, by name.
    pub contexts: BTreeMap<String, StorageState>,
}

/// [`Tabs`] in the layout of the state file, which lists the tabs of isolated contexts separately.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct Stored {
    tabs: Vec<TabState>,
    current_tab: usize,
    next_frame: u32,
    /// Each isolated tab, with its index among all tabs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    isolated_tabs: Vec<(usize, TabState)>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    isolated_contexts: BTreeMap<String, StorageState>,
}

impl From<Tabs> for Stored {
    fn from(Tabs { list, current, next_frame, contexts }: Tabs) -> Self {
        let (isolated_tabs, others): (Vec<_>, Vec<_>) =
            list.into_iter().enumerate().partition(|(_, tab)| tab.isolated_context.is_some());
        let tabs = others.into_iter().map(|(_, tab)| tab).collect();
        Self { tabs, current_tab: current, next_frame, isolated_tabs, isolated_contexts: contexts }
    }
}

impl From<Stored> for Tabs {
    fn from(stored: Stored) -> Self {
        let mut list = stored.tabs;
        for (index, tab) in stored.isolated_tabs {
            list.insert(index.min(list.len()), tab);
        }
        Self { list, current: stored.current_tab, next_frame: stored.next_frame, contexts: stored.isolated_contexts }
    }
}

impl Tabs {
    /// Removes the isolated contexts and their tabs, and returns the names of the contexts.
    pub fn remove_isolated(&mut self) -> Vec<String> {
        self.current -= self.list.iter().take(self.current).filter(|tab| tab.isolated_context.is_some()).count();
        self.list.retain(|tab| tab.isolated_context.is_none());
        self.current = self.current.min(self.list.len().saturating_sub(1));
        std::mem::take(&mut self.contexts).into_keys().collect()
    }
}
