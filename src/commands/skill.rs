//! `skill install`: writes the skill that teaches a coding agent `forge-mcp call`.

use std::{fs, io, path::PathBuf};

use anyhow::{Context, Result, bail};
use clap::Subcommand;

use super::say;

const SKILL: &str = include_str!("skill.md");
/// Where Claude Code looks, and where other agents do.
const FOLDERS: [&str; 2] = [".claude/skills", ".agents/skills"];

#[derive(Subcommand)]
pub enum SkillCommand {
    /// Write the skill into this project
    Install {
        /// The folder of skills [default: .claude/skills and .agents/skills]
        folder: Option<PathBuf>,
        /// Replace a skill that differs
        #[arg(long)]
        force: bool,
    },
}

pub fn run(SkillCommand::Install { folder, force }: &SkillCommand) -> Result<()> {
    let folders = folder.clone().map_or_else(|| FOLDERS.map(PathBuf::from).into(), |folder| vec![folder]);
    let folders: Vec<_> = folders.into_iter().map(|folder| folder.join("forge-mcp")).collect();
    for file in folders.iter().map(|folder| folder.join("SKILL.md")).filter(|_| !force) {
        match fs::read(&file) {
            Ok(there) if !String::from_utf8_lossy(&there).lines().eq(SKILL.lines()) => {
                bail!(
                    "{} differs from this version's skill, and nothing was written. --force replaces it",
                    file.display()
                )
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => bail!("cannot read {}: {error}", file.display()),
            _ => {}
        }
    }
    for folder in folders {
        let file = folder.join("SKILL.md");
        let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&file, SKILL));
        written.with_context(|| format!("cannot write {}", file.display()))?;
        say(format_args!("Wrote {}", file.display()));
    }
    Ok(())
}
