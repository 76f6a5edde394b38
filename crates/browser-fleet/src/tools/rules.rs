//! What can be told of a call before it runs, from its tool's definition and its caller's settings.

use forge_primitives::{
    Arguments,
    catalogue::{Effect, Role, Tool, ToolId},
};

use super::webmcp;
use crate::{
    Error,
    caller::{Caller, check_address, check_url},
    config::{EngineName, Policies},
    engine::Landing,
    error::Result,
};

/// The definition of a tool. A tool that only a child has is taken to do as much as a page's own tool.
pub(crate) fn definition(name: &str, engine: EngineName) -> Result<&'static Tool> {
    let stand_in = match engine {
        _ if webmcp::is_page_tool(name) => Some(ToolId::PageTool),
        EngineName::Playwright if name.starts_with("browser_run_code") => Some(ToolId::RunCode),
        EngineName::Playwright => Some(ToolId::PageTool),
        EngineName::Native => None,
    };
    Tool::named(name).or(stand_in.map(ToolId::tool)).ok_or_else(|| Error::Refused(format!("Tool \"{name}\" not found")))
}

/// Refuses what can be told to be wrong before any browser is involved.
pub(crate) fn check_call(tool: &Tool, arguments: &Arguments, caller: &Caller) -> Result<()> {
    if tool.runs_code {
        caller.check_may_run_code()?;
    }
    tool.url_to_open(arguments).map_or(Ok(()), check_address)
}

/// Refuses what these policies do not allow, where the browser itself would not.
pub(crate) fn check_policies(tool: &Tool, arguments: &Arguments, policies: &Policies, caller: &Caller) -> Result<()> {
    if tool.needs_code {
        policies.check_code(tool.name)?;
    }
    match tool.url_to_open(arguments).filter(|url| !url.is_empty() && !policies.is_empty()) {
        Some(url) => policies.check_scheme(&check_url(url, &caller.files)?),
        None => Ok(()),
    }
}

/// What a call does to the current tab. A navigation that will be refused does nothing.
pub(crate) fn effect(tool: &Tool, arguments: &Arguments, caller: &Caller) -> Effect {
    let is_allowed = || tool.url_to_open(arguments).is_some_and(|url| check_url(url, &caller.files).is_ok());
    if tool.navigates() && !is_allowed() { Effect::Looks } else { tool.effect }
}

/// Whether a session that this call opens needs its current page.
pub(crate) fn landing(tool: &Tool, arguments: &Arguments, caller: &Caller) -> Landing {
    let goes_away = tool.closes_tab || effect(tool, arguments, caller) == Effect::Leaves;
    if goes_away { Landing::Blank } else { Landing::AsBefore }
}

/// Refuses to type a stored secret in a child, which would type its name and could not hold the value to its origins.
pub(crate) fn refuse_stored_secrets(tool: &Tool, arguments: &Arguments, caller: &Caller) -> Result<()> {
    let (roles, controls) = tool.roles.controls(arguments);
    let mut typed = controls.into_iter().filter_map(|control| roles.text(Role::Typed, control));
    match typed.find(|text| caller.stored_secret(text).is_some()) {
        Some(name) => {
            Err(Error::Refused(format!("The secret {name} is bound to its origins, which needs the native engine.")))
        }
        None => Ok(()),
    }
}
