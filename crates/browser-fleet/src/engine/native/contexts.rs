//! A session's browser contexts: its own, and isolated ones whose tabs share nothing with the rest.

use std::sync::Arc;

use browser_driver::{Page, PageGroup, StorageState};
use parking_lot::Mutex;

use super::{Native, Tab};
use crate::{Error, engine::restoration::initial_state, error::Result, node::RunnerSlot};

const MAX_CONTEXTS: usize = 16;
const MAX_NAME_CHARS: usize = 100;

pub(super) struct Contexts {
    pub own: Context,
    /// Each outlasts its tabs, as upstream's does.
    isolated: Mutex<Vec<Context>>,
}

#[derive(Clone)]
pub(super) struct Context {
    /// The context's name, or `None` for the session's own context.
    pub name: Option<String>,
    pub group: PageGroup,
    /// A runner sees one browser context only.
    pub runner: Arc<RunnerSlot>,
}

impl Contexts {
    pub fn new(own: Context) -> Self {
        Self { own, isolated: Mutex::default() }
    }

    /// The session's own context, and then the isolated ones.
    pub fn all(&self) -> Vec<Context> {
        [&self.own].into_iter().chain(&*self.isolated.lock()).cloned().collect()
    }

    pub fn groups(&self) -> Vec<PageGroup> {
        self.all().into_iter().map(|context| context.group).collect()
    }

    pub fn pages(&self) -> Vec<Page> {
        self.groups().iter().flat_map(PageGroup::pages).collect()
    }

    /// The context that a tab is in.
    pub fn of(&self, page: &Page) -> Context {
        let isolated = self.isolated.lock();
        let found = isolated.iter().find(|context| context.group.context_id() == page.context().context_id());
        found.unwrap_or(&self.own).clone()
    }
}

/// The isolated context that an argument names. Upstream takes two names for the session's own.
pub(crate) fn isolated_name(argument: Option<&str>) -> Option<&str> {
    argument.filter(|name| !matches!(*name, "" | "default"))
}

/// Opens a blank tab in the isolated context of that name, which is made if need be, and makes it current.
pub(crate) async fn new_isolated_tab(native: &Native, name: &str) -> Result<Tab> {
    let context = match native.contexts.all().into_iter().find(|context| context.name.as_deref() == Some(name)) {
        Some(context) => context,
        None => {
            check_name(name)?;
            make_room(native).await?;
            open(native, name, &initial_state(&native.config).await?).await?
        }
    };
    native.new_tab_in(&context.group).await
}

async fn make_room(native: &Native) -> Result<()> {
    let contexts = native.contexts.isolated.lock().clone();
    if contexts.len() < MAX_CONTEXTS {
        return Ok(());
    }
    let limit = format!("A session has at most {MAX_CONTEXTS} isolated contexts");
    let unused = contexts.iter().find(|context| context.group.pages().is_empty());
    let unused = unused.ok_or_else(|| Error::Refused(format!("{limit}. Close the tabs of one first.")))?;
    close(native, unused).await;
    let name = unused.name.as_deref().unwrap_or_default();
    native.retained.notes.add(format!("{limit}, so \"{name}\", which had no tabs, has ended with its login."));
    Ok(())
}

/// Makes an isolated context with the session's settings and network rules, and puts `login` into it.
pub(super) async fn open(native: &Native, name: &str, login: &StorageState) -> Result<Context> {
    let own = native.own_group();
    let group = PageGroup::isolated(&native.host.browser, own.options().clone(), own.gate().cloned()).await?;
    native.observe(&group);
    let runner = RunnerSlot::new(native.contexts.own.runner.scratch().to_owned(), &group);
    let context = Context { name: Some(name.to_owned()), runner, group };
    native.contexts.isolated.lock().push(context.clone());
    native.apply_network_rules().await;
    let seeding = async {
        let refused = context.group.put_cookies(&login.cookies).await?;
        native.retained.notes.add_missing(
            refused.iter().map(|cookie| format!("the cookie \"{cookie}\" of \"{name}\", which the browser refused")),
        );
        context.group.restore_origins(&login.origins).await
    };
    if let Err(error) = seeding.await {
        close(native, &context).await;
        return Err(error.into());
    }
    Ok(context)
}

async fn close(native: &Native, context: &Context) {
    native.contexts.isolated.lock().retain(|other| other.name != context.name);
    native.retained.routes.lock().offline.remove(&context.name);
    context.runner.close();
    context.group.close().await;
}

fn check_name(name: &str) -> Result<()> {
    if name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(Error::Argument(format!(
            "isolatedContext: a name is one line of at most {MAX_NAME_CHARS} characters"
        )));
    }
    Ok(())
}
