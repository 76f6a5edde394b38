//! The file `.forge/flows/NAME.json` of a workspace.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use forge_primitives::SessionName;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ElementDescription, Step, Values, migration, parameters::check_names, template};
use crate::{
    Error,
    caller::Files,
    error::Result,
    fs::{Format, check_size, format::prepare_to_replace, json_files, replace},
    url_pattern::recorded::path_of_pattern,
};

const FOLDER: &str = ".forge/flows";
const SCHEMA: &str = include_str!("../../../../docs/flow.schema.json");
const MAX_BYTES: u64 = 8 << 20;
const MAX_STEPS: usize = 1000;

/// What was done once in a browser, for forge-mcp to do again.
#[derive(Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Flow {
    #[serde(default, rename = "$schema")]
    schema: String,
    /// The version of the file format.
    version: u64,
    /// True if a row that is done is never repeated, and false if every run does every row. Without it, a row is repeated
    /// only in a flow that has outputs or checks and no writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub once: Option<bool>,
    /// True if none of its pages asked for a password. One that does then means that the login has ended.
    #[serde(default, rename = "signedIn", skip_serializing_if = "std::ops::Not::not")]
    pub signed_in: bool,
    /// Each with the value that it was recorded with, which only an export uses.
    #[serde(default)]
    pub parameters: Values,
    /// The parameters that are credentials. They have no recorded value, and no result shows theirs.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub sensitive: BTreeSet<String>,
    /// The names of the secrets that it types.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<String>,
    pub steps: Vec<Step>,
}

/// The names of the workspace's flows, in order.
pub(crate) fn flow_names(files: &Files) -> Vec<SessionName> {
    let paths = json_files(&files.workspace.join(FOLDER));
    BTreeSet::from_iter(paths.filter_map(|path| path.file_stem()?.to_str()?.parse().ok())).into_iter().collect()
}

fn path_of(files: &Files, name: &SessionName) -> Result<PathBuf> {
    files.resolve(format!("{FOLDER}/{name}.json"))
}

impl Flow {
    pub(super) fn new(parameters: Values, steps: Vec<Step>) -> Self {
        Self {
            schema: "../flow.schema.json".into(),
            version: Format::FLOW.version,
            parameters,
            steps,
            ..Self::default()
        }
    }

    pub fn has_writes(&self) -> bool {
        self.steps.iter().any(|step| step.then.has_required_writes())
    }

    /// What tells this flow's work from another's: its writes, or else the addresses that its presses lead to.
    pub fn signature(&self) -> Vec<String> {
        let writes = self.steps.iter().flat_map(|step| step.then.required_writes()).map(|write| {
            let (method, pattern) = write.method_and_pattern();
            let operation = write.operation.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
            format!("{method} {}{operation}", path_of_pattern(pattern))
        });
        let addresses =
            self.steps.iter().filter_map(|step| step.then.address.as_deref()).filter(|_| !self.has_writes());
        BTreeSet::from_iter(writes.chain(addresses.map(|it| path_of_pattern(it).to_owned()))).into_iter().collect()
    }

    /// Reads and checks a flow. The file is never changed.
    pub fn read(files: &Files, name: &SessionName) -> Result<Self> {
        let path = path_of(files, name)?;
        match Self::read_file(&path) {
            Err(error) if error.is_not_found() => {
                let known = Vec::from_iter(flow_names(files).iter().take(50).map(ToString::to_string)).join(", ");
                let known = if known.is_empty() { "It has none".into() } else { format!("It has: {known}") };
                Err(Error::Refused(format!(
                    "There is no flow \"{name}\" in {}. {known}.",
                    files.workspace.join(FOLDER).display()
                )))
            }
            read => read,
        }
    }

    fn read_file(path: &Path) -> Result<Self> {
        check_size(path, MAX_BYTES)?;
        Self::from_json(Format::FLOW.read(path)?).and_then(Self::checked).map_err(|cause| Error::damaged(path, cause))
    }

