//! Logs go to standard error, which for the daemon is its log file. Standard output belongs to MCP.

use anyhow::{Context, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::options::variable;

/// Starts logging at the level of `FORGE_LOG`, or else at `default`.
pub fn start(default: LevelFilter) -> Result<()> {
    let level = match ["FORGE_LOG", "PSMCP_LOG_LEVEL"]
        .into_iter()
        .find_map(|name| Some((name, variable(name)?.to_lowercase())))
    {
        Some((_, level)) if level == "silent" => LevelFilter::OFF,
        Some((_, level)) if level == "warning" => LevelFilter::WARN,
        Some((name, level)) => level
            .parse()
            .ok()
            .with_context(|| format!("{name}: {level:?} is not one of off, error, warn, info, debug"))?,
        None => default,
    };
    // Below the warning level rmcp logs whole requests, with the values of their arguments.
    let targets = Targets::new().with_default(level).with_target("rmcp", level.min(LevelFilter::ERROR));
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false))
        .with(targets)
        .init();
    Ok(())
}
