//! Under the stateless revision a server sends no requests. It answers a call with what it needs of the client, and the
//! client makes the call again with that. Nothing is kept here between the rounds.

use std::path::PathBuf;

use rmcp::model::{CallToolRequestParams, InputRequiredResult};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::handler::model;

const ROOTS: &str = "roots";
const LINK: &str = "link";

/// What earlier rounds of a call have brought. It travels as the `requestState`, unsigned, since it holds nothing that
/// the client could not say in its responses anyway.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Rounds {
    pub has_asked_for_roots: bool,
    pub root: Option<PathBuf>,
    pub has_shown_link: bool,
    /// True if the person chose not to open the hand-off's link.
    #[serde(skip)]
    pub is_link_declined: bool,
}

impl Rounds {
    pub fn of(request: &CallToolRequestParams) -> Result<Self, String> {
        let mut rounds: Self = match &request.request_state {
            Some(state) => serde_json::from_str(state).map_err(|_| "The requestState is not one of this server's.")?,
            None => Self::default(),
        };
        let response = |key| request.input_responses.as_ref()?.get(key);
        if let Some(listed) = response(ROOTS) {
            rounds.has_asked_for_roots = true;
            rounds.root =
                first_folder(listed["roots"].as_array().into_iter().flatten().filter_map(|it| it["uri"].as_str()));
        }
        rounds.is_link_declined = response(LINK).is_some_and(|reply| reply["action"] != "accept");
        Ok(rounds)
    }

    pub fn ask_for_roots(self) -> InputRequiredResult {
        Self { has_asked_for_roots: true, ..self }.ask(ROOTS, json!({ "method": "roots/list" }))
    }

    pub fn show_link(self, elicitation: Value) -> InputRequiredResult {
        Self { has_shown_link: true, ..self }
            .ask(LINK, json!({ "method": "elicitation/create", "params": elicitation }))
    }

    fn ask(self, key: &str, request: Value) -> InputRequiredResult {
        InputRequiredResult::new(Some(model(json!({ key: request }))), serde_json::to_string(&self).ok())
    }
}

/// The first of a client's roots that is a folder here.
pub(crate) fn first_folder<'a>(mut uris: impl Iterator<Item = &'a str>) -> Option<PathBuf> {
    uris.find_map(|uri| url::Url::parse(uri).ok()?.to_file_path().ok())
}
