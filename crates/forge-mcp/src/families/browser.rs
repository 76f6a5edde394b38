//! The `browser` family: upstream's tools as captured in `specs/`, and ours.

use std::time::Duration;

use forge_primitives::{BrowserRequest, MAX_WAIT_SECONDS, NoArguments, Upstream};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Capability, Extras, Translate};
use crate::{ToolCall, ToolSpec, capture};

const CLOSE: &str = "Close the current tab. Your other tabs stay open, and so do other agents'. When the last tab of an \
    --isolated session closes, its cookies and storage go too.";

const ABOUT_REFS: &str = ". A ref stays valid while its element stays on the page with the same role and name, and ends \
    when the page navigates or the browser restarts. On a page that keeps changing, give actions a selector such as \
    getByRole('button', { name: 'Save' }) as their target: it is looked up afresh each time.";

const END_HOST: &str = "End the browser process of your profile, for every agent on it. Each is told on its next call, \
    which starts the browser again with its login and tabs. Only a lead may do this.";

const HAND_OFF: &str = "Ask a person to do something in one of your tabs that you cannot or should not, such as signing \
    in or solving a CAPTCHA. First call with waitSeconds 0 and show them the link. Then repeat the call without it \
    until they answer.";

const SECRETS: &str = "List the names of the secrets that you may type, and where. Give a name as the text of \
    browser_type or browser_fill_form, and its value is typed.";

pub(super) const ANNOTATE: &str = "browser_annotate";
pub(super) const HAND_OFF_TOOL: &str = "browser_hand_off";
pub(super) const WAIT: &str = "waitSeconds";

#[derive(Deserialize, JsonSchema)]
struct HandOff {
    /// What the person should do, in a sentence that they will read.
    reason: String,
    /// The tab's page id: 32 hex characters, as browser_tabs prints under "Page ids".
    tab: String,
}

pub(super) fn tools(version: Upstream, capabilities: &[Capability], extras: Extras) -> Vec<(ToolSpec, Translate)> {
    let Extras { is_lean, has_secrets } = extras;
    let is_wanted = |capability| capability == Capability::Core || capabilities.contains(&capability);
    let upstreams = capture::tools(version, is_wanted).into_iter().map(|mut spec| {
        match spec.name.as_str() {
            "browser_close" => spec.description = CLOSE.to_owned(),
            "browser_snapshot" if !is_lean => spec.description += ABOUT_REFS,
            _ => {}
        }
        (spec, unchanged as Translate)
    });
    let mut handing_off = ToolSpec::new::<HandOff>(HAND_OFF_TOOL, "Hand a tab to a person", HAND_OFF);
    handing_off.input_schema["properties"][WAIT] =
        json!({ "description": "How long this call waits. The hand-off stays open.", "type": "number" });
    let ours: [(ToolSpec, Translate); 2] = [
        (ToolSpec::new::<NoArguments>("browser_end_host", "End the browser host", END_HOST), end_host),
        (handing_off, hand_off),
    ];
    let secrets = has_secrets.then(|| {
        (ToolSpec::new::<NoArguments>("browser_secrets", "List secrets", SECRETS).read_only(), unchanged as Translate)
    });
    upstreams.chain(ours).chain(secrets).chain(is_lean.then(super::lean::tools).unwrap_or_default()).collect()
}

pub(super) fn unchanged(name: &str, call: &mut ToolCall) -> Result<BrowserRequest, String> {
    Ok(BrowserRequest::Tool { name: name.to_owned(), arguments: std::mem::take(&mut call.arguments) })
}

fn end_host(_: &str, call: &mut ToolCall) -> Result<BrowserRequest, String> {
    match call.slot.refuse_unless_lead("end the host") {
        Some(refusal) => Err(format!("Error: {refusal}")),
        None => Ok(BrowserRequest::EndHost),
    }
}

fn hand_off(_: &str, call: &mut ToolCall) -> Result<BrowserRequest, String> {
    let HandOff { reason, tab } = call.read()?;
    let tab = tab.parse().map_err(|rule| format!("Error: Invalid argument tab: {rule}"))?;
    if reason.trim().is_empty() {
        return Err("Error: Invalid argument reason: say what the person should do.".into());
    }
    Ok(BrowserRequest::HandOff { reason, tab })
}

/// Only the tools that wait for a person have this argument.
pub(super) fn take_wait(call: &mut ToolCall) -> Result<Option<Duration>, String> {
    let Some(seconds) = call.arguments.shift_remove(WAIT).and_then(|it| it.as_f64()) else { return Ok(None) };
    let wait = Duration::try_from_secs_f64(seconds).ok().filter(|wait| wait.as_secs_f64() <= MAX_WAIT_SECONDS as f64);
    wait.map(Some).ok_or_else(|| format!("Error: Invalid argument {WAIT}: it is from 0 to {MAX_WAIT_SECONDS}."))
}
