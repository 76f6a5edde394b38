//! The file `.forge/flows/NAME.json` of a workspace.

use std::{collections::BTreeSet, fs, io, path::PathBuf};

use forge_primitives::SessionName;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Portrait, Step, Values, elements_in, parameters::check_names, template};
use crate::{
    Error,
    caller::Files,
    error::Result,
    fs::{check_size, replace},
    store::{FORMAT_VERSION, json_files, read_json},
};

const FOLDER: &str = ".forge/flows";
const SCHEMA: &str = include_str!("../../../../docs/flow.schema.json");
const MAX_BYTES: u64 = 8 << 20;
const MAX_STEPS: usize = 1000;

/// What was done once in a browser, for forge-mcp to do again.
#[derive(Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Flow {
    #[serde(default, rename = "$schema")]
    schema: String,
    /// Of the format.
    version: u64,
    /// Each with the value that it was recorded with, which only an export uses.
    #[serde(default)]
    pub parameters: Values,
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

/// Makes the folder of one run of a flow. What runs leave behind is kept out of version control.
pub(crate) fn runs_folder(files: &Files, flow: &SessionName, run: &str) -> Result<PathBuf> {
    let folder = files.resolve(format!(".forge/runs/{flow}/{run}"))?;
    fs::create_dir_all(&folder).map_err(Error::file("create", &folder))?;
    let ignore = files.resolve(".forge/runs/.gitignore")?;
    if !ignore.exists() {
        replace(&ignore, b"*\n")?;
    }
    Ok(folder)
}

fn path_of(files: &Files, name: &SessionName) -> Result<PathBuf> {
    files.resolve(format!("{FOLDER}/{name}.json"))
}

impl Flow {
    pub(super) fn new(parameters: Values, secrets: BTreeSet<String>, steps: Vec<Step>) -> Self {
        Self { schema: "../flow.schema.json".into(), version: FORMAT_VERSION, parameters, secrets, steps }
    }

    /// Reads and checks a flow. The file is never changed.
    pub fn read(files: &Files, name: &SessionName) -> Result<Self> {
        let path = path_of(files, name)?;
        match check_size(&path, MAX_BYTES).and_then(|()| read_json::<Self>(&path, "/version")) {
            Err(Error::File { source, .. }) if source.kind() == io::ErrorKind::NotFound => {
                let known = Vec::from_iter(flow_names(files).iter().take(50).map(ToString::to_string)).join(", ");
                let known = if known.is_empty() { "It has none".into() } else { format!("It has: {known}") };
                Err(Error::Refused(format!(
                    "There is no flow \"{name}\" in {}. {known}.",
                    files.workspace.join(FOLDER).display()
                )))
            }
            read => read?.checked().map_err(|cause| Error::Damaged { path, cause }),
        }
    }

    /// Replaces the flow of that name, unless a newer release wrote it. Gives the file.
    pub fn write(self, files: &Files, name: &SessionName) -> Result<PathBuf> {
        let path = path_of(files, name)?;
        if let Err(newer @ Error::Newer { .. }) = read_json::<Value>(&path, "/version") {
            return Err(newer);
        }
        let text = format!(
            "{:#}\n",
            json!(self.checked().map_err(|cause| Error::Refused(format!("The flow was not saved: {cause}.")))?)
        );
        if text.len() as u64 > MAX_BYTES {
            return Err(Error::Refused(format!("A flow has at most {} MiB.", MAX_BYTES >> 20)));
        }
        replace(&files.resolve(".forge/flow.schema.json")?, SCHEMA.as_bytes())?;
        replace(&path, text.as_bytes()).map(|()| path)
    }

    fn checked(self) -> Result<Self, String> {
        check_names(&self.parameters)?;
        if self.version == 0 || !(1..=MAX_STEPS).contains(&self.steps.len()) {
            return Err(format!("a flow has a version from 1 on, and 1 to {MAX_STEPS} steps"));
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
        for element in elements_in(&mut step.arguments.clone()) {
            match element.take() {
                Value::String(text) if browser_driver::is_ref(&text) => {
                    return Err(format!("the target {text} is a ref, which means nothing in a later page"));
                }
                Value::String(_) => {}
                described => match serde_json::from_value::<Portrait>(described) {
                    Ok(portrait) if portrait.role.is_some() || portrait.tag.is_some() => {}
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
    fn the_published_schema_is_that_of_the_types() {
        let derived = format!("{:#}\n", schemars::schema_for!(Flow).to_value());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            return fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/flow.schema.json"), derived).unwrap();
        }
        assert_eq!(SCHEMA, derived, "run this test with UPDATE_DOCS=1");
    }
}
