//! A session's isolated contexts: further logins beside its own, each with tabs that share nothing with the rest.

use std::sync::Arc;

use browser_driver::{Page, PageGroup, StorageState};

use super::{Live, Session, Tab, restoring::initial_state};
use crate::{Error, error::Result, node::RunnerSlot};

const MAX_CONTEXTS: usize = 16;
const MAX_NAME_CHARS: usize = 100;

/// One isolated context. It outlasts its tabs, as upstream's does.
#[derive(Clone)]
pub(crate) struct IsolatedContext {
    pub name: String,
    pub group: PageGroup,
    pub runner: Arc<RunnerSlot>,
}

/// The isolated context that an argument names. Upstream takes two names for the session's own.
pub(crate) fn isolated_name(argument: Option<&str>) -> Option<&str> {
    argument.filter(|name| !matches!(*name, "" | "default"))
}

impl Live {
    pub fn isolated_contexts(&self) -> Vec<IsolatedContext> {
        self.isolated.lock().clone()
    }

    /// The isolated context that a tab is in, if it is in one.
    pub fn context_of(&self, page: &Page) -> Option<IsolatedContext> {
        self.isolated.lock().iter().find(|context| context.group.context_id() == page.group().context_id()).cloned()
    }

    pub(super) fn context_named(&self, name: &str) -> Option<IsolatedContext> {
        self.isolated.lock().iter().find(|context| context.name == name).cloned()
    }

    /// The session's own group, and then those of its isolated contexts.
    pub fn groups(&self) -> Vec<PageGroup> {
        let isolated = self.isolated_contexts().into_iter().map(|context| context.group);
        [self.group.clone()].into_iter().chain(isolated).collect()
    }

    pub async fn apply_network_rules(&self, routes: crate::network::Routes) {
        let caller = self.caller.lock().clone();
        let isolated = self.isolated_contexts().into_iter().map(|context| (Some(context.name), context.group));
        routes.apply(&caller, [(None, self.group.clone())].into_iter().chain(isolated).collect()).await;
    }

    /// The pages of all groups.
    pub fn pages(&self) -> Vec<Page> {
        self.groups().iter().flat_map(PageGroup::pages).collect()
    }

    /// The group of the current tab, whose login the cookie and storage tools work on.
    pub fn current_group(&self) -> PageGroup {
        self.current_tab().map_or_else(|| self.group.clone(), |tab| tab.page.group().clone())
    }
}

impl Session {
    /// Opens a blank tab in the isolated context of that name, which is made if need be, and makes it current.
    pub async fn new_isolated_tab(&self, live: &Live, name: &str) -> Result<Tab> {
        let context = match live.context_named(name) {
            Some(context) => context,
            None => {
                check_name(name)?;
                self.make_room(live).await?;
                self.open_context(live, name, &initial_state(&live.config).await?).await?
            }
        };
        live.new_tab_in(&context.group).await
    }

    async fn make_room(&self, live: &Live) -> Result<()> {
        let contexts = live.isolated_contexts();
        if contexts.len() < MAX_CONTEXTS {
            return Ok(());
        }
        let limit = format!("A session has at most {MAX_CONTEXTS} isolated contexts");
        let unused = contexts.iter().find(|context| context.group.pages().is_empty());
        let unused = unused.ok_or_else(|| Error::Refused(format!("{limit}. Close the tabs of one first.")))?;
        self.close_context(live, unused).await;
        self.note(format!("{limit}, so \"{}\", which had no tabs, has ended with its login.", unused.name));
        Ok(())
    }

    /// Makes an isolated context with the session's settings and network rules, and puts `login` into it.
    pub(super) async fn open_context(&self, live: &Live, name: &str, login: &StorageState) -> Result<IsolatedContext> {
        let group = PageGroup::isolated(&live.host.browser, live.group.options().clone()).await?;
        group.observe(live.observer(self));
        let context = IsolatedContext { name: name.to_owned(), runner: live.runner.for_group(&group), group };
        live.isolated.lock().push(context.clone());
        let routes = self.state().routes.clone();
        live.apply_network_rules(routes).await;
        let seeding = async {
            let refused = context.group.put_cookies(&login.cookies).await?;
            self.note_missing(
                refused
                    .iter()
                    .map(|cookie| format!("the cookie \"{cookie}\" of \"{name}\", which the browser refused")),
            );
            context.group.restore_origins(&login.origins).await
        };
        if let Err(error) = seeding.await {
            self.close_context(live, &context).await;
            return Err(error.into());
        }
        Ok(context)
    }

    async fn close_context(&self, live: &Live, context: &IsolatedContext) {
        live.isolated.lock().retain(|other| other.name != context.name);
        self.state().routes.forget_context(&context.name);
        context.runner.close();
        context.group.close().await;
    }
}

fn check_name(name: &str) -> Result<()> {
    if name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(Error::Argument(format!(
            "isolatedContext: a name is one line of at most {MAX_NAME_CHARS} characters"
        )));
    }
    Ok(())
}
