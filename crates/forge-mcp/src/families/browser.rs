//! The `browser` family: upstream's tools as captured in `specs/`, and ours from the catalogue.

use std::time::Duration;

use forge_primitives::{
    BrowserRequest, MAX_WAIT_SECONDS, NoArguments, Upstream,
    catalogue::{self, Batch, Group, Listing, TOOLS, Tool, ToolId},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Capability, Extras, Translate};
use crate::{ToolCall, ToolSpec, capture, schema};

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

/// The short descriptions of the two tools that are not in the catalogue.
const BRIEFS: [(&str, &str); 2] = [
    ("browser_end_host", "End your profile's browser for all agents. Leads only."),
    (
        catalogue::HAND_OFF,
        "Ask a person to sign in or the like. tab is a page id from browser_tabs. Call with waitSeconds 0, show them \
         the link, then repeat without it.",
    ),
];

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
        let tool = Tool::named(&spec.name);
        if let Some((names, describe)) = tool.and_then(|tool| tool.lean_arguments).filter(|_| is_lean) {
            let own = schema::derive(describe);
            names.iter().for_each(|name| spec.input_schema["properties"][name] = own["properties"][name].clone());
            spec.input_schema["required"] = own["required"].clone();
        }
        match tool.map(|tool| tool.id) {
            Some(ToolId::Close) => spec.description = CLOSE.to_owned(),
            Some(ToolId::Snapshot) if !is_lean => spec.description += ABOUT_REFS,
            _ => {}
        }
        (spec, unchanged as Translate)
    });
    let mut handing_off = ToolSpec::new::<HandOff>(catalogue::HAND_OFF, "Hand a tab to a person", HAND_OFF);
    handing_off.input_schema["properties"][WAIT] =
        json!({ "description": "How long this call waits. The hand-off stays open.", "type": "number" });
    let ours: [(ToolSpec, Translate); 2] = [
        (ToolSpec::new::<NoArguments>("browser_end_host", "End the browser host", END_HOST), end_host),
        (handing_off, hand_off),
    ];
    let groups = [has_secrets.then_some(Group::Secrets), is_lean.then_some(Group::Lean)];
    upstreams.chain(ours).chain(groups.into_iter().flatten().flat_map(own_tools)).collect()
}

/// A built-in tool's short description for `--lean`, if it has one. Its arguments then need none.
pub(crate) fn brief_of(name: &str) -> Option<&'static str> {
    match Tool::named(name) {
        Some(Tool { listing: Listing::Own { group: Group::Lean, description, .. }, .. }) => Some(description),
        Some(tool) => tool.brief,
        None => BRIEFS.iter().find(|(known, _)| *known == name).map(|(_, brief)| *brief),
    }
}

/// The tools of the catalogue that this setting lists. They have no titles, which would cost tokens on every turn.
pub(super) fn own_tools(group: Group) -> impl Iterator<Item = (ToolSpec, Translate)> {
    TOOLS.iter().filter(move |tool| tool.is_in(group)).filter_map(|tool| {
        let Listing::Own { description, schema, .. } = tool.listing else { return None };
        let spec = ToolSpec {
            name: tool.name.to_owned(),
            description: description.to_owned(),
            input_schema: schema::derive(schema),
            annotations: json!({ "readOnlyHint": tool.is_read_only() }),
        };
        Some((spec, if tool.id == ToolId::Batch { batch as Translate } else { unchanged }))
    })
}

fn batch(_: &str, call: &mut ToolCall) -> Result<BrowserRequest, String> {
    Ok(BrowserRequest::Batch(call.read::<Batch>()?.calls))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_listing_of_a_tool_follows_from_its_definition() {
        let (styles, _) = own_tools(Group::Debug).find(|(spec, _)| spec.name == "browser_styles").unwrap();
        let lost = "Only these, with the rules that lost";
        let properties = json!({
            "target": { "type": "string", "description": "A ref or selector" },
            "properties": { "type": "array", "items": { "type": "string" }, "description": lost },
        });
        assert_eq!(styles.input_schema, json!({ "type": "object", "properties": properties, "required": ["target"] }));
        let writing = own_tools(Group::Debug).filter(|(spec, _)| spec.annotations["readOnlyHint"] == false);
        assert_eq!(
            Vec::from_iter(writing.map(|(spec, _)| spec.name)),
            ["browser_profile", "browser_har", "browser_compare"]
        );
    }
}
