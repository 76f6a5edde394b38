//! Serves the example on stdio, on the machine's shared fleet. Its arguments are browser flags, such as `--headless`.

use forge_browser::{BrowserOptions, Browsers};
use forge_mcp::{Role, SessionSlot};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let browsers = Browsers::shared(BrowserOptions::new().flags(std::env::args_os().skip(1))).await?;
    // The binary's default project is the working folder too, so both see the same named sessions.
    let project = std::env::current_dir()?.display().to_string();
    team_notes::server(&browsers)?.serve_stdio(SessionSlot::generated(project, Role::Worker)).await?;
    Ok(browsers.close().await?)
}