    /// Replaces the flow of that name, unless a newer release wrote it, and returns the path.
    ///
    /// A damaged file is set aside first, and `notes` then says so.
    pub fn write(self, files: &Files, name: &SessionName, notes: &mut Vec<String>) -> Result<PathBuf> {
        let path = path_of(files, name)?;
        let text = format!(
            "{:#}\n",
            json!(self.checked().map_err(|cause| Error::Refused(format!("The flow was not saved: {cause}.")))?)
        );
        if text.len() as u64 > MAX_BYTES {
            return Err(Error::Refused(format!("A flow has at most {} MiB.", MAX_BYTES >> 20)));
        }
        notes.extend(prepare_to_replace(Self::read_file(&path))?);
        replace(&files.resolve(".forge/flow.schema.json")?, SCHEMA.as_bytes())?;
        replace(&path, text.as_bytes()).map(|()| path)
    }

    fn from_json(mut json: Value) -> Result<Self, String> {
        let is_old = json["version"] == 1;
        if is_old {
            migration::upgrade_keys(&mut json);
        }
        let mut flow = serde_path_to_error::deserialize(json).map_err(|error| error.to_string())?;
        if is_old {
            migration::complete(&mut flow);
        }
        Ok(flow)
    }

    fn checked(self) -> Result<Self, String> {
        check_names(&self.parameters)?;
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            return Err(format!("a flow has 1 to {MAX_STEPS} steps"));
        }
        for (index, step) in self.steps.iter().enumerate() {
            self.check_step(step).map_err(|fault| format!("in step {}, {fault}", index + 1))?;
        }
        Ok(self)
    }

    fn check_step(&self, step: &Step) -> Result<(), String> {
        if let Some(name) = template::placeholders(json!(step)).iter().find(|it| !self.parameters.contains_key(*it)) {
            return Err(format!("{{{{{name}}}}} is not among the parameters"));
        }
        for element in step.clone().targets() {
            match element.take() {
                Value::String(text) if browser_driver::is_ref(&text) => {
                    return Err(format!("the target {text} is a ref, which means nothing in a later page"));
                }
                Value::String(_) => {}
                described => match serde_json::from_value::<ElementDescription>(described) {
                    Ok(description) if description.role.is_some() || description.tag.is_some() => {}
                    Ok(_) => return Err("a target has neither a role nor a tag".into()),
                    Err(error) => return Err(format!("a target cannot be read: {error}")),
                },
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saving_sets_a_damaged_flow_aside_and_leaves_a_newer_one_alone() {
        let workspace = tempfile::tempdir().unwrap();
        let files = Files::new(&Default::default(), Some(workspace.path().into()), forge_primitives::Grants::ALL);
        let save = || {
            let step = json!({ "tool": "browser_navigate", "arguments": { "url": "https://shop.test/" } });
            let flow = Flow::new(Values::default(), vec![serde_json::from_value(step).unwrap()]);
            let mut notes = Vec::new();
            flow.write(&files, &"order".parse().unwrap(), &mut notes).map(|path| (path, notes))
        };
        let (path, _) = save().unwrap();
        assert_eq!(save().unwrap().1, [""; 0]);
        for damaged in ["<<<<<<< HEAD", r#"{"version": 2, "stepz": []}"#] {
            std::fs::write(&path, damaged).unwrap();
            let (_, notes) = save().unwrap();
            let (_, aside) = notes[0].split_once("set aside as ").unwrap();
            assert_eq!(std::fs::read_to_string(aside).unwrap(), damaged);
            assert_eq!(Flow::read_file(&path).unwrap().version, 2);
        }
        assert_eq!(flow_names(&files).len(), 1);
        std::fs::write(&path, r#"{"version": 3}"#).unwrap();
        assert!(matches!(save(), Err(Error::Newer { found: 3, .. })));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), r#"{"version": 3}"#);
    }

    #[test]
    fn the_published_schema_is_that_of_the_types() {
        let derived = format!("{:#}\n", schemars::schema_for!(Flow).to_value());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            return std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/flow.schema.json"), derived)
                .unwrap();
        }
        assert_eq!(SCHEMA, derived, "run this test with UPDATE_DOCS=1");
    }
}
