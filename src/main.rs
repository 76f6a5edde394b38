//! The `forge-mcp` binary: its command line, its commands, and the tokens of its HTTP server.

mod cli;
mod commands;
mod http;
mod logging;

use std::process::ExitCode;

use browser_backend::{daemon, facade, home, options};

fn main() -> ExitCode {
    let invocation = cli::Invocation::parse();
    // One thread: calls keep the order in which they came, and a process per agent stays small.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime can be built");
    let outcome = runtime.block_on(commands::run(invocation));
    // A read of standard input that is still blocked would hold up an orderly shutdown.
    runtime.shutdown_background();
    outcome.unwrap_or_else(|error| {
        eprintln!("forge-mcp: {error:#}");
        ExitCode::FAILURE
    })
}
